"""Forecasts of the drivers, from a table to arrays."""

import numpy as np
import pandas as pd

from jaxphyto.core.errors import InputError
from jaxphyto.forecast.drivers import Issued
from jaxphyto.forecast.ensemble import MEMBERS
from jaxphyto.forecast.readings import UNNAMED, daily_means
from jaxphyto.forecast.records import Records
from jaxphyto.forecast.rows import MEMBER, column_like, dated_rows
from jaxphyto.labelled.tables import Data

_OLDEST_ISSUE = 35  # days for which an older forecast can stand in for a missing one


class Future:
    """Daily means by site, issue date, member and date. A table without sites serves them all."""

    def __init__(self, data: Data, records: Records) -> None:
        if not (drivers := records.variables[1:]):
            raise InputError("--future holds forecasts of drivers. Name those with --driver.")
        try:
            rows = dated_rows(data, drivers, 0)
        except InputError as error:
            raise InputError(f"In the future drivers: {error}") from None
        if rows.values.empty:
            raise InputError(
                f"The future drivers have none of {', '.join(each.name for each in drivers)}. "
                f"They have: {', '.join(map(str, rows.table.variables))}."
            )
        keys, member = rows.keys, column_like(rows.table, MEMBER)
        self.dated = "issue" in keys
        self.notes = [f"Future drivers: {note}" for note in rows.notes if "no units" not in note]
        codes = 0 if member is None else pd.factorize(member.values, sort=True)[0][keys.index]
        issues = keys.issue.dt.normalize() if self.dated else pd.Timestamp(0)
        keys = keys.assign(issue=issues, member=codes)
        if member is None and keys.duplicated().mean() > 0.4 and rows.values.notna().all(axis=None):
            raise InputError(
                "Dates repeat in the future drivers. Tell the rows apart with a column called "
                "member, issue_date or site_id."
            )
        named = set(keys.site)
        if len(named) == 1 and list(records.sites) == [UNNAMED]:
            keys["site"] = ""
        elif not {"", *map(str.casefold, records.sites)} & set(map(str.casefold, named)):
            raise InputError(
                f"The future drivers are for other sites: {', '.join(sorted(named))}. Name the "
                "sites alike in both files, or choose one with --site."
            )
        self._daily, self.sub_daily = daily_means(rows._replace(keys=keys))
        first, last = keys.time.min().date(), keys.time.max().date()
        self.notes.append(f"The future drivers run from {first} to {last}.")

    def at(
        self, site: str, first_day: pd.Timestamp, horizon: int, today: pd.Timestamp | None
    ) -> dict[str, Issued]:
        """Days count from `first_day`. For a forecast made `today`, the table need not be dated,
        and if what was issued by then covers under half the horizon, its next issue is used."""
        sites = self._daily.index.unique("site")
        own = [each for each in sites if each.casefold() in ("", site.casefold())]
        issued = {}
        for name, column in self._daily.loc[own[0]].items() if own else ():
            rows = column.dropna().rename("value").reset_index()
            if today is not None and not self.dated:
                rows["issue"] = today
            elif today is not None:
                later, midway = rows.issue > today, today + pd.Timedelta(days=horizon // 2)
                if later.any() and not (rows.time[~later] > midway).any():
                    fresh = rows[rows.issue == rows.issue[later].min()].assign(issue=today)
                    rows = pd.concat([rows[rows.issue < today], fresh], ignore_index=True)
            lead = (rows.time - rows.issue).dt.days
            rows = rows.assign(lead=lead)[lead.between(1, horizon + _OLDEST_ISSUE)]
            if len(rows):
                issued[name] = _as_arrays(rows, first_day)
        return issued


def _as_arrays(rows: pd.DataFrame, first_day: pd.Timestamp) -> Issued:
    days, issue = np.unique((rows.issue - first_day).dt.days, return_inverse=True)
    member = rows.member.groupby(issue).rank("dense").to_numpy(int) - 1
    kept = member < MEMBERS
    values = np.full((len(days), rows.lead.max(), member[kept].max() + 1), np.nan)
    values[issue[kept], rows.lead[kept] - 1, member[kept]] = rows.value[kept]
    return Issued(days, values, np.isfinite(values).any(axis=1).sum(axis=1))
