"""Dated rows by site, from a plain table or from the long tables of the forecasting challenges."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import xarray as xr

from jaxphyto.core.errors import InputError
from jaxphyto.core.variables import Variable
from jaxphyto.labelled.axes import ISSUE, as_dates, find_like, find_time
from jaxphyto.labelled.columns import Columns
from jaxphyto.labelled.layout import parse_dates
from jaxphyto.labelled.lookup import find, find_each, has
from jaxphyto.labelled.tables import Data, as_table, notes_on_origin

SITE = r"(site|station|lake|reservoir|river|location)(_?(id|name|code|no|number))?"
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
    columns, taken = Columns(table), []
    for number, variable in enumerate(wanted):
        if number < required or _has_values(table, variable.name):
            taken.append(columns.take(variable))
    found = find_each(table, [variable.name for variable, _ in taken])
    keys = pd.DataFrame({"time": _times(table), "site": ""})
    site = column_like(table.drop_vars(found), SITE)
    if site is not None and (names := pd.Series(site.values).convert_dtypes()).dtype.kind != "f":
        names = names.astype("string").str.strip()
        keys["site"] = names if names.notna().any() else ""
    if (issue := column_like(table, ISSUE)) is not None:
        keys["issue"] = _days(as_dates(issue))
    values = pd.DataFrame({variable.name: array.values for variable, array in taken}, keys.index)
    if lost := int((keys.isna().any(axis=1) & values.notna().any(axis=1)).sum()):
        columns.notes.append(f"Rows without a date or a site were left out: {lost:,}.")
    columns.notes[:0] = notes_on_origin(table)
    keys = keys.dropna()
    variables = {variable.name: variable for variable, _ in taken}
    return Rows(keys, values.loc[keys.index], variables, table, columns.notes)


def column_like(table: xr.Dataset, pattern: str) -> xr.DataArray | None:
    """The first whose plain name matches."""
    return find_like(table, pattern, "fiubMOU")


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
    return has(table, name) and bool(find(table, name).count())


def _times(table: xr.Dataset) -> np.ndarray:
    if (time := find_time(table)) is not None:
        return _days(time)
    numbered = find_like(table, "date|date_?time|time_?stamp")
    raise InputError(
        "There is no column of dates. Give one called date, written as year-month-day"
        + (f", and not as numbers such as {numbered.values[0]:g}" if numbered is not None else "")
        + f". The data has: {', '.join(map(str, table.variables))}."
    )


def _days(time: xr.DataArray) -> np.ndarray:
    """A model's calendar will do, if all its dates exist."""
    return time.values if time.dtype.kind == "M" else parse_dates(time.values, str(time.name))


def one_date(date: object) -> pd.Timestamp:
    """A day that a user gave, as text or as any kind of date."""
    if len(text := str(date).strip()) >= 8:
        with suppress(InputError):
            return pd.Timestamp(parse_dates(np.array([text]), "")[0]).normalize()
    raise InputError(f"{date!r} is not a date, or could be two. Write it as year-month-day.")


def date_span(text: object) -> tuple[pd.Timestamp, pd.Timestamp]:
    dates = str(text).split(":")
    if len(dates) != 2 or (start := one_date(dates[0])) > (end := one_date(dates[1])):
        raise InputError("Give what to exclude as two dates in order: 2019-02-28:2019-03-20.")
    return start, end
