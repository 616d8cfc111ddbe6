"""The length of the day, and how a day's mean light is spread over its hours."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

# Light that data give to a polar night, from twilight or interpolation, falls around noon.
SHORTEST_DAY = 2.0  # hours


def day_length(latitude: ArrayLike, day: ArrayLike, days_per_year: ArrayLike = 365) -> Array:
    """Hours from sunrise to sunset: 24 in polar day and 0 in polar night.

    `latitude` is in degrees. `day` counts from 0 at the start of the year, so noon on 1 January
    is 0.5. The sun's declination is Spencer's (1971) series, stretched to the calendar's year.
    """
    season = 2 * np.pi * (jnp.subtract(day, 0.5) / days_per_year)
    declination = jnp.full_like(season, 0.006918)
    for n, (a, b) in enumerate(
        [(-0.399912, 0.070257), (-0.006758, 0.000907), (-0.002697, 0.00148)], 1
    ):
        declination += a * jnp.cos(n * season) + b * jnp.sin(n * season)
    # In float32 the tangent of 90 degrees has the wrong sign.
    cosine = -jnp.tan(jnp.radians(jnp.clip(latitude, -89.99, 89.99))) * jnp.tan(declination)
    sets = jnp.abs(cosine) < 1
    # Replaced first, since arccos has no slope at its ends.
    hours = 24 / np.pi * jnp.arccos(jnp.where(sets, cosine, 0))
    return jnp.where(sets, hours, 12 - 12 * jnp.sign(cosine))


def diurnal_light(daily_mean: ArrayLike, day_length: ArrayLike, hour: ArrayLike) -> Array:
    """Light at a solar `hour`: half a sine wave from sunrise to sunset, with the given mean.

    This is Eq. 6 of Holder and Gnanadesikan (2021).
    """
    length = jnp.maximum(day_length, SHORTEST_DAY)
    return half_sine(12 * np.pi * jnp.divide(daily_mean, length), np.pi / length, hour)


def hourly_light(
    daily_mean: Float[ArrayLike, "*cells"], day_length: Float[ArrayLike, "*cells"]
) -> Float[Array, "24 *cells"]:
    """`diurnal_light` at the middle of each hour, scaled to average to `daily_mean` exactly."""
    peak, pace = hourly_wave(*jnp.broadcast_arrays(daily_mean, day_length))
    return jax.vmap(partial(half_sine, peak, pace))(jnp.arange(0.5, 24, dtype=peak.dtype))


def hourly_wave(daily_mean: Array, day_length: Array) -> tuple[Array, Array]:
    """The peak and pace of the `half_sine` whose 24 mid-hour values have the given mean."""
    length = jnp.maximum(day_length, SHORTEST_DAY)
    pace, lit_after_noon = np.pi / length, jnp.ceil(length / 2 - 0.5)
    return 24 * daily_mean * jnp.sin(pace / 2) / jnp.sin(lit_after_noon * pace), pace


def half_sine(peak: Array, pace: Array, hour: ArrayLike) -> Array:
    """peak * cos(pace * hours from noon) by day, and zero by night."""
    square = jnp.minimum(jnp.square(pace * jnp.subtract(hour, 12)), 2.5)
    # Over a quarter turn this series is right to 1e-12, and several times faster than jnp.cos.
    cosine: Any = 1.0
    for n in range(16, 0, -2):
        cosine = 1 - square * cosine * (1 / (n * (n - 1)))
    return peak * jnp.maximum(cosine, 0)
