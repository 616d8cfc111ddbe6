"""Each site's record: one row for every calendar day, with NaN for what was not observed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from jaxphyto.core.errors import InputError
from jaxphyto.core.limits import require_within
from jaxphyto.core.variables import Variable
from jaxphyto.forecast.readings import UNNAMED, daily_means, depths_of, one_series, whole_days
from jaxphyto.forecast.rows import Rows, dated_rows
from jaxphyto.labelled.tables import Data


@dataclass(frozen=True)
class Records:
    """Daily means by site. The first variable is the target.

    Attributes:
        last_day: The last on which any site has the target, excluded or not.
        labels: What a submission repeats from the input: "project_id" and "depth_m".
        sub_daily: The variables whose means are of several readings a day.
    """

    sites: dict[str, pd.DataFrame]
    variables: list[Variable]
    last_day: pd.Timestamp
    labels: dict[str, str | float]
    notes: list[str]
    rows_used: int
    rows_dropped: int
    sub_daily: list[str]

    @property
    def target(self) -> Variable:
        return self.variables[0]


def daily_records(
    data: Data,
    wanted: Sequence[Variable],
    sites: Sequence[str],
    level: float | None,
    history: Data | None,
    history_target: str | None,
    excluded: Sequence[tuple[pd.Timestamp, pd.Timestamp]],
) -> Records:
    """`sites` chooses among the table's, or names the only one. `history` fills its gaps."""
    rows = dated_rows(data, wanted, len(wanted))
    target, notes, variables = wanted[0].name, rows.notes, list(rows.variables.values())
    if level is not None and depths_of(rows) is None:
        raise InputError("A level was given, but the data has no column called depth or depth_m.")
    rows = whole_days(one_series(_at_sites(rows, sites), target, level), target)
    daily, sub_daily = daily_means(rows._replace(keys=rows.keys[["site", "time"]]))
    if not daily[target].count():
        raise InputError(f"No whole day has a value of {target}.")
    if history is not None:
        earlier = _history(history, variables, history_target, list(daily.index.unique("site")))
        means, _ = daily_means(one_series(earlier, target, level))
        if not 0.1 < (means[target].mean() or 1) / (daily[target].mean() or 1) < 10:
            earlier.notes.append(f"{target} is over tenfold off the main file's. Check its units.")
        notes += [f"History: {note}" for note in earlier.notes if note not in notes]
        daily = daily.combine_first(means)
    dates = daily.index.get_level_values("time")
    last_day = dates[daily[target].notna()].max()
    span = f"The dates run from {dates.min().date()} to {dates.max().date()}. Check the years."
    require_within("days in a record", (dates.max() - dates.min()).days, span)
    for start, end in excluded:
        within = (start <= dates) & (dates <= end)
        count = daily.loc[within, target].count()
        notes.append(f"Days of {target} excluded from {start.date()} to {end.date()}: {count:,}.")
        daily.loc[within, target] = None

    groups = daily[list(rows.variables)].dropna(how="all").groupby("site")
    tables = {site: own.droplevel("site").asfreq("D").rename_axis("date") for site, own in groups}
    used = int(rows.values.notna().any(axis=1).sum())
    dropped = max(rows.table.sizes.values()) - used
    labels = _labels(rows.kept(rows.values[target].notna()))
    return Records(tables, variables, last_day, labels, notes, used, dropped, sub_daily)


def _at_sites(rows: Rows, sites: Sequence[str]) -> Rows:
    present = sorted(rows.keys.site.unique())
    if present == [""]:
        if len(sites) > 1:
            raise InputError("Several sites were named, but the table has no column site_id.")
        return rows._replace(keys=rows.keys.assign(site=sites[0] if sites else UNNAMED))
    folded = [name.casefold() for name in sites]
    if absent := [name for name in sites if name.casefold() not in map(str.casefold, present)]:
        raise InputError(f"There is no site {absent[0]!r}. The table has: {', '.join(present)}.")
    return rows.kept(rows.keys.site.str.casefold().isin(folded)) if sites else rows


def _labels(rows: Rows) -> dict[str, str | float]:
    labels: dict[str, str | float] = {}
    if (projects := rows.cells("project_id")) is not None and projects.count():
        labels["project_id"] = str(projects.dropna().iloc[0])
    if (depths := depths_of(rows, "depth_m")) is not None and depths.nunique() == 1:
        labels["depth_m"] = float(depths.max())
    return labels


def _history(data: Data, variables: list[Variable], name: str | None, sites: list[str]) -> Rows:
    target, *drivers = variables
    try:
        rows = dated_rows(data, [replace(target, name=name or target.name), *drivers], 1)
        rows = _at_sites(rows, sorted(set(rows.keys.site) & set(sites)) or sites)
    except InputError as error:
        hint = " Name it with --history-target." if "no variable" in str(error) else ""
        raise InputError(f"In the history: {error}{hint}") from None
    keys = rows.keys[["site", "time"]].assign(site=rows.keys.site if sites[1:] else sites[0])
    return rows._replace(keys=keys, values=rows.values.rename(columns={name: target.name}))
