"""The paper's model at one site: its time steps, its ensembles and their variance by source."""

from collections.abc import Callable
from threading import Lock
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jaxtyping import Array, Float

from jaxphyto.fitting.compiling import quick_jit
from jaxphyto.forecast import kalman
from jaxphyto.forecast.ensemble import FEWEST, Ensemble, even_normals, latest
from jaxphyto.forecast.sequential import Draws, Sequential

_SAMPLING = Lock()  # NumPyro's handlers are global, so sites take turns with them
_CEILING = 100  # times the highest value so far: an AR coefficient above 1 has no bound of its own


class Recipe(NamedTuple):
    """See `Forecaster`. With `nuts` or a `model` of the user's, each day is sampled anew."""

    step: int
    calibration: tuple[float, float]
    sigma_obs: float | None
    model: Callable | None
    nuts: bool
    seed: int


def on_steps(
    observed: np.ndarray, drivers: np.ndarray, step: int, phase: int
) -> tuple[np.ndarray, kalman.Steps]:
    """The steps that end on days `phase`, `phase + step` and so on, and those days.

    A step takes the last observation within it, at the time that this was really made. The first
    is the first that has an observation and all drivers.
    """
    usable = np.where(np.isfinite(drivers).all(axis=1), observed, np.nan)
    ends = np.arange(phase, len(observed), step)
    sampled = latest(usable)[ends]
    seen = sampled > np.maximum(ends - step, -1)
    started = np.cumsum(seen) > 0
    days = np.where(seen, sampled, ends)[started]
    return ends[started], kalman.Steps(
        usable[days], drivers[days], np.diff(days, prepend=days[:1]) / step
    )


def square_root(observed: np.ndarray, calibration: tuple[float, float]) -> np.ndarray:
    return np.sqrt(np.maximum(calibration[0] * observed + calibration[1], 0))


class Paper:
    """See `ensemble.Engine`. `posterior` and `chains` are the last issue day's."""

    def __init__(
        self,
        observed: pd.Series,
        drivers: pd.DataFrame,
        horizon: int,
        rng: np.random.Generator,
        recipe: Recipe,
    ) -> None:
        self._recipe, step, count = recipe, recipe.step, drivers.shape[1]
        roots = square_root(observed.to_numpy(), recipe.calibration)
        self._ceilings = np.sqrt(_CEILING) * np.fmax.accumulate(roots)
        self._phases = [on_steps(roots, drivers.to_numpy(), step, each) for each in range(step)]
        self.ready = np.zeros(len(roots), bool)
        self._age = np.zeros(len(roots))  # of each day's last step, in steps
        for ends, steps in self._phases:
            self.ready[ends] = np.cumsum(np.greater(steps.observed, 0)) >= FEWEST + count
            if len(ends):
                first = latest(roots)[ends[0]]
                self._age[ends] = (ends - first) / step - np.cumsum(steps.elapsed)
        self._passes: dict[int, Sequential] = {}
        normals = even_normals(count + 2 + 2 * (horizon // step), rng)
        self._posterior_normals, self._path_normals = np.split(normals, [count + 2])
        self.chains: dict[str, np.ndarray] = {}
        self.diverged = 0

    def ensemble(self, days: np.ndarray, drivers: np.ndarray) -> Ensemble:
        step, forecasts = self._recipe.step, []
        for index, day in enumerate(days):
            self.posterior: Draws = self._posterior(day)
            forecasts.append(
                _ensemble(
                    self.posterior,
                    drivers[:, index, step - 1 :: step],
                    self._path_normals,
                    self._age[day],
                    self._ceilings[day],
                    np.array(self._recipe.calibration, float),
                )
            )
        return Ensemble(*(np.stack(each) for each in zip(*forecasts, strict=True)))

    def _posterior(self, day: int) -> Draws:
        recipe, phase = self._recipe, day % self._recipe.step
        ends, steps = self._phases[phase]
        if phase not in self._passes:
            self._passes[phase] = Sequential(steps, recipe.sigma_obs)
        count = int(np.searchsorted(ends, day)) + 1
        draws = self._passes[phase].draws(count, self._posterior_normals)
        if not recipe.nuts:
            return draws
        from jaxphyto.forecast import sampling

        steps = kalman.Steps(*(np.asarray(each)[:count] for each in steps))
        model = recipe.model or sampling.paper_model
        with _SAMPLING:
            self.chains, self.diverged = sampling.sampled(
                model, steps, recipe.sigma_obs, draws, recipe.seed
            )
        return sampling.as_draws(self.chains, steps, recipe.sigma_obs, self._posterior_normals[0])


@quick_jit
def _ensemble(
    draws: Draws,
    drivers: Float[Array, "drivers leads members"],
    normals: Float[Array, "noises members"],
    age: Array,
    ceiling: Array,
    calibration: Array,
) -> tuple[Array, Array]:
    """Members with every source of uncertainty, and the variance with each source alone."""
    sources = 4 + len(drivers)
    switches = np.vstack([np.ones(sources, bool), np.eye(sources, dtype=bool)])

    def members(on: Array) -> Array:
        def switched(values: Array | np.ndarray, source: Array) -> Array:
            return jnp.where(source, values, values.mean(axis=-1, keepdims=True))

        intercept, ar, slopes = (switched(each, on[2]) for each in draws[:3])
        forcing = intercept + (slopes[:, None] * switched(drivers, on[4:, None, None])).sum(0)
        process, sensor = jnp.split(normals, 2)

        def step(state: Array, row: tuple) -> tuple[Array, Array]:
            (kept, forced, stirred), force, shock = row
            state = kept * state + forced * force + jnp.sqrt(stirred) * shock
            return (jnp.clip(state, -ceiling, ceiling),) * 2

        factors = kalman.transition(ar, jnp.ones((len(process), 1)).at[0].add(age))
        rows = factors, forcing, on[0] * draws.sigma_add * process
        states = jax.lax.scan(step, switched(draws.state, on[1]), rows)[1]
        roots = jnp.clip(states + on[3] * draws.sigma_obs * sensor, 0, ceiling)
        return jnp.maximum((roots**2 - calibration[1]) / calibration[0], 0)

    runs = jax.vmap(members)(jnp.array(switches))
    return runs[0], runs[1:].var(axis=-1).T
