"""The Kalman filter for Eqs. 2 and 3 of Woelmer et al. (2022).

The state's mean is linear in the intercept and the drivers' slopes, so the filter carries a column
for the data and one for each of those (de Jong 1991). One pass then gives the likelihood of any
coefficients, or integrates them out. Parameters may be arrays, which run along the last axes.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike
from jaxtyping import Array, Float


class Steps(NamedTuple):
    """A record on the model's time steps.

    Attributes:
        observed: The square root of chlorophyll, or NaN. The first must be known.
        drivers: Their values on the day of each step.
        elapsed: The time since the step before, in steps: 0 at first, then 1 unless a sample
            came early or late.
    """

    observed: Float[Array | np.ndarray, " steps"]
    drivers: Float[Array | np.ndarray, "steps drivers"]
    elapsed: Float[Array | np.ndarray, " steps"]


class Dynamics(NamedTuple):
    """The parameters in which the model is not linear."""

    ar: Any
    sigma_add: Any
    sigma_obs: Any


class Filtered(NamedTuple):
    """With c = (1, intercept, slopes): the state is normal(c . columns, sqrt(variance)), and
    the log-likelihood is -(log_volume + c . products . c) / 2."""

    columns: Float[Array, "columns *nodes"]
    variance: Float[Array, " *nodes"]
    products: Float[Array, "columns columns *nodes"]
    log_volume: Float[Array, " *nodes"]


def transition(ar: Array, elapsed: ArrayLike) -> tuple[Array, Array, Array]:
    """The factors on the state, the forcing and the noise's variance: (ar, 1, 1) for one step."""
    power = jnp.exp(elapsed * jnp.log(jnp.maximum(jnp.abs(ar), 1e-12)))
    kept = power * jnp.where(ar < 0, jnp.cos(jnp.pi * elapsed), 1)

    def geometric_sum(ratio: Array, last: Array) -> Array:
        near_one = jnp.abs(1 - ratio) < 1e-6
        return jnp.where(near_one, elapsed, (1 - last) / jnp.where(near_one, 1, 1 - ratio))

    return kept, geometric_sum(ar, kept), geometric_sum(ar * ar, power * power)


def begun(steps: Steps, dynamics: Dynamics) -> Filtered:
    """Before the first step, the state is normal(first observation, sigma_add)."""
    variance = dynamics.sigma_add**2
    columns = jnp.zeros((jnp.shape(steps.drivers)[1] + 2, *jnp.shape(variance)), float)
    columns = columns.at[0].set(jnp.asarray(steps.observed)[0])
    return Filtered(columns, variance, 0 * columns * columns[:, None], 0 * variance)


def stepped(dynamics: Dynamics, state: Filtered, step: Steps) -> Filtered:
    """One step of prediction, and of correction if there is an observation."""
    nodes = (..., *[None] * jnp.ndim(state.variance))
    forcing = jnp.concatenate([jnp.array([0.0, 1.0]), step.drivers])[nodes]
    kept, forced, stirred = transition(dynamics.ar, step.elapsed)
    columns = kept * state.columns + forced * forcing
    variance = kept**2 * state.variance + stirred * dynamics.sigma_add**2

    seen = jnp.isfinite(step.observed)
    data = jnp.zeros_like(forcing).at[0].set(jnp.nan_to_num(step.observed))
    errors, total = data - columns, variance + dynamics.sigma_obs**2
    return Filtered(
        *_corrected(columns, variance, data, seen, dynamics.sigma_obs),
        state.products + seen / total * errors * errors[:, None],
        state.log_volume + seen * jnp.log(2 * jnp.pi * total),
    )


def filtered(steps: Steps, dynamics: Dynamics) -> Filtered:
    """After the last step."""
    steps = Steps(*map(jnp.asarray, steps))
    start = begun(steps, dynamics)
    return jax.lax.scan(lambda state, step: (stepped(dynamics, state, step), None), start, steps)[0]


def log_likelihood(
    steps: Steps, intercept: Array, ar: Array, slopes: Array, sigma_add: Array, sigma_obs: Any
) -> Array:
    """Of the observations, with the latent states integrated out."""
    # With the coefficients known, one column will do, and the loop is small enough to be fast.
    kept, forced, stirred = transition(ar, steps.elapsed)
    push = forced * (intercept + (steps.drivers * jnp.asarray(slopes)).sum(axis=-1))
    seen, data = jnp.isfinite(steps.observed), jnp.nan_to_num(steps.observed)

    def step(state: tuple[Array, Array], row: tuple) -> tuple[tuple, tuple]:
        kept, push, noise, data, seen = row
        predicted = kept * state[0] + push, kept**2 * state[1] + noise
        return _corrected(*predicted, data, seen, sigma_obs), predicted

    start = data[0], jnp.asarray(sigma_add**2, data.dtype)
    rows = kept, push, stirred * sigma_add**2, data, seen
    mean, variance = jax.lax.scan(step, start, rows)[1]
    total = variance + sigma_obs**2
    return -jnp.sum(jnp.log(2 * jnp.pi * total) + (data - mean) ** 2 / total, where=seen) / 2


def _corrected(
    mean: Array, variance: Array, data: Array, seen: Array, sigma_obs: Array
) -> tuple[Array, Array]:
    """Written as a weighted mean, which stays exact when a long gap has made `mean` huge."""
    left = sigma_obs**2 / (seen * variance + sigma_obs**2)
    return left * mean + (1 - left) * data, left * variance


def eliminated(matrix: Array, size: int) -> tuple[Array, list[Array]]:
    """What Gaussian elimination leaves of a symmetric matrix's first `size` rows, and its pivots.

    It is unrolled, because the matrices are many and tiny, and because LAPACK's batches deadlock
    XLA's threads if they run together.
    """
    pivots = []
    while len(matrix) > size:
        pivot, edge = matrix[-1, -1], matrix[-1, :-1]
        matrix = matrix[:-1, :-1] - edge * edge[:, None] / pivot
        pivots.append(pivot)
    return matrix, pivots
