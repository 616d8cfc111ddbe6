"""netCDF files and Zarr stores that are filled a block at a time."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from jaxphyto.io.storing import netcdf_errors, storable, write_grid
from jaxphyto.labelled.chunks import Block, block_shape, blocks_of, is_large

Write = Callable[[Hashable, xr.Variable, Block], None]


@contextmanager
def opened(path: Path, coords: xr.Dataset, grid: xr.DataArray) -> Iterator[Write]:
    """With the coordinates written. A curvilinear grid's can be as large as the predictions."""
    coords = storable(coords)
    numbers = (each for each in coords.coords.values() if each.dtype.kind == "f")
    large = [each.name for each in numbers if each.ndim > 1 and is_large(each)]
    linked = " ".join(str(name) for name in coords.coords if name not in coords.dims)
    with WRITERS[path.suffix](path, coords.drop_vars(large), grid) as write:
        for name in large:
            for block in blocks_of(coords[name]):
                write(name, coords[name].variable[block].load(), block)

        def with_coordinates(name: Hashable, values: xr.Variable, block: Block) -> None:
            attrs = values.attrs | ({"coordinates": linked} if linked else {})
            write(name, xr.Variable(values.dims, values.data, attrs), block)

        yield with_coordinates


@contextmanager
def _netcdf(path: Path, skeleton: xr.Dataset, grid: xr.DataArray) -> Iterator[Write]:
    import netCDF4

    write_grid(skeleton, path)
    with xr.backends.NetCDF4DataStore.open(str(path)) as store:
        lock = store.lock  # that of the threads which read: the library is not safe beside them
    file: Any = netCDF4.Dataset(path, "a")

    def write(name: Hashable, values: xr.Variable, block: Block) -> None:
        with lock, netcdf_errors():
            for dim in set(values.dims) - set(file.dimensions):
                file.createDimension(dim, grid.sizes[dim])
            if name not in file.variables:
                chunks = [block_shape(grid)[dim] for dim in values.dims]
                new = file.createVariable(
                    name, "f8", values.dims, chunksizes=chunks, fill_value=np.nan
                )
                new.setncatts(values.attrs)
            file.variables[name][tuple(block[dim] for dim in values.dims)] = values.values

    try:
        yield write
    finally:
        with lock, netcdf_errors():
            file.close()


@contextmanager
def _zarr(path: Path, skeleton: xr.Dataset, grid: xr.DataArray) -> Iterator[Write]:
    """In Zarr's format 2, which every reader knows."""
    import zarr

    skeleton.to_zarr(path, zarr_format=2, consolidated=False)
    group, arrays = zarr.open_group(path), dict[Hashable, Any]()

    def write(name: Hashable, values: xr.Variable, block: Block) -> None:
        if name not in arrays:
            attrs: dict[str, Any] = {k: np.asarray(v).tolist() for k, v in values.attrs.items()}
            attrs["_ARRAY_DIMENSIONS"] = list(values.dims)
            arrays[name] = group.create_array(
                str(name),
                shape=[grid.sizes[dim] for dim in values.dims],
                chunks=tuple(block_shape(grid)[dim] for dim in values.dims),
                dtype="f8",
                fill_value=np.nan,
                attributes=attrs,
            )
        arrays[name][tuple(block[dim] for dim in values.dims)] = values.values

    yield write
    zarr.consolidate_metadata(path)


WRITERS = {".nc": _netcdf, ".zarr": _zarr}
