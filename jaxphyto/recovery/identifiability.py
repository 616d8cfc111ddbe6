"""Whether the data pin a constant down, by the profile likelihood.

A constant is held far below and far above both its estimate and its variable's range, while
the others are fitted again. If either fits about as well as the optimum, it is not identified.
Standard errors alone miss this: a nutrient that never limits can still fit a few noisy rows.
"""

from typing import NamedTuple

import numpy as np

from jaxphyto.recovery.intervals import Uncertainty, student_quantile
from jaxphyto.recovery.search import Fit

_FAR = np.log(100)
_EVIDENCE_FOR_SWITCH = 15.0  # in noise variances: the 99.99% point of chi-squared
_ROUNDING = 1e-12  # noise variance, over the mean square target, that float32 files carry
_SIDES = np.array([-1.0, 1.0])


class Probes(NamedTuple):
    """The far fits, for each group, constant and side (low, then high)."""

    x: np.ndarray
    cost: np.ndarray


def probe(fit: Fit, covariance: np.ndarray) -> Probes:
    """Refit with each free constant held far away."""
    estimate = fit.x[..., None]
    beyond = np.where(_SIDES < 0, np.minimum(estimate, 0), np.maximum(estimate, 0))
    held_at = beyond + _SIDES * _FAR
    cost = np.full(held_at.shape, np.inf)
    x = np.broadcast_to(fit.x[:, None, None], (*held_at.shape, fit.x.shape[1])).copy()
    jobs = group, constant, _ = np.nonzero(np.broadcast_to(fit.problems.free[:, None], cost.shape))
    x[jobs], cost[jobs] = profile(fit, covariance, group, constant, held_at[jobs])
    return Probes(x, cost)


def profile(
    fit: Fit, covariance: np.ndarray, groups: np.ndarray, constants: np.ndarray, held_at: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The best `x` and its cost, with one constant of each of `groups` held at a given `x`."""
    held = np.eye(len(fit.problems.free))[constants]
    # Start along the valley: where the others would have to go to make up for the move.
    valley = covariance[groups, constants] / covariance[groups, constants, constants][:, None]
    move = held_at - fit.x[groups, constants]
    starts = fit.x[groups] + np.clip(valley, -1, 1) * fit.problems.free * move[:, None]
    tolerance = 1e-3 / fit.problems.pack.sizes[groups]  # a thousandth of one row's share
    found = fit.problems.solve(groups, starts, fit.problems.free * (1 - held), tolerance)
    return found.x, found.cost


def tolerated_cost(fit: Fit, spread: Uncertainty) -> np.ndarray:
    """For each group and constant, the highest cost that fits as well as the optimum."""
    size = len(fit.problems.free)
    rows = fit.problems.pack.sizes[:, None]
    if (
        fit.problems.pack.blocks is None and not fit.problems.law.switches
    ):  # the classical F-test at 95%
        spare = rows - fit.problems.free.sum()
        evidence, noise = student_quantile(spare) ** 2, fit.cost[:, None] / spare
    else:
        evidence, noise = spread.quantile[:, :size] ** 2, spread.noise[:, :size]
    if fit.problems.law.switches:  # a constant that acts on a few rows hides how noisy they are
        evidence = np.maximum(evidence, _EVIDENCE_FOR_SWITCH)
        noise = np.maximum(noise, np.median(noise, axis=1, keepdims=True))
    margin = evidence * np.maximum(noise, _ROUNDING / rows)
    return np.broadcast_to(fit.cost[:, None] + margin, fit.x.shape)


def one_sided_limits(
    fit: Fit, covariance: np.ndarray, probes: Probes, tolerated: np.ndarray
) -> np.ndarray:
    """For constants that are open on one side, the `x` at which the other side closes.

    The result has the shape (groups, constants, sides), and is infinite elsewhere.
    """
    is_open = probes.cost <= tolerated[..., None]
    limits = np.broadcast_to(_SIDES * np.inf, is_open.shape).copy()
    group, constant, side = np.nonzero(~is_open & is_open[..., ::-1])
    if len(group):
        inside, outside = fit.x[group, constant], probes.x[group, constant, side, constant]
        for _ in range(12):
            middle = (inside + outside) / 2
            fits = (
                profile(fit, covariance, group, constant, middle)[1] <= tolerated[group, constant]
            )
            inside, outside = np.where(fits, middle, inside), np.where(fits, outside, middle)
        limits[group, constant, side] = outside
    return limits
