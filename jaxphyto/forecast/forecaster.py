"""Forecasts and hindcasts from a dated table."""

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import starmap
from typing import Any, ClassVar, Literal, Self

import jax
import numpy as np
import pandas as pd

from jaxphyto.core.errors import InputError, require_choice
from jaxphyto.core.limits import LIMITS
from jaxphyto.core.model import State
from jaxphyto.core.progress import tracked
from jaxphyto.core.variables import Variable
from jaxphyto.core.workers import CORES, Scheduler, mapped
from jaxphyto.forecast import notes, storage
from jaxphyto.forecast.ensemble import FEWEST
from jaxphyto.forecast.future import Future
from jaxphyto.forecast.inflow import Discharge, WaterBalance
from jaxphyto.forecast.records import Records, daily_records
from jaxphyto.forecast.results import Forecast, Hindcast
from jaxphyto.forecast.rows import date_span, one_date
from jaxphyto.forecast.runs import Findings, Run
from jaxphyto.forecast.scores import NULLS, scores
from jaxphyto.forecast.site import STALEST
from jaxphyto.labelled.names import listed
from jaxphyto.labelled.tables import Data


@dataclass(eq=False)
class Forecaster:
    """Probabilistic forecasts of a daily record such as chlorophyll.

    Args:
        model: "default", "paper" (Woelmer et al. 2022), or a NumPyro model to use in its place.
        horizon: The last day ahead.
        threshold: Where a bloom begins. By default, each site's 95th percentile before the first
            issue date.
        inflow: A model that forecasts discharge from rain, or adds a catchment's inflow.
        step: The days in one step of the paper's model: 1, 7 or 14.
        select_drivers: Whether the paper's model keeps only the drivers that AICc chooses.
        sampler: How its posterior is found. "auto" is NUTS for a forecast, and the sequential pass
            for a hindcast.
        calibration: The slope and offset that it applies before the square root.
        sigma_obs: Its observation error on that scale, if known.
    """

    kind: ClassVar[str] = "forecaster"

    model: Literal["default", "paper"] | Callable = "default"
    horizon: int = 14
    threshold: float | None = None
    inflow: Discharge | WaterBalance | None = None
    step: int = field(default=1, kw_only=True)
    select_drivers: bool = field(default=False, kw_only=True)
    sampler: Literal["auto", "nuts", "sequential"] = field(default="auto", kw_only=True)
    calibration: tuple[float, float] = field(default=(1.0, 0.0), kw_only=True)
    sigma_obs: float | None = field(default=None, kw_only=True)
    random_state: int = field(default=0, kw_only=True)

    def fit(
        self,
        data: Data,
        target: str,
        drivers: str | Iterable[str] = (),
        *,
        sites: str | Iterable[str] = (),
        history: Data | None = None,
        history_target: str | None = None,
        exclude: str | Iterable[str] = (),
        level: float | None = None,
    ) -> Self:
        """Take the record. Each forecast then learns from the part of it up to its issue date.

        Args:
            sites: Those to keep, or a name for a table without sites.
            history: Earlier samples, in which the target may be called `history_target`.
            exclude: Spans, as "START:END", whose observations are neither fitted nor scored.
            level: The depth to use, where there are several.
        """
        self._check()
        names = listed(drivers)
        needs = self.inflow.needs if self.inflow else []
        known = {each.name for each in needs} | ({self.inflow.name} if self.inflow else set())
        wanted = [Variable(target, nonnegative=True), *needs]
        wanted += [Variable(name) for name in names if name not in known]
        spans = list(map(date_span, listed(exclude)))
        self.records_: Records = daily_records(
            data, wanted, listed(sites), level, history, history_target, spans
        )
        self._require_daily(self.records_.sub_daily)
        self.drivers_ = list(dict.fromkeys(names + ([self.inflow.name] if self.inflow else [])))
        return self

    def forecast(
        self, future: Data | None = None, track_days: int = 0, *, scheduler: Scheduler = None
    ) -> Forecast:
        """From the last day of the record.

        Args:
            future: Forecasts of the drivers.
            track_days: How many days before that to hindcast, as a track record.
            scheduler: As for `hindcast`.
        """
        today, issued = self._records.last_day, self._future(future)
        found = self._findings(today, today, issued, None, scheduler)
        if not (made := [each for each in found.values() if each.table is not None]):
            raise InputError(self._too_short)
        found = {n: f._replace(notes=f.notes or [self._too_short]) for n, f in found.items()}
        track = None
        if track_days:
            first = today - pd.Timedelta(days=min(track_days, 36500))
            dated = issued if issued and issued.dated else None
            quick = copy(self)
            quick.sampler = "auto"  # NUTS on each of those days would take an hour
            track = quick._hindcast(first, today, dated, None, scheduler)
        summary, members = _joined(found, "table"), np.vstack([each.members for each in made])
        return Forecast(summary, members, **self._extras(found, issued), track_record=track)

    def hindcast(
        self,
        start: Any,
        end: Any,
        future: Data | None = None,
        name: str | None = None,
        *,
        scheduler: Scheduler = None,
    ) -> Hindcast:
        """From each day between two dates, with what was known on that day.

        Args:
            future: The drivers' forecasts as they were issued.
            name: What to call the model in the results.
            scheduler: A Dask scheduler's address, or a `distributed.Client`, to spread sites over.
        """
        first, last, issued = one_date(start), one_date(end), self._future(future)
        if first > last:
            raise InputError(
                f"The hindcast ends ({last.date()}) before it starts ({first.date()})."
            )
        if name in NULLS:
            raise InputError(f"{name} is a null's name. Choose another for the model.")
        if issued and not issued.dated:
            raise InputError(
                "The future drivers have no column issue_date, so a hindcast cannot tell what was "
                "known when. Add one, or leave them out."
            )
        if (result := self._hindcast(first, last, issued, name, scheduler)) is None:
            begins = min(table.index[0] for table in self._records.sites.values())
            raise InputError(
                f"No day from {first.date()} to {last.date()} can be forecast from. {self._rule} "
                f"The data runs from {begins.date()} to {self._records.last_day.date()}."
            )
        return result

    def to_state(self) -> State:
        return storage.to_state(self, self._records, self.drivers_)

    @classmethod
    def from_state(cls, state: State) -> Self:
        settings, records, drivers = storage.from_state(state)
        forecaster = cls(**settings)
        forecaster.records_, forecaster.drivers_ = records, drivers
        return forecaster

    @property
    def _records(self) -> Records:
        if not hasattr(self, "records_"):
            raise InputError("This Forecaster has no record yet. Call fit first.")
        return self.records_

    def _hindcast(
        self,
        first: pd.Timestamp,
        last: pd.Timestamp,
        future: Future | None,
        name: str | None,
        scheduler: Scheduler,
    ) -> Hindcast | None:
        name = name or ("custom" if callable(self.model) else self.model)
        found = self._findings(first, last, future, name, scheduler)
        if (table := _joined(found, "table")) is None:
            return None
        extras = self._extras(found, future)
        if any(each.skipped for each in found.values()):
            extras["notes"].append(self._rule)
        return Hindcast(table, scores(table), **extras)

    def _findings(
        self,
        first: pd.Timestamp,
        last: pd.Timestamp,
        future: Future | None,
        model_name: str | None,
        scheduler: Scheduler,
    ) -> dict[str, Findings]:
        """Of each site: a hindcast if that has a name, and else a forecast."""
        sites, settings = self._records.sites, replace(self)  # which leaves the records behind
        end = max(table.index[-1] for table in sites.values()) if model_name else last

        def run(number: int, name: str) -> Run:
            begins, today = sites[name].index[0], None if model_name else last
            record = sites[name].reindex(pd.date_range(begins, end))
            issued = future.at(name, begins, self.horizon, today) if future else {}
            return Run(
                settings, number, name, record, self.drivers_, issued, first, last, model_name
            )

        threads = max(CORES, jax.local_device_count())
        results = mapped(Run.findings, starmap(run, enumerate(sites)), scheduler, threads)
        return dict(zip(sites, tracked(results, "Sites", len(sites)), strict=True))

    def _future(self, future: Data | None) -> Future | None:
        if future is None:
            return None
        issued = Future(future, self._records)
        self._require_daily(issued.sub_daily)
        return issued

    def _require_daily(self, sub_daily: list[str]) -> None:
        if isinstance(self.inflow, WaterBalance) and self.inflow.rain in sub_daily:
            raise InputError(
                f"The water balance needs each day's total of {self.inflow.rain}, in one row."
            )

    def _extras(self, found: dict[str, Findings], future: Future | None) -> dict[str, Any]:
        """What both kinds of result hold."""
        said = notes.merged({name: each.notes for name, each in found.items()})
        tables = {name: _joined(found, name) for name in ("uncertainty", "parameters", "selection")}
        told = [*self._records.notes, *(future.notes if future else ()), *said]
        return tables | {"records": self._records, "notes": told}

    @property
    def _needed(self) -> str:
        count = (
            f"{FEWEST} days" if self.model == "default" else f"{FEWEST + len(self.drivers_)} steps"
        )
        return f"{count} with {self._records.target.name} above zero"

    @property
    def _too_short(self) -> str:
        return f"The record is too short to forecast: it needs {self._needed}."

    @property
    def _rule(self) -> str:
        return f"A forecast needs {self._needed}, and a value within the last {STALEST} days."

    def _check(self) -> None:
        if not callable(self.model):
            require_choice("The model", self.model, ("default", "paper"))
        require_choice("The sampler", self.sampler, ("auto", "nuts", "sequential"))
        require_choice("The step", str(self.step), ("1", "7", "14"))
        longest = LIMITS["days ahead"]
        if self.horizon not in range(self.step, longest + 1):
            raise InputError(f"The horizon must be from {self.step} to {longest} days.")
        if self.threshold is not None and not 0 <= self.threshold < np.inf:
            raise InputError("The threshold must be a number from zero up.")
        if not (self.calibration[0] > 0 and (self.sigma_obs is None or self.sigma_obs > 0)):
            raise InputError("The calibration's slope and sigma_obs must be above zero.")
        papers = ("step", "select_drivers", "sampler", "calibration", "sigma_obs")
        changed = [name for name in papers if getattr(self, name) != getattr(Forecaster, name)]
        if changed and self.model == "default":
            raise InputError(
                f"{changed[0]} is a setting of the paper's model. Choose that with --model paper, "
                "or leave it out: the default takes any spacing, and weighs drivers itself."
            )


def _joined(found: dict[str, Findings], field: str) -> Any:
    """The sites' tables of one kind, or None if there are none."""
    tables = {
        name: own for name, each in found.items() if (own := getattr(each, field)) is not None
    }
    if not tables:
        return None
    joined = pd.concat(tables, names=["site_id"])
    return (joined if "site_id" in joined else joined.reset_index(0)).reset_index(drop=True)
