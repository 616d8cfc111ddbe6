"""One site's forecast or hindcast, as a job that any thread, device or worker can take."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from jaxphyto.core.progress import progress
from jaxphyto.fitting.devices import full_precision, on_device
from jaxphyto.forecast import notes
from jaxphyto.forecast.default import Default
from jaxphyto.forecast.drivers import Drivers, Issued
from jaxphyto.forecast.ensemble import FEWEST, Engine
from jaxphyto.forecast.paper import Paper, Recipe, on_steps, square_root
from jaxphyto.forecast.results import parameter_table
from jaxphyto.forecast.scores import summarised
from jaxphyto.forecast.selection import ranked_drivers
from jaxphyto.forecast.site import Site

if TYPE_CHECKING:
    from jaxphyto.forecast.forecaster import Forecaster


class Findings(NamedTuple):
    """Without a `table`, nothing could be forecast."""

    notes: list[str]
    table: pd.DataFrame | None = None
    uncertainty: pd.DataFrame | None = None
    parameters: pd.DataFrame | None = None
    selection: pd.DataFrame | None = None
    members: Any = None
    skipped: int = 0  # days without a forecast


@dataclass(frozen=True)
class Run:
    """Forecasts from `first` to `last`, of the first column of `record`.

    Attributes:
        number: The site's place among the sites, which decides its device.
        model_name: For a hindcast. Without one, this is a forecast from `last`.
    """

    settings: "Forecaster"
    number: int
    name: str
    record: pd.DataFrame
    drivers: list[str]
    issued: dict[str, Issued]
    first: pd.Timestamp
    last: pd.Timestamp
    model_name: str | None

    def findings(self) -> Findings:
        with full_precision(), on_device(self.number):
            site = self._site()
            found = (
                self._hindcast(site, self.model_name) if self.model_name else self._forecast(site)
            )
            if site is None or found.table is None:
                return found
            engine, ranked, inflow = site.engine, site.selection, self.settings.inflow
            fitted = (
                parameter_table(engine, [*site.drivers.past]) if isinstance(engine, Paper) else None
            )
        return found._replace(
            notes=found.notes
            + notes.on_site(site, fitted, self.drivers, inflow.name if inflow else None),
            parameters=fitted,
            selection=None
            if ranked is None
            else ranked.assign(drivers=ranked.drivers.str.join(" + ")),
        )

    def _forecast(self, site: Site | None) -> Findings:
        if site is None or not site.engine.ready[-1]:
            return Findings([])
        ((day, ensemble),) = site.ensembles(np.array([len(site.observed) - 1]))
        columns = summarised(np.sort(ensemble.members), site.threshold)
        table = site.rows(day, **columns, threshold=site.threshold, data_age_days=site.ages(day))
        said, split = notes.on_latest(site.observed), site.uncertainty(day, ensemble)
        return Findings(said, table, split, members=ensemble.members[0])

    def _hindcast(self, site: Site | None, model: str) -> Findings:
        days = site.issue_days(self.last) if site else np.array([])
        skipped = (self.last - self.first).days + 1 - len(days)
        said = [f"Days without a forecast: {skipped:,}."] if skipped else []
        if site is None or not len(days):
            return Findings(said, skipped=skipped)
        with progress("Hindcasting", len(days)) as advance:
            return Findings(said, *site.hindcast(days, model, advance), skipped=skipped)

    def _site(self) -> Site | None:
        """None if the record is too short."""
        settings, table = self.settings, self.record.iloc[:, 1:]
        observed, horizon = self.record.iloc[:, 0], settings.horizon
        positive = observed.index[observed > 0]
        if len(positive) < FEWEST:
            return None
        first = max(self.first, positive[FEWEST - 1])

        def drivers_of(names: list[str]) -> Drivers:
            rng = np.random.default_rng([settings.random_state, 0])
            return Drivers(table, names, self.issued, settings.inflow, horizon, rng)

        drivers, selection = drivers_of(self.drivers), None
        if settings.model != "default":  # the default takes up a driver whenever it begins
            past = drivers.past.loc[:, drivers.past[:first].count() > 0]
            while settings.select_drivers and selection is None:
                if first > observed.index[-1]:
                    return None
                selection = self._ranked(observed[:first], past[:first])
                first += pd.Timedelta(days=int(selection is None))
            drivers = drivers_of(list(past) if selection is None else selection.drivers[0])
        given = observed, drivers.past, horizon, np.random.default_rng([settings.random_state, 1])
        engine: Engine = (
            Default(*given) if settings.model == "default" else Paper(*given, self._recipe())
        )
        earlier = observed[observed.index < first]
        threshold = earlier.quantile(0.95) if settings.threshold is None else settings.threshold
        leads = np.arange(settings.step, horizon + 1, settings.step)
        return Site(self.name, observed, drivers, engine, leads, first, float(threshold), selection)

    def _recipe(self) -> Recipe:
        given = self.settings
        own = given.model if callable(given.model) else None
        nuts = (
            bool(own)
            or given.sampler == "nuts"
            or (given.sampler == "auto" and not self.model_name)
        )
        return Recipe(given.step, given.calibration, given.sigma_obs, own, nuts, given.random_state)

    def _ranked(self, observed: pd.Series, drivers: pd.DataFrame) -> pd.DataFrame | None:
        roots, step = (
            square_root(observed.to_numpy(), self.settings.calibration),
            self.settings.step,
        )
        _, steps = on_steps(roots, drivers.to_numpy(), step, (len(roots) - 1) % step)
        roots, values, elapsed = map(np.asarray, steps)
        after = np.where(np.abs(elapsed - 1) < 0.5, roots, np.nan)[1:]
        return ranked_drivers(after, roots[:-1], pd.DataFrame(values[1:], columns=drivers.columns))
