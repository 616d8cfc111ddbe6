"""Pack groups of any sizes into a few rectangular arrays, since each shape costs a compilation."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

BLOCKS = 16
_FREE_PADDING = 2**17  # padded rows that take less time to fit than a compilation does
_ROWS_PER_CALL = 2**13  # a call waits for its slowest fit, so a CPU does best on few at a time
_ROWS_PER_ACCELERATOR_CALL = 2**19


@dataclass(frozen=True)
class Pack:
    """Groups padded to one length by repeating their last row.

    Attributes:
        groups: Their numbers.
        rows: The index of each one's rows in the data, of shape (groups, length).
        real: Which of those are not padding.
        blocks: Each row's spatial block, or None if rows are independent.
    """

    groups: np.ndarray
    rows: np.ndarray
    real: np.ndarray
    blocks: np.ndarray | None

    @property
    def sizes(self) -> np.ndarray:
        return self.real.sum(axis=1)

    def block_sums(self, values: np.ndarray) -> np.ndarray:
        """Sum over each independent unit, for `values` of shape (groups, any, length)."""
        if self.blocks is None:
            return values
        return values @ (self.blocks[..., None] == np.arange(BLOCKS)).astype(float)

    def run(self, kernel: Callable, shared: Any, owners: np.ndarray, *arguments: np.ndarray) -> Any:
        """Call `kernel(shared[owners], *arguments)` in batches of one fixed size."""
        rows = _ROWS_PER_CALL if jax.default_backend() == "cpu" else _ROWS_PER_ACCELERATOR_CALL
        size = max(1, rows // self.rows.shape[1])
        size = min(size, max(16, 1 << len(self.groups).bit_length()))
        results = []
        for first in range(0, len(owners), size):
            jobs = np.minimum(np.arange(first, first + size), len(owners) - 1)
            own = jax.tree.map(lambda array, jobs=jobs: array[owners[jobs]], shared)
            results.append(kernel(own, *(argument[jobs] for argument in arguments)))
            if len(results) > 4:  # a short queue bounds the copies that wait in memory
                jax.block_until_ready(results[-5])
        return jax.tree.map(lambda *parts: np.concatenate(parts)[: len(owners)], *results)


def pack_groups(group: np.ndarray, blocks: np.ndarray, usable: np.ndarray) -> Iterator[Pack]:
    """Pack the usable groups, largest first. `blocks` is -1 for independent rows."""
    order, sizes = np.argsort(group, kind="stable"), np.bincount(group)
    firsts = np.cumsum(sizes) - sizes
    in_blocks = blocks[order[firsts]] >= 0
    for blocked in (True, False):
        waiting = np.flatnonzero(usable & (in_blocks == blocked))
        waiting = waiting[np.argsort(-sizes[waiting], kind="stable")]
        while len(waiting):
            length = _round_up(int(sizes[waiting[0]]))
            count = np.sum(np.cumsum(length - 3 * sizes[waiting]) <= _FREE_PADDING)
            groups, waiting = waiting[:count], waiting[count:]
            place, size = np.arange(length), sizes[groups, None]
            rows = order[firsts[groups, None] + np.minimum(place, size - 1)]
            yield Pack(groups, rows, place < size, blocks[rows] if blocked else None)


def _round_up(size: int) -> int:
    """To one of four lengths in each doubling, so that similar data share a compilation."""
    unit = max(4, 1 << max(size.bit_length() - 3, 0))
    return -(-size // unit) * unit
