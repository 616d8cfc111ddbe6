"""Hold out rows for testing."""

import numpy as np

from jaxphyto.fitting.blocks import spatial_blocks

_BLOCKS = 64
_LOPSIDED = 0.15  # how far a split by blocks may miss its share


def random_split(rows: int, share: float, rng: np.random.Generator) -> np.ndarray:
    """True for a random `share` of the rows."""
    return rng.permutation(rows) < round(share * rows)


def block_split(positions: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray | None:
    """True for whole regions that hold about `share` of the rows. None if sites are too few."""
    blocks = spatial_blocks(positions, _BLOCKS)
    if blocks[0] < 0:
        return None
    sizes = np.bincount(blocks)
    orders = rng.permuted(np.tile(np.arange(len(sizes)), (20, 1)), axis=1)
    for order in orders:
        miss = np.abs(np.cumsum(sizes[order]) / len(blocks) - share)
        if miss.min() < _LOPSIDED:
            return np.isin(blocks, order[: miss.argmin() + 1])
    return None
