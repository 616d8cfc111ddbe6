"""The coordinates that a file does not name for us: time, position and depth."""

import re
from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd
import xarray as xr

from jaxphyto.labelled.layout import parse_dates, without_gap_words
from jaxphyto.labelled.names import plain_name, units_of

ISSUE = r"(issue|reference|forecast_reference)_?(date|time|datetime)"  # when a forecast was made
_AXES = {
    "latitude": r"(geo|nav_|t|site_|decimal_?)?lat(itude)?(_t|_dd|_n)?|degrees?_?n(orth)?",
    "longitude": r"(geo|nav_|t|site_|decimal_?)?long?(itude)?(_t|_dd|_e)?|degrees?_?e(ast)?",
    "depth": r"depth([a-z]?|_m|_water)|dep[sf]m|z|z_?t|z_l|lev(el)?|olevel|st_ocean|pres(s|sure)?",
}
_CLOCK = r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AP]M)?$"
_DATE = r"\d+([-/.]\d\d?[-/.]|\.?[-/ ]?[A-Za-z]{3,9}\.?[-/ ]?)\d\d|[A-Za-z]{3,9}\.? \d\d?,? \d{4}"
_NAMED_DATE = r"(19|20)\d\d(-\d\d$|[01]\d[0-3]\d(\D|$))|\D*\d+\D+\d+\D+\d{4}"  # only if named so


def find_like(data: xr.Dataset, pattern: str, kinds: str = "fiu") -> xr.DataArray | None:
    """The first variable whose plain name matches. `kinds` are NumPy's: by default, numbers."""
    names = (name for name in data.variables if re.fullmatch(pattern, plain_name(name)))
    return next((data[name] for name in names if data[name].dtype.kind in kinds), None)


def is_axis(array: xr.DataArray, axis: str) -> bool:
    """Whether a variable holds "latitude", "longitude" or "depth"."""
    if array.dtype.kind not in "fiu":
        return False
    if axis == "depth" and ("positive" in array.attrs or array.attrs.get("axis") == "Z"):
        return True
    clues = (array.name, array.attrs.get("standard_name"), units_of(array))
    return any(re.fullmatch(_AXES[axis], plain_name(clue)) for clue in clues)


def horizontal_axis(array: xr.DataArray) -> str | None:
    return next((axis for axis in ("latitude", "longitude") if is_axis(array, axis)), None)


def find_axis(
    data: xr.Dataset, axis: str, dims: set[Hashable], scalar: bool = False
) -> xr.DataArray | None:
    """Latitude, longitude or depth along `dims`. A 2-D one wins over a grid's nominal one."""
    arrays = (data[name] for name in data.variables)
    found = [
        each
        for each in arrays
        if (each.ndim or scalar) and set(each.dims) <= dims and is_axis(each, axis)
    ]
    return max(found, key=lambda each: each.ndim, default=None)


def find_position(data: xr.Dataset, dims: Iterable[Hashable]) -> list[xr.DataArray]:
    """Latitude, then longitude: those of the two that run along `dims`."""
    axes = (find_axis(data, axis, set(dims)) for axis in ("latitude", "longitude"))
    return [axis for axis in axes if axis is not None]


def find_time(data: xr.Dataset) -> xr.DataArray | None:
    """A time axis or a column of dates, with the times of day in a column beside it.

    Failing those, columns of year, month and day. Dates that cannot be read are an error.
    """
    names = (name for name in (*data.coords, *data.data_vars) if data[name].ndim <= 1)
    arrays = [data[name] for name in names if not re.fullmatch(ISSUE, plain_name(name))]
    if not (dated := list(filter(holds_dates, arrays))):
        return _from_parts(data)
    time = as_dates(max(dated, key=_likeness))
    clocks = [each for each in arrays if each.dims == time.dims and mostly(each, _CLOCK)]
    if clocks and time.dtype.kind == "M" and time.equals(time.dt.floor("D").rename(time.name)):
        codes, distinct = pd.factorize(clocks[0].values.ravel(), use_na_sentinel=False)
        clock = pd.to_datetime(pd.Series(distinct, dtype="string"), format="mixed", errors="coerce")
        since_midnight = (clock - clock.dt.normalize()).fillna(pd.Timedelta(0)).to_numpy()[codes]
        return time.copy(data=time.values + since_midnight.reshape(time.shape))
    return time


def holds_dates(array: xr.DataArray) -> bool:
    named = array.dtype.kind in "OUiuf" and _likeness(array)[1]
    return _decoded(array) or mostly(array, _DATE) or (named and mostly(array, _NAMED_DATE, True))


def as_dates(array: xr.DataArray) -> xr.DataArray:
    if _decoded(array):
        return array
    dates = parse_dates(array.values.ravel(), str(array.name))
    return array.copy(data=dates.reshape(array.shape))


def _decoded(array: xr.DataArray) -> bool:
    return bool(array.size) and array.dtype.kind in "MO" and hasattr(array, "dt")


def _likeness(array: xr.DataArray) -> tuple[bool, bool, bool]:
    """So that a time axis or "date" wins over "deployment_date", and that over "validated"."""
    name = plain_name(array.name)
    whole = re.fullmatch(r"(sample_?)?(date[_/]?time|date|time_?stamp|time)(_?(utc|local))?", name)
    part = re.search(r"(?<![a-z])(date|time)|(date|time)(?![a-z])", name)
    return bool(whole) or array.name in array.dims, bool(part), array.name in array.coords


def mostly(array: xr.DataArray | np.ndarray, pattern: str, numbers: bool = False) -> bool:
    """Whether most of the first cells are text, or `numbers`, that begins like this."""
    if array.dtype.kind not in "OU" and not numbers:
        return False
    cells = without_gap_words(pd.Series(np.ravel(array)).dropna()[:200]).dropna()
    return 2 * cells.str.match(pattern, case=False).sum() > len(cells)


def _from_parts(data: xr.Dataset) -> xr.DataArray | None:
    names = ("year", "month", "day", "hour", "minute")
    parts = {name: part for name in names if (part := find_like(data, name)) is not None}
    dims = {part.dims for part in parts.values()}
    if not parts.keys() >= set(names[:3]) or [len(each) for each in dims] != [1]:
        return None
    columns = pd.DataFrame({name: part.values for name, part in parts.items()})
    dates = pd.to_datetime(columns, errors="coerce")
    whole = dates.count() == len(columns.dropna()) > 0
    return (
        xr.DataArray(dates.to_numpy(), dims=dims.pop(), name="year, month, day") if whole else None
    )
