"""From daily drivers to hourly ones, and from hourly results to means."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from jaxphyto.growth.sunlight import half_sine, hourly_wave


class Conditions(NamedTuple):
    """Phosphate and iron in mol/kg, temperature in degC and visible light in W/m2."""

    phosphate: Any
    iron: Any
    temperature: Any
    light: Any


def hours_of(
    days: Conditions, day_length: Float[Array, "days *cells"], day: ArrayLike
) -> Callable[[Array], Conditions]:
    """One day's conditions at a mid-hour, from daily means of shape (days, *cells).

    Light follows the sun. The others are interpolated between noons.
    """
    *slow, light = map(jnp.asarray, days)
    peak, pace = hourly_wave(light[day], jnp.asarray(day_length)[day])
    around = [
        [each[jnp.clip(day + shift, 0, len(light) - 1)] for shift in (-1, 0, 1)] for each in slow
    ]

    def at(hour: Array) -> Conditions:
        phosphate, iron, temperature = (
            today + abs(hour - 12) / 24 * (jnp.where(hour < 12, before, after) - today)
            for before, today, after in around
        )
        return Conditions(phosphate, iron, temperature, half_sine(peak, pace, hour))

    return at


def period_means(
    advance: Callable[[Any, Conditions], tuple[Any, Any]],
    state: Any,
    days: Conditions,
    day_length: Float[Array, "days *cells"],
    periods: tuple[int, ...],
) -> Any:
    """Run through every hour, and return the means over each period.

    `advance(state, conditions)` gives the state an hour later, and any tree of results.
    `periods` are lengths in days. A gradient holds one state for each day, and one day's hours.
    """
    if sum(periods) != len(day_length) or min(periods) < 1:
        raise ValueError(f"The periods must be whole days that add up to {len(day_length)}.")

    hours = jnp.arange(0.5, 24, dtype=day_length.dtype)
    shapes = jax.eval_shape(lambda: advance(state, hours_of(days, day_length, 0)(hours[0]))[1])
    nothing = jax.tree.map(lambda each: jnp.zeros(each.shape, each.dtype), shapes)

    @jax.checkpoint
    def one_day(state: Any, day: Array) -> tuple[Any, Any]:
        conditions_at = hours_of(days, day_length, day)

        def one_hour(carry: tuple[Any, Any], hour: Array) -> tuple[Any, None]:
            state, results = advance(carry[0], conditions_at(hour))
            return (state, jax.tree.map(jnp.add, carry[1], results)), None

        return jax.lax.scan(one_hour, (state, nothing), hours)[0]

    def accumulate(carry: tuple[Any, Any], step: Any) -> tuple[Any, None]:
        (state, means), (day, period, share) = carry, step
        state, sums = one_day(state, day)
        return (state, jax.tree.map(lambda m, s: m.at[period].add(share * s), means, sums)), None

    means = jax.tree.map(lambda each: jnp.zeros((len(periods), *each.shape), each.dtype), shapes)
    period = np.repeat(np.arange(len(periods)), periods)
    steps = (
        np.arange(len(period)),
        period,
        (1 / 24 / np.array(periods))[period].astype(day_length.dtype),
    )
    return jax.lax.scan(accumulate, (state, means), steps)[0][1]
