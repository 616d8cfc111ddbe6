"""The length of the day, and how a day's mean light is spread over its hours."""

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
    from_noon = jnp.subtract(hour, 12) / length
    peak = 12 * np.pi * jnp.divide(daily_mean, length)
    return jnp.where(jnp.abs(from_noon) < 0.5, peak * jnp.cos(np.pi * from_noon), 0)


def hourly_light(
    daily_mean: Float[ArrayLike, "*cells"], day_length: Float[ArrayLike, "*cells"]
) -> Float[Array, "24 *cells"]:
    """`diurnal_light` at the middle of each hour, scaled to average to `daily_mean` exactly."""
    mean, length = jnp.broadcast_arrays(daily_mean, jnp.maximum(day_length, SHORTEST_DAY))
    hours = jnp.arange(12.5, 24, dtype=length.dtype).reshape(-1, *[1] * length.ndim)
    shape = diurnal_light(1, length[None], hours)
    afternoon = shape * (mean / shape.mean(axis=0))[None]
    return jnp.concatenate([afternoon[::-1], afternoon])
