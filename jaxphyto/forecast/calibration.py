"""Tails that widen or narrow by how often a site's earlier intervals missed."""

import numpy as np
from scipy.special import ndtri

from jaxphyto.forecast.ensemble import FEWEST

EDGE = ndtri(0.975)
_PRIOR_FORECASTS = 100  # as if this many had missed at the right rate
_POWER = 1.5  # errors have longer tails than normal ones, so limits must move further
_YOUTH = 4  # a short record's noise is itself uncertain
_KEPT = 1 - 1 / 365  # of the tally, at each observation


class Tally:
    """Of the misses at each lead, for a record of `logs` with NaN in its gaps."""

    def __init__(self, logs: np.ndarray, horizon: int) -> None:
        self._logs, self._leads = logs, np.arange(horizon)
        self._limits = np.full((horizon + len(logs), horizon, 2), np.nan)
        self._youth = 1 + _YOUTH / np.maximum(np.isfinite(logs).cumsum(), FEWEST)[:, None]
        self._missed, self._scored = np.zeros((2, horizon))

    def stretches(self, days: np.ndarray, limits: np.ndarray) -> np.ndarray:
        """Take the next days' 95% limits, and say by what factor each day's should stand apart.

        A day's factors rest only on forecasts whose date has come.
        """
        self._limits[len(self._leads) + days] = limits
        rates = []
        for day in days:
            if np.isfinite(value := self._logs[day]):
                lower, upper = self._limits[day + self._leads[::-1], self._leads].T
                self._missed = _KEPT * self._missed + ((value < lower) | (value > upper))
                self._scored = _KEPT * self._scored + np.isfinite(lower)
            rates.append(
                (self._missed + 0.05 * _PRIOR_FORECASTS) / (self._scored + _PRIOR_FORECASTS)
            )
        return np.minimum((EDGE / ndtri(1 - np.array(rates) / 2)) ** _POWER, 2) * self._youth[days]
