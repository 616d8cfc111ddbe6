"""Pack groups of any sizes into a few rectangular arrays, since each shape costs a compilation."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

BLOCKS = 16
CHUNK = 4096  # longer groups are padded to a multiple of this, and their rows shuffled
_JOB_ROWS = 2**16  # more are split between packs, which threads or workers fit side by side
_FREE_PADDING = 2**17  # padded rows that take less time to fit than a compilation does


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

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.real.sum(axis=1)

    def taken(self, columns: Mapping[str, np.ndarray], names: Iterable[str]) -> dict:
        return {name: columns[name][self.rows] for name in names}

    def block_sums(self, values: np.ndarray) -> np.ndarray:
        """Sum over each independent unit, for `values` of shape (groups, any, length)."""
        if self.blocks is None:
            return values
        return values @ (self.blocks[..., None] == np.arange(BLOCKS)).astype(float)


def pack_groups(group: np.ndarray, blocks: np.ndarray, usable: np.ndarray) -> Iterator[Pack]:
    """Pack the usable groups, largest first. `blocks` is -1 for independent rows."""
    sizes, order = np.bincount(group), np.arange(len(group))
    if sizes.max() > CHUNK:  # so that a group's first chunk is a fair sample of it
        order = np.random.default_rng(0).permutation(order)
    order = order[np.argsort(group[order], kind="stable")]
    firsts = np.cumsum(sizes) - sizes
    in_blocks = blocks[order[firsts]] >= 0
    for blocked in (True, False):
        waiting = np.flatnonzero(usable & (in_blocks == blocked))
        waiting = waiting[np.argsort(-sizes[waiting], kind="stable")]
        while len(waiting):
            length = _round_up(int(sizes[waiting[0]]))
            count = int(np.sum(np.cumsum(length - 3 * sizes[waiting]) <= _FREE_PADDING))
            alike, waiting = waiting[:count], waiting[count:]
            for groups in np.array_split(alike, min(count, -(-count * length // _JOB_ROWS))):
                place, size = np.arange(length), sizes[groups, None]
                rows = order[firsts[groups, None] + np.minimum(place, size - 1)]
                yield Pack(groups, rows, place < size, blocks[rows] if blocked else None)


def _round_up(size: int) -> int:
    """To one of four lengths in each doubling, so that similar data share a compilation."""
    unit = CHUNK if size > CHUNK else max(4, 1 << max(size.bit_length() - 3, 0))
    return -(-size // unit) * unit
