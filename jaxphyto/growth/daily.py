"""Light limitation averaged over days, without stepping through them."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike

from jaxphyto.growth.sunlight import SHORTEST_DAY


def gauss_nodes(count: int) -> np.ndarray:
    """Points from 0 to 1 and their weights, for the mean of a smooth function."""
    points, weights = np.polynomial.legendre.leggauss(count)
    return np.stack([points + 1, weights]) / 2


def mean_light_limitation(
    daily_mean: ArrayLike,
    light_scale: ArrayLike,
    day_length: ArrayLike,
    cloud_spread: ArrayLike = 0.0,
) -> Array:
    """The mean of 1 - exp(-I / K) under `diurnal_light`, over days of varying cloud.

    `cloud_spread` is the coefficient of variation of daily light. Days are taken to be gamma
    distributed, whose mean of the exponential has a closed form.
    """
    length = jnp.maximum(day_length, SHORTEST_DAY)
    peak = 12 * np.pi * jnp.divide(daily_mean, light_scale) / length
    return length / 24 * _in_daylight(*jnp.broadcast_arrays(peak, jnp.square(cloud_spread)))


@jax.custom_jvp
def _in_daylight(peak: Array, variance: Array) -> Array:
    # From sunrise to noon, in squared steps: bright days saturate soon after dawn.
    points, weights = gauss_nodes(8)
    nodes = np.column_stack([np.sin(np.pi / 2 * points**2), 2 * points * weights]).tolist()
    terms = (
        w * jnp.expm1(-height * peak * _dimmed(height * peak * variance)) for height, w in nodes
    )
    return -sum(terms, jnp.zeros_like(peak))


def _dimmed(z: Array) -> Array:
    """log(1 + z) / z. Near zero a series keeps its slope exact, in float32 too."""
    small = z < 0.01
    near, far = jnp.where(small, z, 0), jnp.where(small, 1, z)
    series = 1 - near * (1 / 2 - near * (1 / 3 - near * (1 / 4 - near * (1 / 5 - near / 6))))
    return jnp.where(small, series, jnp.log1p(far) / far)


@_in_daylight.defjvp
def _slopes(values: tuple[Array, Array], nudges: tuple[Array, Array]) -> tuple[Array, Array]:
    """Two slopes serve every constant, which is three times faster than the sum for each."""
    mean, pull_back = jax.vjp(_in_daylight.fun, *values)
    by_peak, by_variance = pull_back(jnp.ones_like(mean))
    return mean, by_peak * nudges[0] + by_variance * nudges[1]
