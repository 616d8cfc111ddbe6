"""Levenberg-Marquardt for many problems of a few parameters, all at once.

JAX differentiates the residuals and reduces them to a small matrix. The search over those
matrices runs in NumPy, so that finished problems drop out and only the residuals are compiled.
Compiling a whole solver, such as Optimistix's, takes longer than ten thousand fits do.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from jaxphyto.fitting.compiling import quick_jit

_MAX_STEP = 3.0  # in the logarithm of a constant, a factor of 20
_MIN_STEP = 1e-12
_TINY = 1e-150

Residuals = Callable[[Array, Array], Array]


class Solution(NamedTuple):
    """Where each search ended, the sum of squares there, and whether it had converged."""

    x: Float[np.ndarray, "problems parameters"]
    cost: Float[np.ndarray, " problems"]
    converged: Bool[np.ndarray, " problems"]


@partial(quick_jit, static_argnums=0)
def linearize(
    residuals: Residuals,
    values: Float[Array, "problems parameters"],
    rates: Float[Array, "problems parameters"],
    data: Float[Array, "problems columns rows"],
) -> tuple[
    Float[Array, "problems parameters+1 parameters+1"], Float[Array, "problems parameters+1 rows"]
]:
    """The moments [[J'J, J'r], [r'J, r'r]] of `r = residuals(values, data)`, and [J, r] itself.

    J is the derivative by searched parameters that move `values` at `rates`: the value itself
    for a search in logarithms, and zero for a value that is held.
    """

    def one(values: Array, rates: Array, data: Array) -> tuple[Array, Array]:
        along = partial(jax.jvp, lambda values: residuals(values, data), (values,))
        directions = np.eye(len(values), dtype=values.dtype) * rates[None]
        errors, slopes = jax.vmap(along, out_axes=(None, 0))((directions,))
        rows = jnp.concatenate([slopes, errors[None]])
        return jnp.sum(rows[:, None] * rows[None], axis=-1), rows

    return jax.vmap(one)(values, rates, data)


def least_squares(
    moments_at: Callable[[np.ndarray, np.ndarray], np.ndarray],
    starts: Float[np.ndarray, "problems parameters"],
    tolerance: float | np.ndarray = 1e-13,
    baseline: float | np.ndarray = np.inf,
    bounds: Float[np.ndarray, "2 parameters"] | None = None,
    max_steps: int = 300,
) -> Solution:
    """Minimise each problem's sum of squares. Nothing is raised: read `converged`.

    Args:
        moments_at: Given some problems' numbers and parameters, their moments from `linearize`.
        starts: Parameters of order one, as logarithms are.
        tolerance: A search ends when its next step promises less than this share of the cost.
        baseline: It also ends when that is under a thousandth of the cost's excess over this.
        bounds: The least and the greatest value of each parameter.
    """
    count, size = starts.shape
    solution = Solution(starts.copy(), np.full(count, np.inf), np.zeros(count, bool))
    tolerance, baseline = np.broadcast_to(tolerance, count), np.broadcast_to(baseline, count)
    earlier = np.full(count, np.inf)
    # Problems run along the last axis, which keeps NumPy's loops long.
    active, x, step, radius = np.arange(count), starts.T, np.zeros((size, count)), np.ones(count)
    moments = np.zeros((size + 1, size + 1, count))
    moments[-1, -1] = np.inf
    for steps_left in reversed(range(max_steps)):
        trial = x + step if bounds is None else np.clip(x + step, *bounds[..., None])
        found = np.moveaxis(moments_at(active, trial.T), 0, -1).copy()
        better = (found[-1, -1] < moments[-1, -1]) & np.isfinite(found).all(axis=(0, 1))
        x, moments = np.where(better, trial, x), np.where(better, found, moments)
        radius = np.where(better, np.minimum(3 * radius, _MAX_STEP), _length(step) / 4)
        step = _damped_step(moments if bounds is None else _unblocked(moments, x, bounds), radius)

        cost, promise = moments[-1, -1], -np.sum(moments[:-1, -1] * step, axis=0)
        with np.errstate(invalid="ignore"):  # costs are infinite where residuals are not finite
            enough = np.fmax(tolerance[active] * cost, 1e-3 * (cost - baseline[active]))
        settled = (promise <= enough) | (_length(step) < _MIN_STEP)
        if (max_steps - steps_left) % 10 == 0:  # on a kink the promise stays, but is never kept
            settled |= cost + np.maximum(enough, 1e-7 * cost) >= earlier[active]
            earlier[active] = cost
        if (done := settled | (steps_left == 0)).any():
            ended = active[done]
            solution.x[ended], solution.cost[ended] = x[:, done].T, cost[done]
            solution.converged[ended] = (settled & np.isfinite(cost))[done]
            going = np.flatnonzero(~done)
            if not len(going):
                break
            state: tuple[Any, ...] = (active, x, step, radius, moments)
            active, x, step, radius, moments = (each.take(going, axis=-1) for each in state)
    return solution


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ip,ip->p", vectors, vectors))


def _unblocked(moments: np.ndarray, x: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """The moments without the parameters that press against a bound."""
    blocked = np.where(moments[:-1, -1] > 0, x <= bounds[0, :, None], x >= bounds[1, :, None])
    kept = np.vstack([~blocked, np.ones(x.shape[1], bool)])
    return moments * kept * kept[:, None]


def _damped_step(moments: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """By Gauss-Jordan elimination, which for tiny systems beats a LAPACK call for each."""
    system = moments[:-1].copy()
    # Damping by |gradient| / radius bounds the step by the radius, and fades at the optimum.
    damping = _length(system[:, -1]) / (radius + _TINY) + _TINY
    for i in range(len(system)):
        system[i, i] = system[i, i] * (1 + 1e-14) + damping
    for i in range(len(system)):
        pivot_row = system[i, i + 1 :] / system[i, i]
        system[:, i + 1 :] -= system[:, i, None] * pivot_row
        system[i, i + 1 :] = pivot_row
    return -system[:, -1]
