"""Forecasts and hindcasts from a dated table."""

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

import jax
import numpy as np
import pandas as pd

from jaxphyto.core.errors import InputError, require_choice
from jaxphyto.core.limits import LIMITS
from jaxphyto.core.model import State
from jaxphyto.core.progress import progress
from jaxphyto.core.variables import Variable
from jaxphyto.forecast import notes, storage
from jaxphyto.forecast.default import Default
from jaxphyto.forecast.drivers import Drivers
from jaxphyto.forecast.ensemble import FEWEST, Engine
from jaxphyto.forecast.future import Future
from jaxphyto.forecast.inflow import Discharge, WaterBalance
from jaxphyto.forecast.paper import Paper, Recipe, on_steps, square_root
from jaxphyto.forecast.records import Records, daily_records
from jaxphyto.forecast.results import Forecast, Hindcast, parameter_table
from jaxphyto.forecast.rows import date_span, one_date
from jaxphyto.forecast.scores import NULLS, scores, summarised
from jaxphyto.forecast.selection import ranked_drivers
from jaxphyto.forecast.site import STALEST, Site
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

    def forecast(self, future: Data | None = None, track_days: int = 0) -> Forecast:
        """From the last day of the record.

        Args:
            future: Forecasts of the drivers.
            track_days: How many days before that to hindcast, as a track record.
        """
        today, issued = self._records.last_day, self._future(future)
        summaries, members, splits, sites, said = [], [], [], [], {}
        with jax.enable_x64(True), progress("Forecasting", len(self._records.sites)) as advance:
            for name in self._records.sites:
                site = self._site(name, today, today, issued, live=True)
                if site is None or not site.engine.ready[-1]:
                    said[name] = [self._too_short]
                    continue
                ((day, ensemble),) = site.ensembles(np.array([len(site.observed) - 1]))
                columns = summarised(np.sort(ensemble.members), site.threshold)
                context = {"threshold": site.threshold, "data_age_days": site.ages(day)}
                summaries.append(site.rows(day, **columns, **context))
                members.append(ensemble.members[0])
                splits.append(site.uncertainty(day, ensemble))
                sites.append(site)
                said[name] = notes.on_latest(site.observed)
                advance(1)
        if not sites:
            raise InputError(self._too_short)
        track = None
        if track_days:
            first = today - pd.Timedelta(days=min(track_days, 36500))
            dated = issued if issued and issued.dated else None
            quick = copy(self)
            quick.sampler = "auto"  # NUTS on each of those days would take an hour
            track = quick._hindcast(first, today, dated, None)
        extras = self._extras(sites, said, issued)
        extras["track_record"] = track
        return Forecast(_joined(summaries), np.vstack(members), _joined(splits), **extras)

    def hindcast(
        self, start: Any, end: Any, future: Data | None = None, name: str | None = None
    ) -> Hindcast:
        """From each day between two dates, with what was known on that day.

        Args:
            future: The drivers' forecasts as they were issued.
            name: What to call the model in the results.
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
        if (result := self._hindcast(first, last, issued, name)) is None:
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
        self, first: pd.Timestamp, last: pd.Timestamp, future: Future | None, model: str | None
    ) -> Hindcast | None:
        model = model or ("custom" if callable(self.model) else self.model)
        asked = (last - first).days + 1
        end = max(table.index[-1] for table in self._records.sites.values())
        tables, splits, sites, said = [], [], [], {}
        total = asked * len(self._records.sites)
        with jax.enable_x64(True), progress("Hindcasting", total) as advance:
            for name in self._records.sites:
                site = self._site(name, first, end, future, live=False)
                days = site.issue_days(last) if site else np.array([])
                skipped = asked - len(days)
                said[name] = [f"Days without a forecast: {skipped:,}."] if skipped else []
                advance(skipped)
                if site and len(days):
                    rows, split = site.hindcast(days, model, advance)
                    tables.append(rows)
                    splits.append(split)
                    sites.append(site)
        if not sites:
            return None
        table, rule = _joined(tables), [self._rule] * any(said.values())
        extras = self._extras(sites, said, future)
        extras["notes"] += rule
        return Hindcast(table, scores(table), _joined(splits), **extras)

    def _site(
        self, name: str, first: pd.Timestamp, last: pd.Timestamp, future: Future | None, live: bool
    ) -> Site | None:
        """With a record that reaches `last`, for forecasts from `first` on. None if too short."""
        table = self._records.sites[name]
        table = table.reindex(pd.date_range(table.index[0], last))
        observed = table.pop(self._records.target.name)
        positive = observed.index[observed > 0]
        if len(positive) < FEWEST:
            return None
        first = max(first, positive[FEWEST - 1])
        issued = (
            future.at(name, table.index[0], self.horizon, last if live else None) if future else {}
        )

        def drivers_of(names: list[str]) -> Drivers:
            rng = np.random.default_rng([self.random_state, 0])
            return Drivers(table, names, issued, self.inflow, self.horizon, rng)

        drivers, selection = drivers_of(self.drivers_), None
        if self.model != "default":  # the default takes up a driver whenever it begins
            past = drivers.past.loc[:, drivers.past[:first].count() > 0]
            while self.select_drivers and selection is None:
                if first > last:
                    return None
                selection = self._ranked(observed[:first], past[:first])
                first += pd.Timedelta(days=int(selection is None))
            drivers = drivers_of(list(past) if selection is None else selection.drivers[0])
        arguments = (
            observed,
            drivers.past,
            self.horizon,
            np.random.default_rng([self.random_state, 1]),
        )
        engine: Engine = (
            Default(*arguments)
            if self.model == "default"
            else Paper(*arguments, self._recipe(live))
        )
        earlier = observed[observed.index < first]
        threshold = earlier.quantile(0.95) if self.threshold is None else self.threshold
        leads = np.arange(self.step, self.horizon + 1, self.step)
        return Site(name, observed, drivers, engine, leads, first, float(threshold), selection)

    def _recipe(self, live: bool) -> Recipe:
        own = self.model if callable(self.model) else None
        nuts = bool(own) or self.sampler == "nuts" or (self.sampler == "auto" and live)
        return Recipe(self.step, self.calibration, self.sigma_obs, own, nuts, self.random_state)

    def _ranked(self, observed: pd.Series, drivers: pd.DataFrame) -> pd.DataFrame | None:
        roots = square_root(observed.to_numpy(), self.calibration)
        _, steps = on_steps(roots, drivers.to_numpy(), self.step, (len(roots) - 1) % self.step)
        roots, values, elapsed = map(np.asarray, steps)
        after = np.where(np.abs(elapsed - 1) < 0.5, roots, np.nan)[1:]
        return ranked_drivers(after, roots[:-1], pd.DataFrame(values[1:], columns=drivers.columns))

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

    def _extras(self, sites: list[Site], said: dict[str, list[str]], future: Future | None) -> dict:
        """What both kinds of result hold."""
        parameters, selections = {}, {}
        for site in sites:
            if isinstance(site.engine, Paper):
                parameters[site.name] = parameter_table(site.engine, list(site.drivers.past))
            if (ranked := site.selection) is not None:
                selections[site.name] = ranked.assign(drivers=ranked.drivers.str.join(" + "))
            modelled = self.inflow.name if self.inflow else None
            said[site.name] += notes.on_site(
                site, parameters.get(site.name), self.drivers_, modelled
            )
        told = [*self._records.notes, *(future.notes if future else ()), *notes.merged(said)]
        tables = {"parameters": _by_site(parameters), "selection": _by_site(selections)}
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


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, ignore_index=True)


def _by_site(tables: dict[str, pd.DataFrame]) -> pd.DataFrame | None:
    return (
        pd.concat(tables, names=["site_id"]).reset_index(0).reset_index(drop=True)
        if tables
        else None
    )
