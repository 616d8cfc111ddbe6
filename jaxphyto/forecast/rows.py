"""Dated rows by site, from a plain table or from the long tables of the forecasting challenges."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import xarray as xr

from jaxphyto.core.errors import InputError
from jaxphyto.core.variables import Variable
from jaxphyto.labelled.columns import Columns
from jaxphyto.labelled.dates import parse_dates
from jaxphyto.labelled.names import find, plain_name
from jaxphyto.labelled.samples import Data, as_table, notes_on_origin

SITE = r"(site|station|lake|reservoir|river|location)(_?(id|name|code|no|number))?"
ISSUE = r"(issue|reference)_?(date|time|datetime)"
MEMBER = r"(ensemble_?)?member|ensemble|parameter"


class Rows(NamedTuple):
    """`values` has a column for each variable found, and `keys` has site, time and other labels."""

    keys: pd.DataFrame
    values: pd.DataFrame
    variables: dict[str, Variable]
    table: xr.Dataset
    notes: list[str]

    def kept(self, keep: pd.Series) -> Self:
        return self._replace(keys=self.keys[keep], values=self.values[keep])

    def cells(self, pattern: str) -> pd.Series | None:
        """These rows of the first column whose plain name matches."""
        column = column_like(self.table, pattern)
        return None if column is None else pd.Series(column.values)[self.keys.index]


def dated_rows(data: Data, wanted: Sequence[Variable], required: int) -> Rows:
    """The first `required` of the variables must be there."""
    table = _widened(as_table(data))
    columns, taken = Columns(table, None, set()), []
    for number, variable in enumerate(wanted):
        if number < required or _has_values(table, variable.name):
            taken.append(columns.take(variable))
    found = [find(table, variable.name).name for variable, _ in taken]
    if twice := [name for name in found if found.count(name) > 1]:
        raise InputError(f"{twice[0]} is named twice. Give each variable one role.")
    keys = pd.DataFrame({"time": _times(table), "site": ""})
    site = column_like(table.drop_vars(found), SITE)
    if site is not None and (names := pd.Series(site.values).convert_dtypes()).dtype.kind != "f":
        names = names.astype("string").str.strip()
        keys["site"] = names if names.notna().any() else ""
    if (issue := column_like(table, ISSUE)) is not None:
        keys["issue"] = _dates(issue)
    values = pd.DataFrame({variable.name: array.values for variable, array in taken}, keys.index)
    if lost := int((keys.isna().any(axis=1) & values.notna().any(axis=1)).sum()):
        columns.notes.append(f"Rows without a date or a site were left out: {lost:,}.")
    columns.notes[:0] = notes_on_origin(table)
    keys = keys.dropna()
    variables = {variable.name: variable for variable, _ in taken}
    return Rows(keys, values.loc[keys.index], variables, table, columns.notes)


def column_like(table: xr.Dataset, pattern: str) -> xr.DataArray | None:
    """The first whose plain name matches."""
    names = (name for name in table.variables if re.fullmatch(pattern, plain_name(name)))
    return next((table[name] for name in names), None)


def _widened(table: xr.Dataset) -> xr.Dataset:
    """A long table gets a column for each of its variables, empty in the rows of the others."""
    names = column_like(table, "variable")
    values = column_like(table, "observation|prediction")
    if names is None or values is None:
        return table
    labels = pd.Series(names.values)
    wide = {name: values.where((labels == name).to_numpy()) for name in labels.dropna().unique()}
    return table.drop_vars([names.name, values.name]).assign(wide)


def _has_values(table: xr.Dataset, name: str) -> bool:
    alike = (each for each in table.variables if plain_name(each) == plain_name(name))
    return any(pd.notna(table[each].values).any() for each in alike)


def _times(table: xr.Dataset) -> pd.Series:
    """From the column of dates, and from one of times of day if there is one beside it."""
    texts = [
        table[name]
        for name in table.variables
        if table[name].dtype.kind in "MOU" and not re.fullmatch(ISSUE, plain_name(name))
    ]
    clocks = [
        each for each in texts if _starts_like(each, r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AP]M)?$")
    ]
    dated = [
        each
        for each in texts
        if not any(each is clock for clock in clocks)
        and (
            re.search("date|time", plain_name(each.name))
            or _starts_like(each, r"\d+[-/.]\w+[-/.]\d+")
        )
    ]
    if not dated:
        raise InputError(
            "There is no column of dates. Give one called date, written as year-month-day. "
            f"The data has: {', '.join(map(str, table.variables))}."
        )
    plainest = max(dated, key=lambda each: _date_likeness(plain_name(each.name)))
    times = _dates(plainest)
    if clocks and times.equals(times.dt.normalize()):
        codes, distinct = pd.factorize(clocks[0].values, use_na_sentinel=False)
        clock = pd.to_datetime(pd.Series(distinct, dtype="string"), format="mixed", errors="coerce")
        times += (clock - clock.dt.normalize()).fillna(pd.Timedelta(0)).to_numpy()[codes]
    return times


def _date_likeness(name: str) -> tuple[bool, bool]:
    """So that "date" wins over "deployment_date", and that over "validated"."""
    whole = re.fullmatch(r"(sample_?)?(date_?time|date|time_?stamp|time)(_?(utc|local))?", name)
    return bool(whole), bool(re.search(r"(?<![a-z])(date|time)|(date|time)(?![a-z])", name))


def _starts_like(column: xr.DataArray, pattern: str) -> bool:
    first = pd.Series(column.values[:1000]).dropna()
    return not first.empty and bool(re.match(pattern, str(first.iloc[0])))


def _dates(column: xr.DataArray) -> pd.Series:
    dates = (
        column.values if column.dtype.kind == "M" else parse_dates(column.values, str(column.name))
    )
    if dates is not None:
        return pd.Series(dates)
    cells = pd.Series(column.values).dropna().astype(str)
    shapes = cells.str.replace(r"\d+", "0", regex=True).str.replace(r"[A-Za-z]+", "a", regex=True)
    unread = pd.to_datetime(cells, format="mixed", errors="coerce", utc=True).isna()
    odd = cells[unread if unread.any() else shapes != np.squeeze(shapes.mode()[:1])]
    example = f", as in {odd.iloc[0]!r}" if len(odd) else ""
    raise InputError(
        f"{column.name} cannot be read as dates in one format{example}. "
        "Write them all as year-month-day."
    )
