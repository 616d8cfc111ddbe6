"""Each site's record: one row for every calendar day, with NaN for what was not observed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from jaxphyto.core.errors import InputError
from jaxphyto.core.variables import Variable
from jaxphyto.forecast.rows import Rows, column_like, dated_rows
from jaxphyto.labelled.samples import Data

_LONGEST_DAYS = 200 * 365
_UNNAMED = "site"


@dataclass(frozen=True)
class Records:
    """Daily means by site. The first variable is the target, and a site ends with its last value.

    Attributes:
        labels: What a submission repeats from the input: "project_id" and "depth_m".
        sub_daily: Whether the means are of several readings a day.
    """

    sites: dict[str, pd.DataFrame]
    variables: list[Variable]
    labels: dict[str, str | float]
    notes: list[str]
    rows_used: int
    rows_dropped: int
    sub_daily: bool = False

    @property
    def target(self) -> Variable:
        return self.variables[0]

    @property
    def last_day(self) -> pd.Timestamp:
        return max(table.index[-1] for table in self.sites.values())


def daily_records(
    data: Data,
    wanted: Sequence[Variable],
    sites: Sequence[str] = (),
    history: Data | None = None,
    history_target: str | None = None,
    excluded: Sequence[tuple[pd.Timestamp, pd.Timestamp]] = (),
) -> Records:
    """`sites` chooses among the table's, or names the only one. `history` fills its gaps."""
    rows = dated_rows(data, wanted, len(wanted))
    target, notes = wanted[0].name, rows.notes
    rows, labels = _one_series(_at_sites(rows, sites), target)
    variables = list(rows.variables.values())
    unfinished, sub_daily = _unfinished(rows, target)
    daily = _daily(rows, ~unfinished)
    if history is not None:
        earlier = _history(history, variables, history_target, list(daily.index.unique("site")))
        notes += [f"History: {note}" for note in earlier.notes if note not in notes]
        daily = daily.combine_first(_daily(earlier, np.ones(len(earlier.keys), bool)))
    dates = daily.index.get_level_values("time")
    for start, end in excluded:
        within = (start <= dates) & (dates <= end)
        count = daily.loc[within, target].count()
        notes.append(f"Days of {target} excluded from {start.date()} to {end.date()}: {count:,}.")
        daily.loc[within, target] = np.nan

    tables = {}
    for site, table in daily[list(rows.variables)].groupby("site"):
        table = table.droplevel("site")
        if (last := table[target].last_valid_index()) is None:
            notes.append(f"{site} has no values of {target}, and was left out.")
            continue
        if (last - (first := table.index[0])).days > _LONGEST_DAYS:
            raise InputError(
                f"The dates run from {first.date()} to {last.date()}. Check the years."
            )
        tables[site] = table.reindex(pd.date_range(first, last, name="date"))
    if not tables:
        raise InputError(f"No whole day has a value of {target}.")
    used = int((rows.values.notna().any(axis=1) & ~unfinished).sum())
    dropped = max(rows.table.sizes.values()) - used
    return Records(tables, variables, labels, notes, used, dropped, sub_daily)


def _at_sites(rows: Rows, sites: Sequence[str]) -> Rows:
    present = sorted(rows.keys.site.unique())
    if present == [""]:
        if len(sites) > 1:
            raise InputError("Several sites were named, but the data has no column site_id.")
        return rows._replace(keys=rows.keys.assign(site=sites[0] if sites else _UNNAMED))
    folded = [name.casefold() for name in sites]
    if absent := [name for name in sites if name.casefold() not in map(str.casefold, present)]:
        raise InputError(f"There is no site {absent[0]!r}. The data has: {', '.join(present)}.")
    return _kept(rows, rows.keys.site.str.casefold().isin(folded)) if sites else rows


def _one_series(rows: Rows, target: str) -> tuple[Rows, dict[str, str | float]]:
    """Rows that would be averaged across depths, durations or unnamed sites are told apart."""
    labels: dict[str, str | float] = {}

    def cells(pattern: str) -> pd.Series | None:
        column = column_like(rows.table, pattern)
        return None if column is None else pd.Series(column.values)[rows.keys.index]

    if (durations := cells("duration")) is not None:
        daily = (durations == "P1D") & rows.values[target].notna()
        if daily.any():
            rows = rows._replace(values=rows.values.assign(**{target: rows.values[target][daily]}))
    seen = rows.values[target].notna()
    if (projects := cells("project_id")) is not None and projects[seen].notna().any():
        labels["project_id"] = str(projects[seen].dropna().iloc[0])
    repeats = (
        rows.keys[seen]
        .duplicated(["site", "time"], keep=False)
        .reindex(seen.index, fill_value=False)
    )
    if (depths := cells("depth(_m)?")) is not None:
        depths = pd.to_numeric(depths, errors="coerce").abs().where(seen)
        usual = depths.groupby(rows.keys.site).transform(_usual_depth)
        if repeats.any() and (other := seen & depths.notna() & (depths != usual)).any():
            rows.notes.append(
                f"{target} was measured at several depths. Only the one with the most values was "
                f"used: {', '.join(f'{each:g}' for each in usual.dropna().unique())}."
            )
            rows, repeats = _kept(rows, ~other), repeats & False
        if usual.nunique() == 1 and column_like(rows.table, "depth_m") is not None:
            labels["depth_m"] = float(usual.max())
    if repeats.sum() > seen.sum() / 2:
        _refuse_hidden_sites(rows, repeats)
    return rows, labels


def _usual_depth(depths: pd.Series) -> float:
    return depths.mode().min()


def _refuse_hidden_sites(rows: Rows, repeats: pd.Series) -> None:
    keys = rows.keys.loc[repeats.index[repeats], ["site", "time"]]
    for name, column in rows.table.data_vars.items():
        labels = column.values[keys.index]
        few = column.dtype.kind in "OU" and len(pd.unique(labels)) < len(keys) / 2
        if few and not keys.assign(label=labels).duplicated().any():
            raise InputError(
                f"Dates repeat, once for each {name}. If those are places, rename the column "
                "site_id. If they are replicates to average, remove it."
            )


def _unfinished(rows: Rows, target: str) -> tuple[pd.Series, bool]:
    """The rows of each site's last day, if its readings stop earlier than on other days."""
    keys = rows.keys[rows.values[target].notna()]
    day = keys.time.dt.normalize()
    days = (keys.time - day).groupby([keys.site, day]).agg(["max", "nunique", "size"])
    unfinished = pd.Series(False, rows.keys.index)
    for site, own in days.groupby("site"):
        last, usual = own.iloc[-1], own.iloc[-31:-1]
        early = last["max"] < usual["max"].median() - pd.Timedelta(minutes=59)
        if early and last["nunique"] < usual["nunique"].median():
            date = own.index[-1][1]
            unfinished |= (rows.keys.site == site) & (rows.keys.time >= date)
            place = f" at {site}" if site != _UNNAMED else ""
            stop = date + last["max"]
            rows.notes.append(
                f"{date.date()} was left out{place}: its readings stop at {stop:%H:%M}."
            )
    if several := int((days["size"] > 1).sum()):
        rows.notes.append(f"Days with several values of {target} became their mean: {several:,}.")
    return unfinished, bool(days["nunique"].median() > 1)


def _daily(rows: Rows, used: pd.Series | np.ndarray) -> pd.DataFrame:
    keys = rows.keys[used]
    return rows.values[used].groupby([keys.site, keys.time.dt.normalize()]).mean()


def _history(data: Data, variables: list[Variable], name: str | None, sites: list[str]) -> Rows:
    target, *drivers = variables
    try:
        rows = dated_rows(data, [replace(target, name=name or target.name), *drivers], 1)
        named = set(rows.keys.site) - {""}
        if not named and len(sites) > 1:
            raise InputError("The data has several sites, so the history needs a column site_id.")
        if named and not named & set(sites):
            raise InputError(f"It has none of the sites {', '.join(sites)}. Choose with --site.")
    except InputError as error:
        hint = " Name it with --history-target." if "no variable" in str(error) else ""
        raise InputError(f"In the history: {error}{hint}") from None
    rows = _at_sites(rows, sorted(named & set(sites)) or sites)
    rows = rows._replace(values=rows.values.rename(columns={name: target.name}))
    return _one_series(rows, target.name)[0]


def _kept(rows: Rows, keep: pd.Series) -> Rows:
    return rows._replace(keys=rows.keys[keep], values=rows.values[keep])
