"""Whether the data pin a constant down, by the profile likelihood.

A constant is held far below and far above both its estimate and its variable's range, while
the others are fitted again. If either fits about as well as the optimum, it is not identified.
Standard errors alone miss this: a nutrient that never limits can still fit a few noisy rows.
"""

from typing import NamedTuple

import numpy as np

from jaxphyto.recovery.intervals import ROUNDING, Uncertainty, student_quantile
from jaxphyto.recovery.packing import CHUNK
from jaxphyto.recovery.search import Fit

FAR = np.log(100)
_EVIDENCE_FOR_SWITCH = 15.0  # in noise variances: the 99.99% point of chi-squared
_EVIDENCE_ONE_SIDED = 2.7  # its 90% point, and so a one-sided test at 95%
_SIDES = np.array([-1.0, 1.0])


class Probes(NamedTuple):
    """Fits with one constant held aside, for each group, constant and side (low, then high)."""

    x: np.ndarray
    cost: np.ndarray


def probe(fit: Fit, spread: Uncertainty) -> Probes:
    """Refit with each free constant held far away."""
    estimate = fit.x[..., None]
    held_at = np.where(_SIDES < 0, np.minimum(estimate, 0), np.maximum(estimate, 0)) + _SIDES * FAR
    cost = np.full(held_at.shape, np.inf)
    x = np.broadcast_to(fit.x[:, None, None], (*held_at.shape, fit.x.shape[1])).copy()
    jobs = group, constant, _ = np.nonzero(np.broadcast_to(fit.problems.free[:, None], cost.shape))
    x[jobs], cost[jobs] = profile(fit, spread, group, constant, held_at[jobs])
    return Probes(x, cost)


def profile(
    fit: Fit, spread: Uncertainty, groups: np.ndarray, constants: np.ndarray, held_at: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The best `x` and its cost, with one constant of each of `groups` held at a given `x`."""
    problems, inverse = fit.problems, spread.inverse_curvature
    free = problems.free * (1 - np.eye(len(problems.free))[constants])
    # Start along the valley: where the others would have to go to make up for the move.
    valley = inverse[groups, constants] / inverse[groups, constants, constants][:, None]
    held_at = np.where(problems.law.spreads[constants], np.clip(held_at, 0, 1), held_at)
    move = held_at - fit.x[groups, constants]
    starts = fit.x[groups] + np.clip(valley, -1, 1) * problems.free * move[:, None]
    tolerance = 1e-3 / fit.pack.sizes[groups]  # a thousandth of one row's share
    x, cost, _ = problems.solve(groups, starts, free, tolerance, fit.cost[groups])
    if problems.free.sum() > 2:
        # Another driver may take over, but has no gradient while its constant is out of range.
        starts = np.where((free > 0) & ~problems.law.signed & ~problems.law.spreads, 0, starts)
        on_sample = np.square(fit.linearized[:, -1, :CHUNK]).sum(axis=1)[groups]
        afresh = problems.solve(groups, starts, free, tolerance, on_sample, sampled=True)
        near = np.flatnonzero((afresh.cost < 1.2 * on_sample + ROUNDING) | (problems.chunks == 1))
        other = problems.solve(
            groups[near], afresh.x[near], free[near], tolerance[near], fit.cost[groups[near]]
        )
        lower = other.cost < cost[near]
        x[near[lower]], cost[near[lower]] = other.x[lower], other.cost[lower]
    return x, cost


def tolerated_cost(fit: Fit, spread: Uncertainty) -> np.ndarray:
    """For each group, constant and side, the highest cost that fits as well as the optimum."""
    size, rows = len(fit.problems.free), fit.pack.sizes[:, None]
    evidence, noise = spread.quantile[:, :size] ** 2, spread.noise[:, :size]
    if fit.problems.law.switches:  # a constant that acts on a few rows hides how noisy they are
        evidence = np.maximum(evidence, _EVIDENCE_FOR_SWITCH)
        noise = np.maximum(noise, np.median(noise, axis=1, keepdims=True))
    margin = np.stack([evidence * noise] * 2, axis=-1)
    if fit.pack.blocks is None and not fit.problems.law.switches:
        # The low side rests on the few rows of least supply. Their own scatter is too unsure a
        # yardstick to be used in full, so the F-test decides unless that scatter is much larger.
        f_test = student_quantile(rows - fit.problems.free.sum()) ** 2 * spread.plain_noise
        margin[..., 0] = np.maximum(f_test, _EVIDENCE_ONE_SIDED * noise)
    return fit.cost[:, None, None] + np.maximum(margin, (16 * ROUNDING / rows)[..., None])


def closed_ends(fit: Fit, spread: Uncertainty, probes: Probes, tolerated: np.ndarray) -> np.ndarray:
    """For a constant that is open on one side, the `x` of the last tolerated fit on the other.

    The shape is that of `probes.x`. Other entries are NaN.
    """
    is_open = probes.cost <= tolerated
    ends = np.full(probes.x.shape, np.nan)
    jobs = group, constant, _ = np.nonzero(~is_open & is_open[..., ::-1])
    if len(group):
        rows, last = np.arange(len(group)), fit.x[group]
        inside, outside = last[rows, constant], probes.x[jobs][rows, constant]
        precision = np.where(fit.problems.law.spreads[constant], 0.002, 0.02)
        while (np.abs(outside - inside) > precision).any():
            middle = (inside + outside) / 2
            x, cost = profile(fit, spread, group, constant, middle)
            fits = cost <= tolerated[jobs]
            inside, outside = np.where(fits, middle, inside), np.where(fits, outside, middle)
            last[fits] = x[fits]
        last[rows, constant] = outside
        ends[jobs] = last
    return ends
