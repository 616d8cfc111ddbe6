"""Find each group's best constants, from several starts and without a guess."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from jaxphyto.core.errors import InputError
from jaxphyto.recovery.intervals import ROUNDING, Uncertainty, uncertainty
from jaxphyto.recovery.law import Law
from jaxphyto.recovery.packing import CHUNK, Pack
from jaxphyto.recovery.problems import Problems

_EXACT = 1e-13  # of the cost: leaves constants far within their standard errors
_ROUGH = 1e-4  # enough to tell the starts' valleys apart
_RELATIVE_FLOOR = 0.05  # of the mean target: relative errors have no meaning near zero


@dataclass(frozen=True)
class Fit:
    """The optimum of each of some problems."""

    problems: Problems
    x: np.ndarray
    cost: np.ndarray
    converged: np.ndarray

    @property
    def pack(self) -> Pack:
        return self.problems.pack

    @property
    def values(self) -> np.ndarray:
        return self.problems.values_at(self.x)

    @cached_property
    def linearized(self) -> np.ndarray:
        return self.problems.linearized(self.x)

    def uncertainty(self, further: np.ndarray | None = None) -> Uncertainty:
        """Of each constant, then of any `further` contrasts (groups, contrasts, constants)."""
        groups, size = self.x.shape
        own = np.broadcast_to(np.eye(size), (groups, size, size))
        contrasts = own if further is None else np.hstack([own, further])
        return uncertainty(self.pack, np.nan_to_num(self.linearized), contrasts)

    @property
    def errors(self) -> np.ndarray:
        """Fitted minus observed in the target's units, and zero in the padding."""
        return self.linearized[:, -1] / np.where(self.pack.real, self.problems.weight, 1)


def best_of(problems: Problems, starts: np.ndarray) -> Fit:
    """The best fit from `starts`, of shape (starts, groups, constants)."""
    count, groups, size = starts.shape
    everyone, x = np.arange(groups), starts[0]
    if count > 1:
        # Roughly and on a sample first.
        rough = problems.solve(
            np.tile(everyone, count), starts.reshape(-1, size), problems.free, _ROUGH, sampled=True
        )
        ends, costs = rough.x.reshape(starts.shape), rough.cost.reshape(count, groups)
        x, least = ends[costs.argmin(axis=0), everyone], costs.min(axis=0)
        # Then the two most distant valleys that could still be the lowest challenge the best.
        close = costs <= least * (1.2 if problems.chunks > 1 else 1.01) + ROUNDING
        distance = close * np.abs(ends - x).max(axis=-1)
        challenged = np.flatnonzero(distance.max(axis=0) > 0.1)
        rivals = ends[np.argsort(distance[:, challenged], axis=0)[-2:], challenged]
        entrants, owners = np.concatenate([x[challenged], *rivals]), np.tile(challenged, 3)
        found = problems.solve(owners, entrants, problems.free, _ROUGH / 100)
        winner = found.cost.reshape(3, -1).argmin(axis=0)
        x[challenged] = found.x.reshape(3, -1, size)[winner, np.arange(len(challenged))]
    return Fit(problems, *problems.solve(everyone, x, problems.free, _EXACT))


def search(
    law: Law,
    pack: Pack,
    packed: Mapping[str, np.ndarray],
    target: str,
    fixed: Mapping[str, float],
    relative: bool,
    seed: int,
) -> Fit:
    """Fit `law` to every group of `pack`, whose columns are `packed`."""
    observed = packed[target]
    reference, centre, reach = _ranges(law, packed, pack.real, fixed)
    drivers = np.stack([packed[name] for name in law.drivers], axis=1)
    free = np.array([name not in fixed for name in law.constants], float)
    weight = _normalised(pack.real * 1.0, observed)
    problems = Problems(law, pack, drivers, observed, weight, reference, free)

    # The first start puts every constant at its variable's median, so each nutrient limits
    # somewhere. The others form a Latin hypercube.
    count = max(2, 3 * int(free.sum()) - 4)
    if (
        len(law.drivers) > 1 and pack.rows.size <= CHUNK
    ):  # few rows leave more valleys, and more time
        count *= 5
    slots = np.linspace(-1, 1, count)
    others = np.random.default_rng(seed).permuted(np.tile(slots[:, None], len(free)), axis=0)
    starts = centre + reach * np.vstack([np.zeros(len(free)), others])
    starts = np.broadcast_to(starts[:, None], (count + 1, *reference.shape))
    fit = best_of(problems, starts)
    if not np.isfinite(fit.cost).all():
        raise InputError(
            "The law or its gradient is NaN or infinite on these data from every start. "
            "Look for a division by zero, or a power or logarithm of zero."
        )
    return _with_relative_errors(fit) if relative else fit


def _ranges(
    law: Law, packed: Mapping[str, np.ndarray], real: np.ndarray, fixed: Mapping[str, float]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each constant's reference value in each group, and the centre and reach of starts in `x`."""
    medians = {name: _typical(values, real) for name, values in packed.items()}
    ranges = []
    for name, constant in law.declared.items():
        low, high = constant.between
        unit = medians[constant.like] if constant.like else np.ones(len(real))
        if constant.spread:
            low, high = np.square([fixed[name]] * 2 if name in fixed else constant.between)
            ranges.append((unit, (low + high) / 2, (high - low) / 2))
        elif name in fixed:
            ranges.append((np.full(len(real), fixed[name]), float(constant.signed), 0.0))
        elif constant.signed:
            ranges.append((unit * (high - low), (low + high) / (2 * (high - low)), 0.5))
        else:
            ranges.append((unit * np.sqrt(low * high), 0.0, np.log(high / low) / 2))
    reference, centre, reach = zip(*ranges, strict=True)
    return np.column_stack(reference), np.array(centre), np.array(reach)


def _typical(values: np.ndarray, real: np.ndarray) -> np.ndarray:
    """Each group's median magnitude, leaving out zeros."""
    counted = real & (values != 0)
    sizes = np.sort(np.where(counted, np.abs(values), np.inf), axis=1)
    median = sizes[np.arange(len(sizes)), counted.sum(axis=1) // 2]
    return np.where(np.isfinite(median), median, 1.0)


def _normalised(weight: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Weights that give the weighted target a sum of squares of one."""
    return weight / np.linalg.norm(weight * observed, axis=1, keepdims=True)


def _with_relative_errors(fit: Fit) -> Fit:
    """Weigh rows by one over the fitted value until that settles.

    Dividing by the observed value instead would favour rows that noise has made small.
    """
    observed, real = fit.problems.target, fit.pack.real
    floor = _RELATIVE_FLOOR * np.mean(np.abs(observed), axis=1, where=real, keepdims=True)
    fitted = observed + fit.errors
    for turn in range(60):
        weight = _normalised(real / np.maximum(np.abs(fitted), floor), observed)
        fit = best_of(replace(fit.problems, weight=weight), fit.x[None])
        change = np.where(real, observed + fit.errors - fitted, 0)
        settled = np.linalg.norm(change * weight, axis=1) < 1e-6
        if settled.all():
            break
        fitted = fitted + (change if turn < 5 else change / 2)  # halving stops a poor fit's swings
    return replace(fit, converged=fit.converged & settled)
