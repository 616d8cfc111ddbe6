"""Grids as netCDF and Zarr files."""

import re
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path

import xarray as xr


def write_grid(grid: xr.Dataset, path: Path) -> None:
    """Not by `to_netcdf`, which imports Dask to choose a lock."""
    with netcdf_errors(), xr.backends.NetCDF4DataStore.open(str(path), "w", lock=False) as store:
        storable(grid).dump_to_store(store)


@contextmanager
def netcdf_errors() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:  # as netCDF reports a full disk
        raise OSError(f"{error}; the disk may be full") from error


def storable(grid: xr.Dataset) -> xr.Dataset:
    """With names that netCDF and Zarr allow, and no links to variables that were left behind."""
    names: dict[Hashable, str] = {}
    for name in grid.variables:
        allowed = re.sub(r"^\W|[\x00-\x1f\x7f\\]", "_", str(name).replace("/", "_per_"))
        allowed = allowed[:60].strip()
        while allowed != name and allowed in (*grid.variables, *names.values()):
            allowed += "_"
        names[name] = allowed
    grid = grid.rename({name: new for name, new in names.items() if new != name}).drop_encoding()
    for variable in grid.variables.values():
        stale = ("bounds", "climatology", "ancillary_variables", "valid_min", "valid_max")
        variable.attrs = {key: own for key, own in variable.attrs.items() if key not in stale}
    return grid
