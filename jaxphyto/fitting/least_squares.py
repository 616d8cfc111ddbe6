"""Levenberg-Marquardt for a few parameters, made to be vmapped over many small problems.

Optimistix solves the same problems, but tracing and compiling it takes longer than this takes
to finish ten thousand of them. Here each iteration is one evaluation, and nothing calls LAPACK.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float

_MAX_STEP = 3.0  # in the logarithm of a constant, a factor of 20


class Solution(NamedTuple):
    """Where the search ended, the sum of squares there, and whether it had converged."""

    x: Float[Array, " parameters"]
    cost: Float[Array, ""]
    converged: Bool[Array, ""]


class _Search(NamedTuple):
    x: Array
    moments: Array  # of the Jacobian's columns and the residuals: [[J'J, J'r], [r'J, r'r]]
    step: Array
    radius: Array
    steps: Array
    converged: Array


def linearize(
    residuals: Callable[[Array], Array], x: Float[Array, " parameters"], free: ArrayLike
) -> Float[Array, "parameters+1 rows"]:
    """The residuals' derivative by each free parameter (zero if it is held), then themselves."""
    directions = np.eye(len(x), dtype=x.dtype) * jnp.asarray(free)[None]
    value, slopes = jax.vmap(lambda t: jax.jvp(residuals, (x,), (t,)), out_axes=(None, 0))(
        directions
    )
    return jnp.concatenate([slopes, value[None]])


def least_squares(
    residuals: Callable[[Array], Array],
    start: Float[Array, " parameters"],
    free: ArrayLike,
    tolerance: ArrayLike = 1e-12,
    max_steps: int = 300,
) -> Solution:
    """Minimise the sum of squared residuals over the parameters where `free` is 1.

    Parameters should be of order one, as logarithms are. The search stops when a step promises
    less than the share `tolerance` of the cost. Nothing is raised: read `converged`.
    """
    size, dtype = len(start), start.dtype
    precision = float(np.finfo(dtype).eps)
    tiny = float(np.finfo(dtype).tiny) ** 0.5

    def iterate(search: _Search) -> _Search:
        trial = search.x + search.step
        rows = linearize(residuals, trial, free)
        found = jnp.matmul(rows, rows.T, precision="highest")
        # The sum is NaN if the value or any derivative is, and then the step is refused.
        better = found[-1, -1] + 0 * found.sum() < search.moments[-1, -1]
        moments = jnp.where(better, found, search.moments)
        radius = jnp.where(
            better, jnp.minimum(3 * search.radius, _MAX_STEP), jnp.linalg.norm(search.step) / 4
        )
        # Damping by |gradient| / radius bounds the step by the radius, and fades at the optimum.
        gradient = moments[:-1, -1]
        damping = jnp.linalg.norm(gradient) / (radius + tiny) + tiny
        stiffened = moments[:-1] * (1 + 16 * precision * np.eye(size, size + 1, dtype=dtype))
        step = -_eliminate(stiffened + damping * np.eye(size, size + 1, dtype=dtype))
        converged = (-jnp.sum(gradient * step) <= tolerance * moments[-1, -1]) | (
            jnp.linalg.norm(step) < 1000 * precision
        )
        x = jnp.where(better, trial, search.x)
        return _Search(x, moments, step, radius, search.steps + 1, converged)

    unknown = np.zeros((size + 1, size + 1), dtype)
    unknown[-1, -1] = np.inf
    first = (start, unknown, np.zeros(size, dtype), np.ones((), dtype), np.int32(0), np.False_)
    end = jax.lax.while_loop(
        lambda search: ~search.converged & (search.steps < max_steps),
        iterate,
        _Search(*map(jnp.asarray, first)),
    )
    cost = end.moments[-1, -1]
    return Solution(end.x, cost, end.converged & jnp.isfinite(cost))


def _eliminate(system: Float[Array, "n n+1"]) -> Float[Array, " n"]:
    """Solve a positive definite system, given with its right side, by unrolled Gauss-Jordan."""
    for i, unit in enumerate(np.eye(len(system), dtype=system.dtype)):
        pivot_row = system[i : i + 1] / system[i, i]
        system = jnp.where(unit[:, None] > 0, pivot_row, system - system[:, i : i + 1] * pivot_row)
    return system[:, -1]
