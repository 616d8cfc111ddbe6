"""Which rows each member sees at each step."""

from typing import Any

import jax
import numpy as np

from jaxphyto.response.step import Batch

_FOCUS = 0.8  # the share of each batch that is drawn by misfit; the rest is drawn evenly


class WholeBatches:
    """Every training row at every step, with a validation check after each."""

    retention = 0.0

    def __init__(self, x: np.ndarray, y: np.ndarray, trains: np.ndarray) -> None:
        data = _stack(x, y)
        own = np.stack([data[:, mask] for mask in trains])
        spare = -own.shape[2] % 128  # rows of no weight let similar sizes share a compilation
        padded = np.pad(own, [(0, 0), (0, 0), (0, spare)], mode="edge")
        padded[:, -1, own.shape[2] :] = 0
        self._batch = jax.device_put(_unstack(padded))

    def draw(self) -> list[Batch]:
        return [self._batch]

    def adapt(self, squares: np.ndarray, stalled: bool) -> None:
        """Nothing changes from step to step."""


class DrawnBatches:
    """Small batches, drawn where the members fit worst and weighted back for that.

    Outlying inputs count for more, because response curves run through them too.
    """

    def __init__(
        self, x: np.ndarray, y: np.ndarray, trains: np.ndarray, size: int, rng: np.random.Generator
    ) -> None:
        self._data, self._trains, self._size, self._rng = _stack(x, y), trains, size, rng
        emphasis = np.minimum(1 + np.square(x).mean(axis=0) ** 2 / 2, 30)
        self._emphasis = emphasis / emphasis.mean()
        self._chance = self._emphasis  # relative to an even draw
        self._memory = 2.0  # in batches

    @property
    def retention(self) -> float:
        return 1 - 1 / self._memory

    def draw(self) -> list[Batch]:
        """The batches for the steps up to the next validation check."""
        members, rows = self._trains.shape
        steps = max(16, rows // (16 * self._size))  # checks stay a small part of the work
        count = steps * members * self._size
        # Systematic sampling: one pass, and less noise than independent draws.
        edges = np.cumsum(self._chance, dtype=float)
        edges = (edges / edges[-1] * count + self._rng.random()).astype(int)
        picks = np.repeat(np.arange(rows), np.diff(edges, prepend=0))[:count]
        picks = self._rng.permutation(picks).reshape(steps, members, self._size)
        self._data[-1] = np.sqrt(self._emphasis / self._chance)
        drawn = self._data.take(picks, axis=1)
        drawn[-1] *= self._trains[np.arange(members)[:, None], picks]
        return [_unstack(stack) for stack in np.moveaxis(drawn, 0, 2)]

    def adapt(self, squares: np.ndarray, stalled: bool) -> None:
        """Turn to the rows that fit worst, and remember more once batch noise limits progress."""
        misfit = np.sqrt(squares.mean(axis=0)) * self._emphasis
        if 0 < (typical := misfit.mean()) < np.inf:
            self._chance = 1 - _FOCUS + _FOCUS * misfit / typical
        if stalled:
            self._memory = min(2 * self._memory, len(misfit) / self._size)


def _stack(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.vstack([x, np.ones_like(y), y, np.ones_like(y)])


def _unstack(stack: Any) -> Batch:
    return Batch(x=stack[:, :-2], y=stack[:, -2], root_weight=stack[:, -1])
