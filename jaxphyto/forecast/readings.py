"""From readings to daily means, without averaging what does not belong together."""

import pandas as pd

from jaxphyto.core.errors import InputError
from jaxphyto.forecast.rows import Rows
from jaxphyto.labelled.axes import DEPTH

UNNAMED = "site"
_SAME_DEPTH = 0.5  # m either way
_HOUR = pd.Timedelta(hours=1)


def one_series(rows: Rows, target: str, level: float | None) -> Rows:
    """Of one duration and, if there are several, the depth `level`."""
    durations = rows.cells("duration")
    if durations is not None and (daily := rows.values[target][durations == "P1D"]).count():
        rows = rows._replace(values=rows.values.assign(**{target: daily}))
    depths = depths_of(rows)
    if level is not None and depths is not None:
        rows = rows.kept(~((depths - abs(level)).abs() > _SAME_DEPTH))
        if not rows.values[target].count():
            raise InputError(f"{target} has no values within {_SAME_DEPTH} m of {level:g} m.")
    keys = rows.keys[rows.values[target].notna()]
    if level is None and depths is not None:
        days = depths[keys.index].groupby([keys.site, keys.time.dt.normalize()])
        if (days.max() - days.min() > 2 * _SAME_DEPTH).groupby("site").mean().max() > 0.2:
            raise InputError(
                f"{target} was measured at several depths, from {days.min().min():g} to "
                f"{days.max().max():g}. Choose one with --level. For one sensor under a tide, "
                "remove the column of depths."
            )
    if len(repeated := keys[keys.duplicated(keep=False)]) > len(keys) / 2:
        _refuse_hidden_sites(rows, repeated)
    return rows


def depths_of(rows: Rows, pattern: str = DEPTH) -> pd.Series | None:
    cells = rows.cells(pattern)
    return None if cells is None else pd.to_numeric(cells, errors="coerce").abs()


def whole_days(rows: Rows, target: str) -> Rows:
    """Without a last day that stops early, or the target on days that lack most of their hours."""
    keys = rows.keys[rows.values[target].notna()]
    day = keys.time.dt.normalize()
    clock = (keys.time - day).groupby([keys.site, day]).agg(["min", "max", "nunique"])
    readings = rows.values[target][keys.index].groupby([keys.site, day])
    dates, keep, values = rows.keys.time.dt.normalize(), rows.keys.site.notna(), rows.values.copy()
    for site, days in clock.groupby("site"):
        days, here = days.droplevel("site"), rows.keys.site == site
        place, last, before = f" at {site}" * (site != UNNAMED), days.iloc[-1], days.iloc[-8:-1]
        hours = (days["max"] - days["min"]) / _HOUR
        usual = hours.shift().rolling(7, min_periods=1).median()
        partial = days.index[(usual >= 12) & (hours < usual / 2)]
        early = last["max"] <= before["max"].median() - _HOUR
        if early and last["nunique"] < before["nunique"].median():
            keep &= ~here | (dates < days.index[-1])
            stop, partial = days.index[-1] + last["max"], partial[partial < days.index[-1]]
            rows.notes.append(
                f"{stop.date()} was left out{place}: its readings stop at {stop:%H:%M}."
            )
            days = days[:-1]
        if len(partial):
            values.loc[here & dates.isin(partial), target] = None
            rows.notes.append(
                f"Readings{place} span under half the usual hours on {len(partial):,} of the days, "
                "which were left out."
            )
        if (final := readings.get_group((site, days.index[-1]))).mean() > 1.5 * final.median() > 0:
            rows.notes.append(
                f"The last day's mean{place} is raised by readings of up to {final.max():.3g}, "
                f"where its median is {final.median():.3g}. Check them: the forecast rests on it."
            )
    if (readings.size() > 1).any():
        rows.notes.append(f"Each day's values of {target} were averaged.")
    return rows._replace(values=values).kept(keep)


def daily_means(rows: Rows) -> tuple[pd.DataFrame, list[str]]:
    """By all keys and the day, and the variables that usually have several readings a day."""
    keys = rows.keys.assign(time=rows.keys.time.dt.normalize())
    days = rows.values.groupby([keys[name] for name in ["site", *keys.columns.drop("site")]])
    counts = days.count()
    return days.mean(), list(counts.columns[counts.where(counts > 0).median() > 1])


def _refuse_hidden_sites(rows: Rows, repeated: pd.DataFrame) -> None:
    for name, column in rows.table.data_vars.items():
        labels = column.values[repeated.index]
        few = column.dtype.kind in "OU" and len(pd.unique(labels)) < len(repeated) / 2
        if few and not repeated.assign(label=labels).duplicated().any():
            raise InputError(
                f"Dates repeat, once for each {name}. If those are places, rename the column "
                "site_id. If they are replicates to average, remove it."
            )
