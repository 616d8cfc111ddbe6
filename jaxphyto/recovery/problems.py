"""A law and a pack of groups, as least-squares problems.

Searches move in `x`: the logarithm of a constant over its reference value, or for a signed
constant the plain ratio. So `x` is of order one whatever the units. For a spread, `x` is its
square, in which a law is nearly linear.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import jax
import numpy as np
from jaxtyping import Float

from jaxphyto.fitting.least_squares import Solution, least_squares, linearize
from jaxphyto.recovery.law import Law
from jaxphyto.recovery.packing import CHUNK, Pack

_ROWS_PER_CALL = 2**15  # fits a CPU's cache
_ROWS_PER_ACCELERATOR_CALL = 2**17


@dataclass(frozen=True)
class Problems:
    """One problem for each group. Padding has a weight of zero.

    Attributes:
        free: 1 for each constant that is fitted, and 0 for each that is held.
    """

    law: Law
    pack: Pack
    drivers: Float[np.ndarray, "groups drivers rows"]
    target: Float[np.ndarray, "groups rows"]
    weight: Float[np.ndarray, "groups rows"]
    reference: Float[np.ndarray, "groups constants"]
    free: Float[np.ndarray, " constants"]

    def values_at(self, x: np.ndarray, groups: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The constants that `x` stands for."""
        with np.errstate(over="ignore"):
            values = self.reference[groups] * np.where(self.law.signed, x, np.exp(x))
        if self.bounds is not None:
            values[:, self.law.spreads] = np.sqrt(np.clip(x, *self.bounds)[:, self.law.spreads])
        return values

    def rates_at(self, values: np.ndarray, groups: np.ndarray | slice = slice(None)) -> np.ndarray:
        """How fast those constants change with `x`."""
        rates = np.where(self.law.signed, self.reference[groups], values)
        rates[:, self.law.spreads] = 0.5 / values[:, self.law.spreads]
        return rates

    @cached_property
    def bounds(self) -> np.ndarray | None:
        """The least and the greatest `x`, if any has them."""
        bounds = np.where(self.law.spreads, [[1e-8], [1.0]], [[-np.inf], [np.inf]])
        return bounds if self.law.spreads.any() else None

    def solve(
        self,
        groups: np.ndarray,
        starts: np.ndarray,
        free: np.ndarray,
        tolerance: float | np.ndarray,
        baseline: float | np.ndarray = np.inf,
        sampled: bool = False,
    ) -> Solution:
        """Minimise each of `groups` from its start, if `sampled` on its first chunk alone."""
        free, chunks = np.broadcast_to(free, starts.shape), 1 if sampled else self.chunks

        if not len(groups):
            return Solution(starts, np.empty(0), np.empty(0, bool))

        def moments_at(jobs: np.ndarray, x: np.ndarray) -> np.ndarray:
            parts = [np.asarray(m) for m, _ in self._calls(groups[jobs], x, free[jobs], chunks)]
            moments = np.concatenate(parts)[: len(jobs) * chunks]
            return moments.reshape(len(jobs), chunks, *moments.shape[1:]).sum(axis=1)

        return least_squares(moments_at, starts, tolerance, baseline, self.bounds)

    def linearized(self, x: np.ndarray) -> Float[np.ndarray, "groups constants+1 rows"]:
        """The weighted Jacobian, then the weighted residuals."""
        calls = self._calls(np.arange(len(x)), x, self.free, self.chunks)
        rows = np.concatenate([np.asarray(rows) for _, rows in calls])[: len(x) * self.chunks]
        rows = rows.reshape(len(x), self.chunks, *rows.shape[1:])
        return rows.swapaxes(1, 2).reshape(len(x), rows.shape[2], -1)

    @property
    def chunks(self) -> int:
        return -(-self.target.shape[1] // CHUNK)

    @property
    def stacked(self) -> Float[np.ndarray, "groups drivers+2 rows"]:
        """The data as `Law.residuals` takes them."""
        return np.concatenate([self.drivers, self.target[:, None], self.weight[:, None]], axis=1)

    @cached_property
    def _chunked(self) -> Float[np.ndarray, "groups*chunks drivers+2 chunk"]:
        """Long groups are cut up, so that one compilation serves data of any size."""
        data = self.stacked
        data = data.reshape(*data.shape[:2], self.chunks, -1).swapaxes(1, 2)
        return data.reshape(-1, *data.shape[2:]).copy()

    def _calls(
        self, groups: np.ndarray, x: np.ndarray, free: np.ndarray, chunks: int
    ) -> Iterator[tuple[jax.Array, jax.Array]]:
        """`linearize` on each group's chunks, in batches of one fixed size."""
        values = self.values_at(x, groups)
        rates = self.rates_at(values, groups) * free
        rows = _ROWS_PER_CALL if jax.default_backend() == "cpu" else _ROWS_PER_ACCELERATOR_CALL
        enough = max(8, 1 << len(self._chunked).bit_length())
        size = min(rows // self._chunked.shape[-1], enough)
        count, previous = len(groups) * chunks, None
        for first in range(0, count, size):
            job, chunk = np.divmod(np.minimum(np.arange(first, first + size), count - 1), chunks)
            data = self._chunked.take(groups[job] * self.chunks + chunk, axis=0)
            call = linearize(self.law.residuals, values.take(job, 0), rates.take(job, 0), data)
            if previous:  # one behind, so that the next batch is gathered while this one runs
                yield previous
            previous = call
        yield call
