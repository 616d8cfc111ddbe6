"""From daily drivers to hourly ones, and from hourly results to means."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from jaxphyto.growth.sunlight import hourly_light


class Conditions(NamedTuple):
    """Phosphate and iron in mol/kg, temperature in degC and visible light in W/m2."""

    phosphate: Any
    iron: Any
    temperature: Any
    light: Any


def hours_of(
    days: Conditions, day_length: Float[Array, "days *cells"], day: ArrayLike
) -> Conditions:
    """One day's 24 hours, from daily means of shape (days, *cells).

    Light follows the sun. The others are interpolated between noons.
    """
    last = len(day_length) - 1

    def interpolated(daily: Array) -> Array:
        before, today, after = (daily[jnp.clip(day + shift, 0, last)][None] for shift in (-1, 0, 1))
        offset = (
            ((np.arange(24) - 11.5) / 24).astype(daily.dtype).reshape(-1, *[1] * (daily.ndim - 1))
        )
        return today + abs(offset) * (jnp.where(offset < 0, before, after) - today)

    *slow, light = map(jnp.asarray, days)
    phosphate, iron, temperature = map(interpolated, slow)
    return Conditions(
        phosphate, iron, temperature, hourly_light(light[day], jnp.asarray(day_length)[day])
    )


def period_means(
    advance: Callable[[Any, Conditions], tuple[Any, Any]],
    state: Any,
    days: Conditions,
    day_length: Float[Array, "days *cells"],
    periods: tuple[int, ...],
) -> tuple[Any, Any]:
    """Run through every hour, and return the last state and the means over each period.

    `advance(state, hours)` gives the next state and any tree of one day's hourly results.
    `periods` are lengths in days. Only one day's hours are held at a time, also for a gradient.
    """
    if sum(periods) != len(day_length) or min(periods) < 1:
        raise ValueError(f"The periods must be whole days that add up to {len(day_length)}.")

    @jax.checkpoint
    def one_day(state: Any, day: Array) -> tuple[Any, Any]:
        state, hourly = advance(state, hours_of(days, day_length, day))
        return state, jax.tree.map(lambda each: each.mean(axis=0), hourly)

    def accumulate(carry: tuple[Any, Any], step: Any) -> tuple[Any, None]:
        (state, means), (day, period, share) = carry, step
        state, daily = one_day(state, day)
        return (state, jax.tree.map(lambda m, d: m.at[period].add(share * d), means, daily)), None

    shapes = jax.eval_shape(one_day, state, 0)[1]
    means = jax.tree.map(lambda each: jnp.zeros((len(periods), *each.shape), each.dtype), shapes)
    period = np.repeat(np.arange(len(periods)), periods)
    steps = np.arange(len(period)), period, (1 / np.array(periods))[period].astype(day_length.dtype)
    return jax.lax.scan(accumulate, (state, means), steps)[0]
