"""Predictions on a grid of any size, written a block at a time.

Only this process writes, so a worker that dies cannot leave half a block behind.
"""

from collections.abc import Hashable
from itertools import count
from math import gcd, prod
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import xarray as xr

from jaxphyto.core.errors import InputError, require_choice
from jaxphyto.core.model import Model
from jaxphyto.core.notes import summed
from jaxphyto.core.progress import progress
from jaxphyto.core.workers import Scheduler
from jaxphyto.io.block_writers import WRITERS, opened
from jaxphyto.io.storing import storable
from jaxphyto.labelled.axes import find_position
from jaxphyto.labelled.chunks import Block
from jaxphyto.labelled.predict import predicted_blocks, summary_of
from jaxphyto.labelled.tables import as_dataset, origin_of

_PREVIEW_CELLS = 500_000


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
    require_choice("The file's ending", path.suffix, WRITERS)
    if path.exists():
        raise InputError(f"{path} exists. Remove it, or name a new one.")
    grid, notes, blocks = predicted_blocks(model, data, level, scheduler)
    places = {axis.name: axis.variable for axis in find_position(data, grid.dims)}
    coords = grid.assign_coords(places).coords.to_dataset().assign_attrs(origin_of(data))
    coords = coords.assign_attrs({"comment": " ".join(summed(notes))} if notes else {})
    strides, previews, used = _strides(grid), dict[Hashable, xr.Variable](), 0
    preview = coords.isel(
        {dim: slice(None, None, n) for dim, n in strides.items()}, missing_dims="ignore"
    )

    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{path.name}-", dir=path.parent) as scratch:
        partial = Path(scratch, path.name)
        with opened(partial, coords, grid) as write, progress("Predicting", grid.size) as advance:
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
    """Long ones share no factor with twelve, or a preview would miss whole seasons."""
    strides, sizes = dict.fromkeys(grid.dims, 1), dict(grid.sizes)
    while prod(sizes.values()) > _PREVIEW_CELLS:
        longest = max(sizes, key=sizes.__getitem__)
        longer = count(strides[longest] + 1 + strides[longest] // 8)
        strides[longest] = next(n for n in longer if n < 4 or gcd(n, 12) == 1)
        sizes[longest] = -(-grid.sizes[longest] // strides[longest])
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
