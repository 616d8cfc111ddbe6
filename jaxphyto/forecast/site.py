"""Forecasts at one site, as tables. Nothing here reads a day after the one being forecast from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from jaxphyto.forecast.drivers import Drivers
from jaxphyto.forecast.ensemble import BLOCK, SOURCES, Engine, Ensemble, latest, padded
from jaxphyto.forecast.nulls import Nulls
from jaxphyto.forecast.scores import NULLS, summarised, verified

STALEST = 30  # days without an observation, after which a hindcast issues nothing


@dataclass(frozen=True)
class Site:
    """A record, its drivers and a model of them. Days are positions in `observed`."""

    name: str
    observed: pd.Series
    drivers: Drivers
    engine: Engine
    leads: np.ndarray
    first: pd.Timestamp  # the earliest issue date that the threshold and the drivers allow
    threshold: float
    selection: pd.DataFrame | None

    def issue_days(self, last: pd.Timestamp) -> np.ndarray:
        days = np.flatnonzero((self.first <= self.observed.index) & (self.observed.index <= last))
        return days[self.engine.ready[days] & (self.ages(days) <= STALEST)]

    def ensembles(self, days: np.ndarray) -> Iterator[tuple[np.ndarray, Ensemble]]:
        """A block at a time, so that memory does not grow with the record."""
        for block in np.split(days, np.flatnonzero(np.diff(days // BLOCK)) + 1):
            yield block, self.engine.ensemble(block, self.drivers.ahead(block))

    def rows(self, days: np.ndarray, **columns: Any) -> pd.DataFrame:
        """One for each issue day and lead, from columns that broadcast to that shape."""
        issued = self.observed.index.to_numpy()[days, None]
        keys = {
            "site_id": self.name,
            "issue_date": issued,
            "date": issued + self.leads.astype("timedelta64[D]"),
            "horizon_days": self.leads,
        }
        shape = len(days), len(self.leads)
        return pd.DataFrame(
            {
                n: np.broadcast_to(v, shape).ravel() if np.ndim(v) else v
                for n, v in (keys | columns).items()
            }
        )

    def ages(self, days: np.ndarray) -> np.ndarray:
        """Days since the latest observation."""
        return days - latest(self.observed.to_numpy())[days]

    def uncertainty(self, days: np.ndarray, ensemble: Ensemble) -> pd.DataFrame:
        """The members' variance, and each source's share of it."""
        total = ensemble.variances.sum(axis=-1, keepdims=True)
        shares = np.moveaxis(ensemble.variances / np.where(total > 0, total, 1), -1, 0)
        names = [*SOURCES, *(f"driver {name}" for name in self.drivers.past)]
        return self.rows(
            days, variance=ensemble.members.var(axis=-1), **dict(zip(names, shares, strict=True))
        )

    def hindcast(
        self, days: np.ndarray, model: str, advance: Callable[[int], None]
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The model and the nulls on the same dates beside what was observed, and `uncertainty`."""
        values, horizon = self.observed.to_numpy(), self.leads[-1]
        nulls, later = Nulls(values), padded(values, len(values) + horizon, np.nan)
        ages = self.ages(np.arange(len(values)))
        tables, splits = [], []
        for block, ensemble in self.ensembles(days):
            observed = later[block[:, None] + self.leads]
            blooms = (later[block[:, None] + np.arange(horizon + 1)] > self.threshold).any(axis=1)
            context = {
                "threshold": self.threshold,
                "period": np.where(blooms, "bloom", "non-bloom")[:, None],
                "data_age_days": ages[block, None],
            }
            members = {model: np.sort(ensemble.members)}
            members |= {name: getattr(nulls, name)(block, self.leads) for name in NULLS}
            for name, ordered in members.items():
                columns = summarised(ordered, self.threshold) | verified(ordered, observed)
                if name == "persistence":  # the walk's own mean drifts up, which is no persistence
                    columns["mean"] = nulls.last(block)[:, None]
                tables.append(self.rows(block, model=name, observed=observed, **columns, **context))
            splits.append(self.uncertainty(block, ensemble))
            advance(len(block))
        table = pd.concat(tables).sort_values(["issue_date", "horizon_days"], kind="stable")
        return table, pd.concat(splits)
