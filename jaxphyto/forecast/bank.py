"""The default model: a bank of Kalman filters on log chlorophyll, weighted by their recent fit.

The state is a fading trend, a fast and a slow departure, and the coefficients of regressors: a
constant, the seasons and the drivers. Noise grows after surprises and calms again. The filters
differ in their time scales and noises, and run along the last axis of every array.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxphyto.forecast.kalman import eliminated

MOVING = 3  # trend, fast and slow; the rest of the state is coefficients
_SEEN = (0, 1, 1)  # the trend shows only through the fast departure
_FIRST_VARIANCES = (0.01, 0.15, 0.3, 16, 0.007, 0.007)  # then the constant's and the seasons'
_DRIVER_VARIANCE = 2e-4  # small, so that a driver counts only once the data insists
_FIRST_NOISE = 0.002
_NOISE_MEMORY = 140  # observations
_LEAST_LOG_VARIANCE = -12.0  # or a stuck sensor would drive the noise to zero


class Habits(NamedTuple):
    """How one filter expects chlorophyll to move. Noises are variances, over the fast one's."""

    trend_days: Array
    fast_days: Array
    slow_days: Array
    trend_noise: Array
    slow_noise: Array
    sensor_noise: Array
    spike: Array  # how readily a great surprise is taken for a bad reading
    reaction: Array  # of the noise to a surprise
    calm_days: Array
    memory_days: Array  # of the fit
    trust: Array  # the power of the likelihood in the weights


class Belief(NamedTuple):
    """What each filter knows at the end of a day."""

    mean: Float[Array, "state filters"]
    covariance: Float[Array, "state state filters"]
    usual_noise: Float[Array, " filters"]  # the log of the fast departure's daily variance
    unrest: Float[Array, " filters"]  # today's, less the usual
    fit: Float[Array, " filters"]
    observations: Array


class Outlook(NamedTuple):
    """The mean on each day ahead, and its variance by source."""

    mean: Array
    process: Array
    initial: Array
    parameter: Array
    observation: Array
    coefficients: Array


def first_belief(habits: Habits, driver_terms: int) -> Belief:
    one = jnp.ones_like(habits.spike)
    variances = jnp.array(_FIRST_VARIANCES + (_DRIVER_VARIANCE,) * driver_terms)[:, None] * one
    covariance = jnp.eye(len(variances))[..., None] * variances
    zero = 0 * one
    return Belief(0 * variances, covariance, jnp.log(_FIRST_NOISE * one), zero, zero, zero[0])


def assimilate(
    habits: Habits,
    belief: Belief,
    observed: Float[Array, " days"],
    regressors: Float[Array, "days coefficients"],
) -> tuple[Belief, Belief]:
    """The belief after the last day, and after each. NaN is a day without an observation."""
    kept = _kept(habits)
    calming, remembered = jnp.exp(-1 / habits.calm_days), 1 - 1 / habits.memory_days
    unit = jnp.eye(len(belief.mean), dtype=belief.mean.dtype)[..., None]

    def day(belief: Belief, row: tuple[Array, Array, Array]) -> tuple[Belief, Belief]:
        value, seen, loading = row
        unrest = calming * belief.unrest
        noise, sensor = _noises(habits, belief.usual_noise, unrest)
        mean = _carried(kept, belief.mean)
        covariance = _carried(kept, _carried(kept, belief.covariance).swapaxes(0, 1))
        covariance += unit * jnp.pad(noise, ((0, len(mean) - MOVING), (0, 0)))

        error = seen * (value - (loading * mean).sum(0))
        shared = (loading * covariance).sum(1)
        variance = (loading * shared).sum(0) + sensor
        surprise = error**2 / variance
        fit = -seen * (jnp.log(variance) / 2 + 2.5 * jnp.log1p(surprise / 2.7))  # Student's t

        variance *= 1 + habits.spike * surprise
        mean += shared * error / variance
        covariance -= seen * shared * shared[:, None] / variance

        push = seen * (18 * surprise / (17 + surprise) - 1)  # bounded, and near 0 on average
        count = belief.observations + seen
        usual = belief.usual_noise + push * (1 / (count + 12) + 1 / _NOISE_MEMORY)
        usual = jnp.maximum(usual, _LEAST_LOG_VARIANCE)
        belief = Belief(
            mean,
            covariance,
            usual,
            jnp.maximum(unrest + habits.reaction * push, _LEAST_LOG_VARIANCE - usual),
            remembered * belief.fit + fit,
            count,
        )
        return belief, belief

    rows = (
        jnp.nan_to_num(observed),
        jnp.isfinite(observed).astype(observed.dtype),
        _loadings(regressors),
    )
    return jax.lax.scan(day, belief, rows)


def outlook(
    habits: Habits, belief: Belief, regressors: Float[Array, "leads coefficients"]
) -> Outlook:
    """What the bank as a whole expects on each of the days after that of `belief`."""
    leads = len(regressors)
    kept = _kept(habits)

    def later(effect: Array, _: None) -> tuple[Array, Array]:
        return _carried(kept, effect), effect[1] + effect[2]

    # What a unit of each moving part adds to the observation, 0 to `leads` days later.
    unit = jnp.eye(MOVING)[..., None] * jnp.ones_like(kept[0])
    effects = jax.lax.scan(later, unit, length=leads + 1)[1]
    fixed = regressors[..., None] * jnp.ones_like(kept[0])
    loading = jnp.concatenate([effects[1:], fixed], axis=1)
    means = (loading * belief.mean).sum(1)
    known = _spread(loading, belief.covariance)

    ahead = jnp.arange(1, leads + 1)[:, None]
    unrest = belief.unrest * jnp.exp(-ahead / habits.calm_days)
    noise, sensor = _noises(habits, belief.usual_noise, unrest)
    lag = np.subtract.outer(np.arange(leads), np.arange(leads))
    gains = (effects**2)[np.maximum(lag, 0)] * (lag >= 0)[..., None, None]
    process = (gains * noise.swapaxes(0, 1)).sum((1, 2))

    weights = jax.nn.softmax(habits.trust * belief.fit)
    mean = (means * weights).sum(-1)
    # The initial condition's part is what would remain if the coefficients were known.
    left, _ = eliminated(belief.covariance, MOVING)
    initial = jnp.clip(jnp.nan_to_num(_spread(effects[1:], left)), 0, known)
    parts = process, initial, known - initial + (means - mean[:, None]) ** 2, sensor
    return Outlook(mean, *((part * weights).sum(-1) for part in (*parts, belief.mean[MOVING:])))


def _kept(habits: Habits) -> Array:
    return jnp.exp(-1 / jnp.stack([habits.trend_days, habits.fast_days, habits.slow_days]))


def _carried(kept: Array, state: Array) -> Array:
    """A day later, along the first axis."""
    trend, fast, slow = state[:MOVING]
    moved = jnp.stack([kept[0] * trend, kept[1] * fast + trend, kept[2] * slow])
    return jnp.concatenate([moved, state[MOVING:]])


def _noises(habits: Habits, usual: Array, unrest: Array) -> tuple[Array, Array]:
    """The daily variances of the moving parts, and the sensor's. Unrest spares the slow part."""
    trend, slow = habits.trend_noise * jnp.exp(0.75 * unrest), habits.slow_noise + 0 * unrest
    sensor = habits.sensor_noise * jnp.exp(usual + 0.4 * unrest)
    return jnp.exp(usual) * jnp.stack([trend, jnp.exp(unrest), slow]), sensor


def _loadings(regressors: Array) -> Array:
    return jnp.concatenate([jnp.tile(jnp.array(_SEEN), (len(regressors), 1)), regressors], axis=1)[
        ..., None
    ]


def _spread(loading: Array, covariance: Array) -> Array:
    return ((loading[:, None] * covariance).sum(2) * loading).sum(1)
