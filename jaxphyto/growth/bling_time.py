"""BLING through time: hour by hour, or as the mean of a repeating day."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from jaxphyto.core.errors import InputError, require_choice
from jaxphyto.growth.bling import SMOOTHINGS, Bling, Physiology, Plankton, Smoothing
from jaxphyto.growth.cores import on_every_core
from jaxphyto.growth.daily import gauss_nodes
from jaxphyto.growth.hours import Conditions, period_means
from jaxphyto.growth.sunlight import SHORTEST_DAY

OUTPUTS = (*Plankton._fields, *Physiology._fields, *Conditions._fields)


def simulate_bling(
    bling: Bling,
    days: Conditions,
    day_length: Float[ArrayLike, "days *cells"],
    periods: Sequence[int],
    smoothing: Smoothing = "source",
    outputs: Sequence[str] = ("biomass", "chlorophyll"),
) -> dict[str, Float[Array, "periods *cells"]]:
    """Step BLING hourly, and return means over successive periods.

    Cells start adapted to the first day, repeated. Precision follows that of `days.light`.

    Args:
        days: Daily mean drivers, of shape (days, *cells).
        day_length: In hours, of the same shape.
        periods: The length of each averaging period in days, such as those of the months.
        outputs: Fields of `Plankton`, `Physiology` or `Conditions`.
    """
    require_choice("smoothing", smoothing, SMOOTHINGS)
    for name in outputs:
        require_choice("An output", name, OUTPUTS)
    drivers = _of_one_shape((days, day_length))
    settings = tuple(map(int, periods)), smoothing, tuple(outputs)
    traced = any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves((bling, drivers)))
    varies_by_cell = any(map(np.ndim, jax.tree.leaves(bling)))
    if traced or varies_by_cell or drivers[1].ndim < 2 or jax.default_backend() != "cpu":
        return _compiled(bling, *drivers, *settings)
    return on_every_core(lambda own: _compiled_for_cpu(bling, *own, *settings), drivers)


def _of_one_shape(drivers: Any) -> Any:
    shapes = [np.shape(each) for each in jax.tree.leaves(drivers)]
    try:
        shape = np.broadcast_shapes(*shapes)
    except ValueError:
        raise InputError(
            f"The drivers and day lengths must share one shape, not {shapes}."
        ) from None
    return jax.tree.map(
        lambda a: a if np.shape(a) == shape else jnp.broadcast_to(a, shape), drivers
    )


def _simulate(
    bling: Bling,
    days: Conditions,
    day_length: Array,
    periods: tuple[int, ...],
    smoothing: Smoothing,
    outputs: tuple[str, ...],
) -> dict[str, Array]:
    dtype = jnp.result_type(days.light, float)
    bling, days, day_length = jax.tree.map(
        lambda a: jnp.asarray(a, dtype), (bling, days, day_length)
    )

    def relaxed(value: Array, target: Array, rate: ArrayLike) -> Array:
        return value + (target - value) * jnp.minimum(rate / 24, 1)

    adjust = partial(relaxed, rate=bling.biomass_adjustment_rate)

    def advance(memory: tuple, hour: Conditions) -> tuple[tuple, dict[str, Array]]:
        light = relaxed(memory[0], hour.light, bling.light_memory_rate)
        cells = bling.physiology(hour, light)
        x = cells.growth_rate / cells.grazing_rate
        smoothed: tuple[Array, ...]
        if smoothing == "source":
            smoothed = small, large = adjust(memory[1], x), adjust(memory[2], x**3)
        else:
            smoothed = (adjust(memory[1], cells.growth_rate),)
            small = smoothed[0] / cells.grazing_rate
            large = small**3
        plankton = bling.plankton(small, large, cells.chlorophyll_to_carbon)
        known = plankton._asdict() | cells._asdict() | hour._asdict()
        return (light, *smoothed), {name: known[name] for name in outputs}

    first = Conditions(*(each[0] for each in days))
    x, cubed = _daily_mean_powers(bling, first, day_length[0], 0.0)
    grazing = bling.physiology(first, first.light).grazing_rate
    memory = (first.light, x, cubed) if smoothing == "source" else (first.light, x * grazing)
    return period_means(advance, memory, days, day_length, periods)


_compiled = jax.jit(_simulate, static_argnums=(3, 4, 5))
_compiled_for_cpu = jax.jit(
    _simulate, static_argnums=(3, 4, 5), compiler_options={"xla_cpu_prefer_vector_width": 512}
)


def mean_bling(
    bling: Bling,
    conditions: Conditions,
    day_length: ArrayLike,
    cloud_spread: ArrayLike = 0.0,
    smoothing: Smoothing = "source",
) -> Plankton:
    """About the mean that `simulate_bling` settles to when the same mean conditions repeat.

    `cloud_spread`, from 0 to 1, is the coefficient of variation of daily light.
    """
    require_choice("smoothing", smoothing, SMOOTHINGS)
    x, cubed = _daily_mean_powers(bling, conditions, day_length, cloud_spread)
    if smoothing == "paper":  # the smoothed rate keeps a sawtooth from day to night
        ripple = bling.biomass_adjustment_rate * (1 - day_length / 24)
        cubed = x**3 * (1 + ripple**2 / 4)
    adapted = bling.physiology(conditions, conditions.light)
    return bling.plankton(x, cubed, adapted.chlorophyll_to_carbon)


def _daily_mean_powers(
    bling: Bling, conditions: Conditions, day_length: ArrayLike, cloud_spread: ArrayLike
) -> tuple[Array, Array]:
    """The means of x and x ** 3 over a bright and a dull day, each after days of mean light."""
    *slow, light, hours = jnp.broadcast_arrays(*conditions, jnp.maximum(day_length, SHORTEST_DAY))
    points, weights = gauss_nodes(8).astype(light.dtype)
    phase = np.pi * points.reshape(-1, *[1] * light.ndim)
    # The light memory under half a sine wave has a closed form. Time is in days from sunrise.
    rate, length = jnp.asarray(bling.light_memory_rate), hours[None] / 24
    frequency, peak = np.pi / length, np.pi / 2 * light[None] / length
    gain, fading = peak * rate / (rate**2 + frequency**2), jnp.exp(-rate * phase / frequency)
    today = gain * (rate * np.sin(phase) + frequency * (fading - np.cos(phase)))
    before = gain * frequency * (1 + jnp.exp(rate * length)) / jnp.expm1(rate) * fading

    x = cubed = jnp.zeros_like(today)
    cloud_spread = jnp.broadcast_to(cloud_spread, light.shape)[None]
    for sky in (jnp.maximum(1 - cloud_spread, 0), 1 + cloud_spread):
        moments = Conditions(
            slow[0][None], slow[1][None], slow[2][None], sky * peak * np.sin(phase)
        )
        cells = bling.physiology(moments, before + sky * today)
        ratio = cells.growth_rate / cells.grazing_rate
        x, cubed = x + ratio, cubed + ratio**3
    share = weights.reshape(phase.shape) * length / 2
    return jnp.sum(share * x, axis=0), jnp.sum(share * cubed, axis=0)
