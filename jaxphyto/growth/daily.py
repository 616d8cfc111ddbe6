"""Light limitation averaged over days, without stepping through them."""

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
    variance = jnp.square(cloud_spread) + 1e-10  # at zero the formula is 0 / 0
    # From sunrise to noon, in squared steps: bright days saturate soon after dawn.
    points, weights = gauss_nodes(8)
    heights, weights = jnp.asarray(
        [np.sin(np.pi / 2 * points**2), 2 * points * weights], peak.dtype
    )
    exposure = jnp.log1p(jnp.tensordot(heights, peak * variance, 0)) / variance
    return -length / 24 * jnp.tensordot(weights, jnp.expm1(-exposure), 1, precision="highest")
