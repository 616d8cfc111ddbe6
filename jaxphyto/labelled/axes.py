"""The coordinates that a file does not name for us: time, position and depth."""

import re
from collections.abc import Hashable, Iterable
from contextlib import suppress

import numpy as np
import pandas as pd
import xarray as xr

from jaxphyto.core.errors import InputError
from jaxphyto.labelled.layout import DATE_ORDERS, parse_dates, without_gap_words
from jaxphyto.labelled.names import plain_name, units_of

ISSUE = r"(issue|reference|forecast_reference)_?(date|time|datetime)"  # when a forecast was made
DEPTH = r"(sampl(e|ing)_?|sensor_?)?depth(_?m|_water)?"  # of a sample in a table
_AXES = {
    "latitude": r"(geo|nav_|t|site_|decimal_?)?lat(itude)?(_t|_dd|_n)?|degrees?_?n(orth)?",
    "longitude": r"(geo|nav_|t|site_|decimal_?)?long?(itude)?(_t|_dd|_e)?|degrees?_?e(ast)?",
    "depth": DEPTH + r"|depth[a-z]|dep[sf]m|z|z_?t|z_l|lev(el)?|olevel|st_ocean|pres(s|sure)?",
}
_REVERSED = r"(?i)(° ?|deg(rees?)?[ _])(s|w|south|west)"
_CLOCK = r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AP]M)?$"
_DATE = r"(\d\d?|\d{4})([-/.]\d\d?[-/.]|\.?[-/ ]?[A-Za-z]{3,9}\.?[-/ ]?)\d\d"
_DATE += r"|[A-Za-z]{3,9}\.? \d\d?,? \d{4}"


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
    best = max(found, key=lambda each: each.ndim, default=None)
    if best is not None and re.fullmatch(_REVERSED, units_of(best)) and best.max() > 0:
        return best.copy(data=-best.values).assign_attrs(units="degrees")
    return best


def find_position(data: xr.Dataset, dims: Iterable[Hashable]) -> list[xr.DataArray]:
    """Latitude, then longitude: those of the two that run along `dims`."""
    axes = (find_axis(data, axis, set(dims)) for axis in ("latitude", "longitude"))
    return [axis for axis in axes if axis is not None]


def find_time(data: xr.Dataset) -> xr.DataArray | None:
    """A time axis or a column of dates, with the times of day in a column beside it.

    Failing one that is named so, columns of year, month and day. Dates that cannot be read are an
    error.
    """
    names = (name for name in (*data.coords, *data.data_vars) if data[name].ndim <= 1)
    arrays = [data[name] for name in names if not re.fullmatch(ISSUE, plain_name(name))]
    dated = max(filter(holds_dates, arrays), key=_likeness, default=None)
    assembled = None if dated is not None and any(_likeness(dated)) else _from_parts(data)
    if dated is None or assembled is not None:
        return assembled
    time = as_dates(dated)
    clocks = [each for each in arrays if each.dims == time.dims and _mostly(each, _CLOCK)]
    if clocks and time.dtype.kind == "M" and time.equals(time.dt.floor("D").rename(time.name)):
        return time.copy(data=time.values + _since_midnight(max(clocks, key=_likeness)))
    return time


def _since_midnight(clock: xr.DataArray) -> np.ndarray:
    codes, distinct = pd.factorize(clock.values.ravel(), use_na_sentinel=False)
    cells = without_gap_words(pd.Series(distinct)).fillna("0:00")
    times = pd.to_datetime(
        cells.str.replace("^24:", "0:", regex=True), format="mixed", errors="coerce"
    )
    if len(odd := cells[times.isna()]):
        raise InputError(f"{clock.name} holds {odd.iloc[0]!r}, which is no time of day. Mend it.")
    days = pd.to_timedelta(cells.str.startswith("24:").astype(int), "D")
    return (times - times.dt.normalize() + days).to_numpy()[codes].reshape(clock.shape)


def holds_dates(array: xr.DataArray) -> bool:
    if _decoded(array) or _mostly(array, _DATE):
        return True
    if array.dtype.kind not in "OUiuf" or not _likeness(array)[1]:
        return False
    first = _first_cells(array)[:1]
    if not first.str.match(r"(19|20)\d{6}(\D|$)|.*\d{4}[-/ ]\d|.*[A-Za-z]{3}.* \d{4}").any():
        return False
    with suppress(InputError):
        return bool(len(parse_dates(first.to_numpy(), "")))
    return False


def as_dates(array: xr.DataArray) -> xr.DataArray:
    if _decoded(array):
        return array
    spelled = re.sub("[^dmy]", "", units_of(array).casefold().split(" ")[0])  # "Date (MM/DD/YYYY)"
    stated = "".join(dict.fromkeys(spelled))
    order = array.attrs.get("date_order", stated if stated in DATE_ORDERS else None)
    dates = parse_dates(array.values.ravel(), str(array.name), order)
    return array.copy(data=dates.reshape(array.shape))


def _decoded(array: xr.DataArray) -> bool:
    return bool(array.size) and array.dtype.kind in "MO" and hasattr(array, "dt")


def _likeness(array: xr.DataArray) -> tuple[bool, bool, bool]:
    """So that a time axis or "date" wins over "deployment_date", and that over "validated"."""
    name = plain_name(array.name)
    whole = re.fullmatch(r"(sample_?)?(date[_/]?time|date|time_?stamp|time)(_?(utc|local))?", name)
    part = re.search(r"(?<![a-z])(date|time)|(date|time)(?![a-z])|hh:mm", name)
    return bool(whole) or array.name in array.dims, bool(part), array.name in array.coords


def _mostly(array: xr.DataArray, pattern: str) -> bool:
    """Whether most of the first cells are text that begins like this."""
    if array.dtype.kind not in "OU":
        return False
    cells = _first_cells(array)
    return 2 * cells.str.match(pattern, case=False).sum() > len(cells)


def _first_cells(array: xr.DataArray) -> pd.Series:
    cells = np.ravel(array)
    return without_gap_words(pd.Series(cells[pd.notna(cells)][:200])).dropna()


def _from_parts(data: xr.Dataset) -> xr.DataArray | None:
    names = ("year", "month", "day", "hour", "minute")
    parts = {name: part for name in names if (part := find_like(data, name)) is not None}
    dims = {part.dims for part in parts.values()}
    if not parts.keys() >= set(names[:3]) or [len(each) for each in dims] != [1]:
        return None
    columns = pd.DataFrame({name: part.values for name, part in parts.items()})
    if "hour" in columns and columns.hour.max() > 24:  # 1230 for half past twelve
        columns["hour"], columns["minute"] = np.divmod(columns.hour, 100)
    dates = pd.to_datetime(columns, errors="coerce")
    whole = dates.count() == len(columns.dropna()) > 0
    return (
        xr.DataArray(dates.to_numpy(), dims=dims.pop(), name="year, month, day") if whole else None
    )
