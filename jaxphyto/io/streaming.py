"""Predictions on a grid of any size, written a block at a time.

Only this process writes, so a worker that dies cannot leave half a block behind.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from math import prod
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import xarray as xr

from jaxphyto.core.errors import InputError, require_choice
from jaxphyto.core.model import Model
from jaxphyto.core.progress import progress
from jaxphyto.core.workers import Scheduler
from jaxphyto.io.output import netcdf_errors, storable, write_grid
from jaxphyto.labelled.axes import find_position
from jaxphyto.labelled.chunks import BLOCK_CELLS, Block, block_shape, blocks_of
from jaxphyto.labelled.predict import predicted_blocks, summary_of
from jaxphyto.labelled.tables import as_dataset, origin_of

_PREVIEW_CELLS = 500_000
Write = Callable[[Hashable, xr.Variable, Block], None]


def predict_to(
    path: str | PathLike[str],
    model: Model,
    data: xr.Dataset,
    *,
    level: float | None = None,
    scheduler: Scheduler = None,
) -> xr.Dataset:
    """`predict` in bounded memory, to a new netCDF file (".nc") or Zarr store (".zarr").

    Returns a preview: the predictions at evenly spaced cells, with the `attrs` of them all.

    Args:
        scheduler: A Dask scheduler's address, or a `distributed.Client`, to spread the blocks over.
    """
    path, data = Path(path), as_dataset(data)
    require_choice("The file's ending", path.suffix, _WRITERS)
    if path.exists():
        raise InputError(f"{path} exists. Remove it, or name a new one.")
    grid, notes, blocks = predicted_blocks(model, data, level, scheduler)
    places = {axis.name: axis.variable for axis in find_position(data, grid.dims)}
    coords = grid.assign_coords(places).coords.to_dataset().assign_attrs(origin_of(data))
    strides, previews, used = _strides(grid), dict[Hashable, xr.Variable](), 0
    preview = coords.isel(
        {dim: slice(None, None, n) for dim, n in strides.items()}, missing_dims="ignore"
    )

    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{path.name}-", dir=path.parent) as scratch:
        partial = Path(scratch, path.name)
        with _opened(partial, coords, grid) as write, progress("Predicting", grid.size) as advance:
            for block, found in blocks:
                for name, array in storable(xr.Dataset(found.arrays)).data_vars.items():
                    values = array.variable.set_dims(grid.dims)
                    write(name, values, block)
                    previews[name] = _noted(previews.get(name), values, block, grid, strides)
                used, notes = used + found.used, notes + found.notes
                advance(prod(cut.stop - cut.start for cut in block.values()))
        summary = summary_of(used, grid.size, notes)
        partial.rename(path)
    return preview.assign(previews).assign_attrs(summary).load()


def _strides(grid: xr.DataArray) -> dict[Hashable, int]:
    strides = dict.fromkeys(grid.dims, 1)
    while (
        prod((sizes := {d: -(-grid.sizes[d] // n) for d, n in strides.items()}).values())
        > _PREVIEW_CELLS
    ):
        longest = max(sizes, key=sizes.__getitem__)
        strides[longest] += 1 + strides[longest] // 8
    return strides


def _noted(
    preview: xr.Variable | None,
    values: xr.Variable,
    block: Block,
    grid: xr.DataArray,
    strides: dict,
) -> xr.Variable:
    """The preview, with its cells that lie in this block."""
    if preview is None:
        shape = [-(-size // strides[dim]) for dim, size in grid.sizes.items()]
        preview = xr.Variable(grid.dims, np.full(shape, np.nan), values.attrs)
    own = {dim: slice(-block[dim].start % n, None, n) for dim, n in strides.items()}
    there = {d: slice(-(-block[d].start // n), -(-block[d].stop // n)) for d, n in strides.items()}
    preview[there] = values[own]
    return preview


@contextmanager
def _opened(path: Path, coords: xr.Dataset, grid: xr.DataArray) -> Iterator[Write]:
    """With the coordinates written. A curvilinear grid's can be as large as the predictions."""
    coords = storable(coords)
    large = [n for n, each in coords.coords.items() if each.size > BLOCK_CELLS and each.ndim > 1]
    linked = " ".join(str(name) for name in coords.coords if name not in coords.dims)
    with _WRITERS[path.suffix](path, coords.drop_vars(large), grid) as write:
        for name in large:
            for block in blocks_of(coords[name]):
                write(name, coords[name].variable[block].load(), block)

        def with_coordinates(name: Hashable, values: xr.Variable, block: Block) -> None:
            attrs = values.attrs | ({"coordinates": linked} if linked else {})
            write(name, xr.Variable(values.dims, values.data, attrs), block)

        yield with_coordinates


@contextmanager
def _netcdf(path: Path, skeleton: xr.Dataset, grid: xr.DataArray) -> Iterator[Write]:
    write_grid(skeleton, path)
    store: Any = xr.backends.NetCDF4DataStore.open(str(path), "a")

    def write(name: Hashable, values: xr.Variable, block: Block) -> None:
        file = store.ds
        with store.lock, netcdf_errors():  # the library is not safe beside threads that read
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
        with netcdf_errors():
            store.close()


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


_WRITERS = {".nc": _netcdf, ".zarr": _zarr}
