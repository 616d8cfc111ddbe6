"""Which of two laws fits better, beyond what noise would explain."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from jaxphyto.recovery.intervals import ROUNDING, student_quantile
from jaxphyto.recovery.search import Fit

_FOLDS = 4


class Contest(NamedTuple):
    """1 where the second law is clearly better, -1 where the first is, and else 0.

    Attributes:
        overall: For all groups together.
        each: For each group, pack after pack.
        leaning: The sign of the difference, however small.
        rmse: Each law's error over all rows, in the target's units.
    """

    overall: int
    each: np.ndarray
    leaning: int
    rmse: list[float]


def compare_fits(
    firsts: Sequence[Fit],
    seconds: Sequence[Fit],
    errors_of: Callable[[Fit], np.ndarray] = attrgetter("errors"),
) -> Contest:
    """A paired t-test on the squared errors of regions, or of rows where there are none."""
    gains, each, squares, totals = [], [], np.zeros(2), np.zeros(3)
    for first, second in zip(firsts, seconds, strict=True):
        pack, errors = first.pack, np.square([errors_of(first), errors_of(second)])
        costs = errors * first.problems.weight * second.problems.weight
        gain = pack.block_sums((costs[0] - costs[1])[:, None])[:, 0]
        real = pack.block_sums(pack.real[:, None] * 1.0)[:, 0] > 0
        cost = costs.sum(axis=-1).min(axis=0)
        noise = cost / pack.sizes + ROUNDING
        gains.append(gain[real])
        each.append(_clear_sign(gain, real, cost, noise))
        squares += errors.sum(axis=(1, 2))
        totals += cost.sum(), noise.sum(), pack.sizes.sum()
    pooled, (cost, noise, rows) = np.concatenate(gains), totals
    overall = int(_clear_sign(pooled, np.ones(len(pooled), bool), cost, noise))
    return Contest(
        overall, np.concatenate(each), int(np.sign(pooled.sum())), np.sqrt(squares / rows).tolist()
    )


def held_out_errors(fit: Fit) -> np.ndarray:
    """Like `fit.errors`, but each from a fit without that row's quarter of the regions or rows."""
    pack, groups = fit.pack, np.arange(len(fit.x))
    folds = (np.arange(pack.rows.shape[1]) if pack.blocks is None else pack.blocks) % _FOLDS
    errors = np.zeros(pack.rows.shape)
    for fold in range(_FOLDS):
        others = replace(fit.problems, weight=fit.problems.weight * (folds != fold))
        refitted = others.solve(groups, fit.x, others.free, tolerance=0.1 / pack.sizes)
        errors = np.where(folds == fold, replace(fit, x=refitted.x).errors, errors)
    return errors


def _clear_sign(gain: np.ndarray, real: np.ndarray, cost: Any, noise: Any) -> np.ndarray:
    """`cost` is the better law's, and `noise` its variance, summed over the groups."""
    count, total = real.sum(axis=-1), gain.sum(axis=-1)
    scatter = np.sqrt(count * np.var(gain, axis=-1, where=real, ddof=1))
    # A gain in one region alone fails the t-test, but is real if it dwarfs all that is left.
    needed = np.minimum(student_quantile(count - 1) * scatter, cost * np.maximum(1, 16 / count))
    # Either law gains a little in each group by fitting noise, and such gains add up.
    return np.where(np.abs(total) > np.maximum(needed, 2 * noise), np.sign(total), 0).astype(int)
