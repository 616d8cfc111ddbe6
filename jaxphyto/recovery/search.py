"""Find each group's best constants, from several starts and without a guess."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from jaxphyto.recovery import kernels
from jaxphyto.recovery.kernels import Problem
from jaxphyto.recovery.law import Law
from jaxphyto.recovery.packing import Pack

_EXACT = 1e-13  # of the cost: leaves constants within a millionth of their standard error
_RELATIVE_FLOOR = 0.05  # of the mean target: relative errors have no meaning near zero


@dataclass(frozen=True)
class Fit:
    """A law fitted to each group of a pack. `x` is as in `kernels`."""

    law: Law
    pack: Pack
    problems: Problem
    free: np.ndarray
    x: np.ndarray
    cost: np.ndarray
    converged: np.ndarray

    @property
    def values(self) -> np.ndarray:
        return kernels.values_at(self.law, self.x, self.problems.reference)

    @cached_property
    def linearized(self) -> np.ndarray:
        """Weighted Jacobian and residuals, of shape (groups, constants + 1, rows)."""
        kernel, free = partial(kernels.slopes, self.law), np.broadcast_to(self.free, self.x.shape)
        return self.pack.run(kernel, self.problems, np.arange(len(self.x)), self.x, free)

    @property
    def errors(self) -> np.ndarray:
        """Fitted minus observed in the target's units, and zero in the padding."""
        return self.linearized[:, -1] / np.where(self.pack.real, self.problems.weight, 1)

    def solve(
        self, owners: np.ndarray, starts: np.ndarray, free: np.ndarray, tolerance: float
    ) -> Any:
        """Minimise the groups `owners` again, each from its start."""
        settings = np.broadcast_to(free, starts.shape), np.full(len(owners), tolerance)
        return self.pack.run(
            partial(kernels.solve, self.law), self.problems, owners, starts, *settings
        )

    def restarted(self, starts: np.ndarray) -> Self:
        """The best fit from `starts`, of shape (starts, groups, constants)."""
        count, groups, size = starts.shape
        owners = np.tile(np.arange(groups), count)
        found = self.solve(owners, starts.reshape(-1, size), self.free, _EXACT)
        best = found.cost.reshape(count, groups).argmin(axis=0) * groups + np.arange(groups)
        return replace(
            self, x=found.x[best], cost=found.cost[best], converged=found.converged[best]
        )


def search(
    law: Law,
    pack: Pack,
    columns: Mapping[str, np.ndarray],
    target: str,
    fixed: Mapping[str, float],
    relative: bool,
    rng: np.random.Generator,
) -> Fit:
    """Fit `law` to every group of `pack`."""
    packed = {name: columns[name][pack.rows] for name in (target, *law.drivers)}
    observed = packed[target]
    reference, centre, reach = _ranges(law, packed, pack.real, fixed)
    drivers = np.stack([packed[name] for name in law.drivers], axis=1)
    problems = Problem(drivers, observed, _normalised(pack.real * 1.0, observed), reference)
    free = np.array([name not in fixed for name in law.constants], float)
    unsolved = np.full(len(observed), np.inf), np.zeros(len(observed), bool)
    fit = Fit(law, pack, problems, free, np.zeros_like(reference), *unsolved)

    # The first start puts every constant at its variable's median, so each nutrient limits
    # somewhere. The others form a Latin hypercube.
    count = max(2, 3 * int(free.sum()) - 4)
    slots = np.linspace(-1, 1, count)
    others = rng.permuted(np.tile(slots[:, None], len(free)), axis=0)
    starts = centre + reach * np.vstack([np.zeros(len(free)), others])
    starts = np.broadcast_to(starts[:, None], (count + 1, *reference.shape))
    fit = fit.restarted(starts)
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
        if name in fixed:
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
        fit = replace(fit, problems=fit.problems._replace(weight=weight)).restarted(fit.x[None])
        change = np.where(real, observed + fit.errors - fitted, 0)
        settled = np.linalg.norm(change * weight, axis=1) < 1e-6
        if settled.all():
            break
        fitted = fitted + (change if turn < 5 else change / 2)  # halving stops a poor fit's swings
    return replace(fit, converged=fit.converged & settled)
