"""Drivers in real time: gaps filled from the past alone, and ensembles of the days ahead."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from jaxphyto.forecast.ensemble import FEWEST, MEMBERS, even_normals, latest
from jaxphyto.forecast.inflow import Discharge, WaterBalance

LEVEL_HALF_LIFE = 20  # days
_MARGIN = 0.5  # of a driver's range so far: how far beyond it a model is asked to go


class Issued(NamedTuple):
    """One driver's forecasts as they were issued, by issue, lead from 1 day, and member."""

    days: np.ndarray
    values: np.ndarray  # each issue's members come first, and NaN after them
    counts: np.ndarray


class Driver:
    """A daily record that returns to its recent level at the pace that it has shown so far."""

    def __init__(self, observed: pd.Series, issued: Issued | None) -> None:
        values = observed.to_numpy()
        self._level = observed.ewm(halflife=LEVEL_HALF_LIFE).mean().to_numpy()
        self._lowest = np.fmin.accumulate(values)
        before, after = np.r_[np.nan, (values - self._level)[:-1]], values - self._level
        pairs = np.isfinite(before * after)
        squares = np.cumsum(np.where(pairs, before**2, 0))
        kept = np.nancumsum(before * after) / np.where(squares > 0, squares, np.inf)
        self._kept = np.where(np.cumsum(pairs) >= FEWEST, np.clip(kept, 0, 0.98), 0.8)

        since = latest(values)
        age = np.arange(len(values)) - since
        faded = self._level + self._kept**age * after[since]
        self.filled = np.where(age == 0, values, np.where(since >= 0, faded, np.nan))
        expected = self._level + self._kept * (self.filled - self._level)
        self._shocks = np.nan_to_num(values - np.r_[np.nan, expected[:-1]])
        self._issued = issued and _corrected(issued, observed)

    def as_issued(self, days: np.ndarray, horizon: int) -> np.ndarray:
        """The newest forecast of each day, with its members repeated. NaN where there is none."""
        if self._issued is None:
            return np.full((len(days), horizon, 1), np.nan)
        issue_days, values, counts = self._issued
        issue = np.searchsorted(issue_days, days, side="right") - 1
        lead = (days - issue_days[issue])[:, None] + np.arange(horizon)
        exists = (issue >= 0)[:, None] & (lead < values.shape[1])
        own = np.where(exists[..., None], values[issue[:, None], lead * exists], np.nan)
        return np.take_along_axis(own, np.arange(MEMBERS) % counts[issue, None, None], axis=2)

    def continued(self, days: np.ndarray, given: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """`given`, with its gaps forecast. Each member replays the surprises of some past days."""
        level, kept, value = (each[days, None] for each in (self._level, self._kept, self.filled))
        first = np.isfinite(self.filled).argmax()
        known = np.maximum(days - first, 1)[:, None]
        start = (shares * known).astype(int)
        members = np.empty((*given.shape[:2], MEMBERS))
        floor = np.where(self._lowest[days, None] >= 0, 0, -np.inf)
        for lead, issued in enumerate(given.swapaxes(0, 1)):
            shock = self._shocks[days[:, None] - known + 1 + (start + lead) % known]
            own = np.maximum(level + kept * (value - level) + shock, np.minimum(floor, value))
            members[:, lead] = value = np.where(np.isnan(issued), own, issued)
        return members


class Drivers:
    """All of one site's. `past` has a column for each of `names`, with NaN before its first value.

    `forecast` counts the values of each driver that had no issued forecast, `clipped` those that
    were drawn in towards the range seen, and `total` all.
    """

    def __init__(
        self,
        observed: pd.DataFrame,
        names: list[str],
        issued: Mapping[str, Issued],
        inflow: Discharge | WaterBalance | None,
        horizon: int,
        rng: np.random.Generator,
    ) -> None:
        self._each = {name: Driver(observed[name], issued.get(name)) for name in observed}
        self._inflow, self._horizon = inflow, horizon
        filled = pd.DataFrame({n: each.filled for n, each in self._each.items()}, observed.index)
        if inflow:
            filled[inflow.name], self._known = inflow.history(observed, filled)
        self.past = filled[names]
        feeds = [each.name for each in inflow.needs] if inflow and inflow.name in names else []
        self._used = [name for name in observed if name in names + feeds]
        low, high = self.past.cummin().to_numpy().T, self.past.cummax().to_numpy().T
        self._bounds = low - _MARGIN * (high - low), high + _MARGIN * (high - low)
        self._shares = (rng.permutation(MEMBERS) + 0.5) / MEMBERS
        self._normals = even_normals(horizon, rng)
        self.forecast: Counter[str] = Counter()
        self.clipped: Counter[str] = Counter()
        self.total = 0

    def ahead(self, days: np.ndarray) -> np.ndarray:
        """By driver, issue day, lead and member."""
        given = {name: each.as_issued(days, self._horizon) for name, each in self._each.items()}
        members = {
            n: each.continued(days, given[n], self._shares) for n, each in self._each.items()
        }
        if inflow := self._inflow:
            modelled = inflow.ahead(
                self._known[days], self.past.index[days], members, self._normals
            )
            issued = np.isfinite(given.get(inflow.name, np.nan))
            members[inflow.name] = np.where(issued, members.get(inflow.name, 0), modelled)
        shape = len(days), self._horizon, MEMBERS
        wanted = np.array([members[name] for name in self.past]).reshape(-1, *shape)
        bounded = np.clip(wanted, *(each[:, days, None, None] for each in self._bounds))

        self.total += len(days)
        self.forecast.update({n: len(days) * np.isnan(given[n]).mean() for n in self._used})
        moved = (np.abs(bounded - wanted) > 0).mean(axis=(2, 3)).sum(axis=1)
        self.clipped.update(dict(zip(self.past, moved, strict=True)))
        return bounded


def _corrected(issued: Issued, observed: pd.Series) -> Issued:
    """Less each lead's mean error, over the forecasts whose day had come by the time of issue.

    A skewed amount such as rain is scaled instead, so that dry days stay dry.
    """
    days, values, _ = issued
    dates = days[:, None] + np.arange(1, values.shape[1] + 1)
    inside = (dates >= 0) & (dates < len(observed))
    truth = np.where(inside, observed.to_numpy()[dates * inside], np.nan)
    with np.errstate(invalid="ignore"):
        means = np.nansum(values, axis=2) / np.isfinite(values).sum(axis=2)
    pairs = np.isfinite(truth + means)
    sums = np.where(pairs, [truth, means, pairs], 0).cumsum(axis=1)
    ripe = np.searchsorted(days, 2 * days[:, None] - dates, side="right")
    seen, foreseen, count = np.take_along_axis(
        np.pad(sums, ((0, 0), (1, 0), (0, 0))), ripe[None], 1
    )

    running = observed.expanding()
    skewed = ((running.min() >= 0) & (running.std() > running.mean())).to_numpy()
    skewed = skewed[np.clip(days, 0, len(observed) - 1), None]
    enough = count >= FEWEST
    shift = np.divide(seen - foreseen, count, np.zeros_like(seen), where=enough & ~skewed)
    scale = np.divide(seen, foreseen, np.ones_like(seen), where=enough & skewed & (foreseen > 0))
    return issued._replace(values=scale[..., None] * values + shift[..., None])
