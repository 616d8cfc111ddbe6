"""Find the variable that a user means, and the coordinates that a file does not name for us."""

import re
from collections.abc import Hashable, Iterable, Sequence
from difflib import get_close_matches

import numpy as np
import xarray as xr

from jaxphyto.core.errors import InputError
from jaxphyto.labelled.dates import parse_dates

_AXES = {
    "latitude": r"(geo|nav_|t|site_|decimal_?)?lat(itude)?(_t|_dd|_n)?|degrees?_?n(orth)?",
    "longitude": r"(geo|nav_|t|site_|decimal_?)?long?(itude)?(_t|_dd|_e)?|degrees?_?e(ast)?",
    "depth": r"depth[a-z]?|z|z_?t|z_l|lev(el)?|olevel|st_ocean|pres(sure)?",
}
_BRACKETED_UNITS = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]\s*$")


def without_units(name: Hashable) -> str:
    return _BRACKETED_UNITS.sub("", str(name)).strip()


def plain_name(name: Hashable) -> str:
    return re.sub(r"[\s_]+", "_", without_units(name).casefold())


def find(data: xr.Dataset, name: str) -> xr.DataArray:
    """The variable called `name`, forgiving letter case, spaces and units in brackets."""
    present = [*data.data_vars, *data.coords, *(dim for dim in data.dims if dim not in data.coords)]
    matches = [each for each in present if str(each) == name] or [
        each for each in present if plain_name(each) == plain_name(name)
    ]
    if len(matches) == 1:
        return data[matches[0]]
    if matches:
        raise InputError(f"{name!r} could mean any of {matches}. Give the exact name.")
    if plain_name(name) in ("month", "season", "year") and (time := find_time(data)) is not None:
        return getattr(time.dt, plain_name(name))
    names = [str(each) for each in present if each in data.variables or len(data.dims) > 1]
    close = [each for each in names if each.endswith(f":{name}")] or get_close_matches(name, names)
    hint = f" Did you mean {' or '.join(map(repr, close))}?" if close else ""
    if "," in name:
        hint = " Name one variable at a time, repeating the option."
    raise InputError(f"There is no variable {name!r}.{hint} The data has: {', '.join(names)}.")


def find_like(data: xr.Dataset, pattern: str) -> xr.DataArray | None:
    """The first numeric variable whose plain name matches."""
    names = (name for name in data.variables if re.fullmatch(pattern, plain_name(name)))
    return next((data[name] for name in names if data[name].dtype.kind in "fiu"), None)


def find_time(data: xr.Dataset) -> xr.DataArray | None:
    """The dates along one axis: a time coordinate, or a table's column of dates."""
    arrays = [data[name] for name in (*data.coords, *data.data_vars) if data[name].ndim <= 1]
    for array in arrays:
        if array.dtype.kind in "MO" and hasattr(array, "dt") and array.size:
            return array
    for array in arrays:
        named_so = (
            array.dtype.kind in "OU"
            and array.ndim
            and re.search("date|time", plain_name(array.name))
        )
        if named_so and (dates := parse_dates(array.values, str(array.name))) is not None:
            return array.copy(data=dates)
    return None


def units_of(array: xr.DataArray) -> str:
    """From the attribute, or from a name such as "nitrate (uM)"."""
    in_name = _BRACKETED_UNITS.search(str(array.name))
    return str(array.attrs.get("units", in_name[1] if in_name else "")).strip()


def is_axis(array: xr.DataArray, axis: str) -> bool:
    """Whether a variable holds "latitude", "longitude" or "depth"."""
    if array.dtype.kind not in "fiu":
        return False
    if axis == "depth" and ("positive" in array.attrs or array.attrs.get("axis") == "Z"):
        return True
    clues = (array.name, array.attrs.get("standard_name"), array.attrs.get("units"))
    return any(re.fullmatch(_AXES[axis], plain_name(clue)) for clue in clues)


def find_axis(
    data: xr.Dataset, axis: str, dims: set[Hashable], scalar: bool = False
) -> xr.DataArray | None:
    """Latitude or longitude along `dims`. A 2-D one wins over a grid's nominal one."""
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


def listed(names: str | Iterable[str]) -> list[str]:
    """One name or several, as a list."""
    return [names] if isinstance(names, str) else list(names)


def checked_percentiles(percentiles: float | Sequence[float]) -> list[float]:
    """One percentile or several, as a list without repeats."""
    values = list(dict.fromkeys(np.ravel(percentiles).tolist()))
    if not values or not all(0 <= each <= 100 for each in values):
        raise InputError("Give at least one percentile, each between 0 and 100.")
    if 0 < max(values) < 1:
        raise InputError("Percentiles run from 0 to 100: the median is 50, not 0.5.")
    return values
