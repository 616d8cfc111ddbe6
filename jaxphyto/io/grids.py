"""netCDF files and Zarr stores with CF's conventions, opened lazily."""

import json
import re
import warnings
from collections.abc import Hashable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from jaxphyto.core.errors import InputError
from jaxphyto.core.limits import SMALLER, require_within
from jaxphyto.labelled.axes import horizontal_axis
from jaxphyto.labelled.values import flagged, without_flagged

_UNDECODED: dict[str, Any] = {
    "decode_times": False,
    "decode_timedelta": False,
    "create_default_indexes": False,
}


def read_netcdf(path: Path) -> xr.Dataset:
    data = xr.open_dataset(path, engine="netcdf4", **_UNDECODED)
    with path.open("rb") as file:
        classic = file.read(3) == b"CDF"
    if (
        classic and _least_size(data) > path.stat().st_size
    ):  # the library would read zeros past the end
        raise InputError("It is cut short. Get it again.")
    return _decoded(data)


def _least_size(data: xr.Dataset) -> int:
    """Of a classic file: its values, and most of its header."""

    def described(attrs: dict) -> int:
        sizes = (len(a) if isinstance(a, str) else np.asarray(a).nbytes for a in attrs.values())
        return 8 + 16 * len(attrs) + sum(sizes)

    values = (each.size * each.encoding["dtype"].itemsize for each in data.variables.values())
    headers = (24 + described(each.attrs) for each in data.variables.values())
    return described(data.attrs) + sum(headers) + sum(values)


def read_zarr(path: Path) -> xr.Dataset:
    if not any((path / name).is_file() for name in ("zarr.json", ".zgroup")):
        raise InputError("It is a folder, but no Zarr store. Name the files in it.")
    for about in (*path.glob("*/.zarray"), *path.glob("*/zarr.json")):
        if re.search(r'"(numcodecs\.)?pickle"', json.dumps(json.loads(about.read_bytes()))):
            raise InputError("It holds pickles, which can run code. Save it with another codec.")
    try:
        data = xr.open_dataset(path, engine="zarr", consolidated=False, **_UNDECODED)
    except (KeyError, TypeError) as error:
        raise InputError("Its arrays do not name their axes. Write it with xarray.") from error
    return _decoded(data)


def _decoded(data: xr.Dataset) -> xr.Dataset:
    if not data.variables:
        raise InputError("It has no variables at its top level. Save the group that is needed.")
    require_within("points along an axis", max(data.sizes.values(), default=0), SMALLER)
    axes = {name: each for name, each in data.variables.items() if each.dims == (name,)}
    data = data.assign_coords(xr.Coordinates(axes))
    for variable in data.variables.values():  # bounds share the units of their time axis
        if (
            " since " in str(variable.attrs.get("units"))
            and variable.attrs.get("bounds") in data.variables
        ):
            shared = variable.attrs.keys() & {"units", "calendar"}
            data[variable.attrs["bounds"]].attrs.update(
                {key: variable.attrs[key] for key in shared}
            )
    for name, variable in list(data.variables.items()):
        if " since " in str(variable.attrs.get("units")):
            with suppress(ValueError, OverflowError):  # "months since" stays a number
                data[name] = _dates(variable, name)
    for name in [name for name, each in data.variables.items() if each.ndim == 1]:
        if flagged(kept := without_flagged(data[name], data)):  # a grid's wait until they are used
            data[name] = kept.variable
    # Curvilinear grids often hold their coordinates as plain variables.
    return data.set_coords([name for name in data.data_vars if horizontal_axis(data[name])])


def _dates(variable: xr.Variable, name: Hashable) -> xr.Variable:
    with warnings.catch_warnings(action="ignore"):  # of falling back on cftime, which is as wanted
        dates = xr.coders.CFDatetimeCoder().decode(variable, name)
        return dates.copy(data=dates.values)
