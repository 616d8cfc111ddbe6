"""Grids a block at a time, for those that are too large to hold."""

from collections.abc import Hashable, Iterator
from itertools import product
from math import prod

import xarray as xr

BLOCK_CELLS = 1_000_000
Block = dict[Hashable, slice]


def block_shape(array: xr.DataArray) -> dict[Hashable, int]:
    """Whole chunks of the file, so that each is unpacked once, as far as they fit in a block."""
    cells = BLOCK_CELLS
    stored = array.encoding.get("preferred_chunks", {})
    shape = {dim: max(1, min(size, stored.get(dim, 1))) for dim, size in array.sizes.items()}
    for dim in array.dims:
        shape[dim] = max(1, min(shape[dim], cells * shape[dim] // prod(shape.values())))
    for dim in reversed(array.dims):
        shape[dim] = max(1, min(array.sizes[dim], shape[dim] * (cells // prod(shape.values()))))
    return shape


def blocks_of(array: xr.DataArray) -> Iterator[Block]:
    cuts = [
        [slice(start, min(start + step, size)) for start in range(0, size, step)]
        for step, size in zip(block_shape(array).values(), array.shape, strict=True)
    ]
    return (dict(zip(array.dims, each, strict=True)) for each in product(*cuts))


def is_large(array: xr.DataArray) -> bool:
    return array.size > BLOCK_CELLS
