"""The forecasts that any model must beat. Members come sorted."""

import numpy as np

from jaxphyto.forecast.ensemble import NORMAL_QUANTILES, PROBABILITIES, latest

_SEASON = np.arange(-15, 16)  # days around the same date
_YEARS_BACK = np.round(365.25 * np.arange(1, 31)).astype(int)
_FEWEST_IN_SEASON = 10
_RECENT = 365  # observations


class Nulls:
    """For a daily record with NaN in its gaps."""

    def __init__(self, observed: np.ndarray) -> None:
        self._observed, self._latest = observed, latest(observed)
        self._seen = np.flatnonzero(np.isfinite(observed))
        daily = np.diff(np.sqrt(observed[self._seen])) ** 2 / np.diff(self._seen)
        self._variance = np.r_[0, np.cumsum(daily) / np.arange(1, len(self._seen))]

    def last(self, days: np.ndarray) -> np.ndarray:
        return self._observed[self._latest[days]]

    def persistence(self, days: np.ndarray, leads: np.ndarray) -> np.ndarray:
        """A random walk on the square root, with the daily variance of the record so far."""
        since = self._latest[days]
        variance = self._variance[np.searchsorted(self._seen, since), None]
        spread = np.sqrt(variance * ((days - since)[:, None] + leads))[..., None]
        roots = np.sqrt(self.last(days))[:, None, None] + spread * NORMAL_QUANTILES
        return np.maximum(roots, 0) ** 2

    def climatology(self, days: np.ndarray, leads: np.ndarray) -> np.ndarray:
        """The same season of earlier years or, where that has too little, the record so far."""
        dates, which = np.unique(days[:, None] + leads, return_inverse=True)
        earlier = dates[:, None] - (_YEARS_BACK[:, None] + _SEASON).ravel()
        seasonal, counts = _quantiles(self._observed, earlier)
        newest = np.searchsorted(self._seen, self._latest[days])
        recent, _ = _quantiles(self._observed[self._seen], newest[:, None] - np.arange(_RECENT))
        enough = counts[which] >= _FEWEST_IN_SEASON
        return np.where(enough[..., None], seasonal[which], recent[:, None])


def _quantiles(values: np.ndarray, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the values at each row of indices, and their number. Negative indices are left out."""
    pools = np.sort(np.where(indices >= 0, values[np.maximum(indices, 0)], np.nan))
    counts = np.isfinite(pools).sum(axis=1)
    return np.take_along_axis(pools, (counts[:, None] * PROBABILITIES).astype(int), 1), counts
