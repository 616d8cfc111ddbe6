"""Find the variable that a user means."""

from collections.abc import Hashable, Iterable
from difflib import get_close_matches

import xarray as xr

from jaxphyto.core.errors import InputError
from jaxphyto.labelled.axes import find_time
from jaxphyto.labelled.names import folded, plain_name


def find(data: xr.Dataset, name: str) -> xr.DataArray:
    """The variable called `name`, forgiving letter case, spaces and units in brackets."""
    matches = _matches(data, name)
    if len(matches) == 1:
        return data[matches[0]]
    if matches:
        raise InputError(f"{name!r} could mean any of {matches}. Give the exact name.")
    if plain_name(name) in ("month", "season", "year") and (time := find_time(data)) is not None:
        return getattr(time.dt, plain_name(name))
    names = [str(each) for each in _present(data) if each in data.variables or len(data.dims) > 1]
    close = [each for each in names if each.endswith(f":{name}")] or get_close_matches(name, names)
    hint = f" Did you mean {' or '.join(map(repr, close))}?" if close else ""
    if "," in name:
        hint = " Name one variable at a time, repeating the option."
    raise InputError(f"There is no variable {name!r}.{hint} The data has: {', '.join(names)}.")


def has(data: xr.Dataset, name: str) -> bool:
    return bool(_matches(data, name))


def find_each(data: xr.Dataset, names: Iterable[str]) -> list[Hashable]:
    """The data's own names for variables that must all differ."""
    found = [find(data, name).name for name in names]
    if twice := [name for name in found if found.count(name) > 1]:
        raise InputError(f"{twice[0]} is named twice. Give each variable one role.")
    return found


def _present(data: xr.Dataset) -> list[Hashable]:
    return [*data.data_vars, *data.coords, *(dim for dim in data.dims if dim not in data.coords)]


def _matches(data: xr.Dataset, name: str) -> list[Hashable]:
    for spelling in (str, folded, plain_name):
        if matches := [each for each in _present(data) if spelling(each) == spelling(name)]:
            break
    return matches
