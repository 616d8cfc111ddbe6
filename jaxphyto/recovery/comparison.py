"""Which of two laws fits better, beyond what noise would explain."""

from collections.abc import Sequence

import numpy as np

from jaxphyto.recovery.intervals import student_quantile
from jaxphyto.recovery.search import Fit

_ROUNDING = 1e-12  # of the target's sum of squares


def advantages(first: Fit, second: Fit) -> tuple[np.ndarray, np.ndarray]:
    """How much lower `second`'s cost is in each group's independent units, and which are real."""
    weight = np.sqrt(first.problems.weight * second.problems.weight)
    gain = (first.errors**2 - second.errors**2) * weight**2
    real = first.problems.pack.block_sums(first.problems.pack.real[:, None] * 1.0)[:, 0] > 0
    return first.problems.pack.block_sums(gain[:, None])[:, 0], real


def better(gain: np.ndarray, real: np.ndarray) -> np.ndarray:
    """1 where the second law is better at the 95% level, -1 where the first is, and else 0.

    A paired t-test along the last axis.
    """
    count = real.sum(axis=-1)
    total = gain.sum(axis=-1)
    scatter = np.sqrt(count * np.var(gain, axis=-1, where=real, ddof=1))
    # With exact data one law's error is all rounding, however few blocks show the other's.
    clear = np.abs(total) > np.maximum(student_quantile(count - 1) * scatter, _ROUNDING)
    return np.where(clear, np.sign(total), 0).astype(int)


def better_overall(pairs: Sequence[tuple[Fit, Fit]]) -> int:
    """`better` for all groups together."""
    gains = np.concatenate([gain[real] for gain, real in (advantages(*pair) for pair in pairs)])
    return int(better(gains, np.ones(len(gains), bool)))
