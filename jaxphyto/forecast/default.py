"""The default model at one site: from chlorophyll to the bank of filters, and back to members."""

import jax
import numpy as np
import pandas as pd

from jaxphyto.fitting.compiling import quick_jit
from jaxphyto.forecast import bank, design
from jaxphyto.forecast.calibration import EDGE, Tally
from jaxphyto.forecast.drivers import LEVEL_HALF_LIFE
from jaxphyto.forecast.ensemble import (
    BLOCK,
    FEWEST,
    NORMAL_QUANTILES,
    Ensemble,
    even_normals,
    padded,
    typical_size,
)

_HABITS = design.filters()
_DRIVER_KEPT = np.exp(-1 / np.array([1e-9, 1.5, 5.0]))  # drivers act today, and over some days
_SEASON_TERMS = 3

_assimilate = quick_jit(bank.assimilate)
_first_belief = quick_jit(bank.first_belief, static_argnums=1)
_outlooks = quick_jit(jax.vmap(bank.outlook, (None, 0, 0)))


class Default:
    """See `ensemble.Engine`. `drivers` has a column for each, with NaN before its first value."""

    def __init__(
        self, observed: pd.Series, drivers: pd.DataFrame, horizon: int, rng: np.random.Generator
    ) -> None:
        values = observed.to_numpy()
        self.ready = np.cumsum(values > 0) >= FEWEST
        length = -(-len(values) // BLOCK) * BLOCK
        self._values, self._size = padded(values, length, np.nan), 0.0
        self._sizes = _sizes(values)
        self._seasons = seasons(length + horizon)
        self._centre = drivers.ewm(halflife=LEVEL_HALF_LIFE).mean().to_numpy()
        self._spread = drivers.expanding(FEWEST).std().replace(0, np.nan).to_numpy()
        today = padded(_anomalies(drivers.to_numpy(), self._centre, self._spread), length + horizon)
        self._terms = _smoothed(today, np.zeros((drivers.shape[1], len(_DRIVER_KEPT))))

        # Members wander from day to day as a random walk does.
        ranks = np.cumsum(even_normals(horizon, rng), axis=0).argsort().argsort()
        self._normals, self._leads = NORMAL_QUANTILES[ranks], np.arange(1, horizon + 1)
        self._scored = padded(self.ready & np.isfinite(values), length) > 0

    def ensemble(self, days: np.ndarray, drivers: np.ndarray) -> Ensemble:
        if self._size != (size := self._sizes[days[0] // BLOCK]):
            self._begin(size)
        while self._done <= days[0]:
            self._next_block()
        centre, spread = (each[days].T[..., None, None] for each in (self._centre, self._spread))
        anomalies = _anomalies(drivers, centre, spread)
        expected = anomalies.mean(axis=-1)
        terms = _smoothed(expected.T, self._terms[days]).swapaxes(0, 1)
        mean, *variances, coefficients = self._outlook(days, terms)

        # What each member's drivers add, through the response to one day's anomaly.
        lag = np.subtract.outer(self._leads, self._leads)[..., None]
        response = (1 - _DRIVER_KEPT) * _DRIVER_KEPT ** np.abs(lag) * (lag >= 0)
        slopes = coefficients[:, _SEASON_TERMS:].reshape(self._terms[days].shape)
        effects = np.einsum("dnk,hjk->ndhj", slopes, response) @ (anomalies - expected[..., None])

        stretch = self._stretches[days % BLOCK, :, None] ** (np.abs(self._normals) / EDGE)
        errors = _spread(variances) * stretch * design.long_tailed(self._normals)
        logs = mean[..., None] + errors + effects.sum(0)
        members = self._size * design.amounts(logs, self._highest[days, None, None])
        return Ensemble(members, np.stack([*variances, *effects.var(axis=-1)], axis=-1))

    def _begin(self, size: float) -> None:
        self._size, self._logs = size, np.log(self._values / size + design.CONSTANTS["knee"])
        self._highest = np.fmax.accumulate(self._logs)
        self._belief = _first_belief(_HABITS, self._terms[0].size)
        self._done: int = 0
        self._tally = Tally(self._logs, len(self._leads))

    def _next_block(self) -> None:
        days = np.arange(self._done, self._done + BLOCK)
        regressors = np.hstack([self._seasons[days], self._terms[days].reshape(BLOCK, -1)])
        self._belief, self._beliefs = _assimilate(
            _HABITS, self._belief, self._logs[days], regressors
        )
        self._done += BLOCK

        # The tally judges the model's own error, so it gives the model the drivers that then came.
        mean, *variances, _ = self._outlook(days, self._terms[days[:, None] + self._leads])
        edges = _spread(variances) * design.long_tailed(np.array([-EDGE, EDGE]))
        limits = design.damped(mean[..., None] + edges, self._highest[days, None, None])
        limits[~self._scored[days]] = np.nan
        self._stretches = self._tally.stretches(days, limits)

    def _outlook(self, days: np.ndarray, terms: np.ndarray) -> list[np.ndarray]:
        ahead = days[:, None] + self._leads
        regressors = np.zeros((BLOCK, len(self._leads), _SEASON_TERMS + self._terms[0].size))
        regressors[days % BLOCK] = np.dstack(
            [self._seasons[ahead], terms.reshape(*ahead.shape, -1)]
        )
        return [
            np.asarray(each)[days % BLOCK] for each in _outlooks(_HABITS, self._beliefs, regressors)
        ]


def seasons(days: int) -> np.ndarray:
    """The regressors of a constant and of a yearly wave."""
    angle = 2 * np.pi * np.arange(days) / 365.25
    return np.column_stack([np.ones(days), np.cos(angle), np.sin(angle)])


def _sizes(values: np.ndarray) -> list[float]:
    """The typical size in each block. It moves, and the filters start over, only if far off."""
    sizes = [typical_size(values)]
    for start in range(BLOCK, len(values), BLOCK):
        earlier = values[:start][values[:start] > 0]
        median = float(np.median(earlier)) if len(earlier) >= FEWEST else sizes[-1]
        sizes.append(sizes[-1] if 1 / 4 < median / sizes[-1] < 4 else median)
    return sizes


def _spread(variances: list[np.ndarray]) -> np.ndarray:
    return np.minimum(np.sqrt(sum(variances)), design.WIDEST)[..., None]


def _anomalies(values: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """In standard deviations, with floods drawn in. Zero while a driver is unknown or constant."""
    return np.arcsinh(np.clip(np.nan_to_num((values - centre) / spread), -10, 10))


def _smoothed(anomalies: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Running means along the first axis, with one more axis for their time scales."""
    means = [start]
    for today in anomalies:
        means.append(_DRIVER_KEPT * means[-1] + (1 - _DRIVER_KEPT) * today[..., None])
    return np.stack(means[1:])
