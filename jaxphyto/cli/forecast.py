"""jaxphyto forecast and jaxphyto hindcast"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import jaxphyto
from jaxphyto.cli import options
from jaxphyto.cli.options import option
from jaxphyto.cli.runner import Outcome
from jaxphyto.core.errors import InputError

if TYPE_CHECKING:
    import xarray as xr

    from jaxphyto.forecast.forecaster import Forecaster

_DATA, _PAPER, _INFLOW, _SUBMISSION = "Data", "The paper's model", "Inflow", "Submission"


@dataclass(frozen=True, kw_only=True)
class Record:
    """What both commands take."""

    file: Annotated[Path, Argument(help="A dated table, or a forecasting challenge's targets.")]
    target: Annotated[str, option("The chlorophyll, or another amount.")]
    driver: Annotated[
        list[str] | None, option("Weather or flow that may help. Repeat for more.")
    ] = None
    future: Annotated[Path | None, option("Forecasts of the drivers.", metavar="FILE")] = None
    horizon: Annotated[int, option("The last day ahead.", metavar="DAYS")] = 14
    model: Annotated[
        Literal["default", "paper"],
        Option("--model", "--recipe", help="paper is Woelmer et al. (2022)."),
    ] = "default"
    threshold: Annotated[
        float | None, Option(help="Where a bloom begins. Default: the 95th percentile so far.")
    ] = None
    site: Annotated[
        list[str] | None, option("A site to keep, or a name for the only one.", _DATA)
    ] = None
    history: Annotated[Path | None, option("Earlier samples.", _DATA, "FILE")] = None
    history_target: Annotated[
        str | None, option("The target's name there, if it differs.", _DATA)
    ] = None
    exclude: Annotated[
        list[str] | None, option("Dates to leave out of fits and scores.", _DATA, "START:END")
    ] = None
    level: Annotated[float | None, option("The depth to use, of several.", _DATA, "METRES")] = None
    step: Annotated[int, option("Days in one step.", _PAPER, "1|7|14")] = 1
    select_drivers: Annotated[
        bool, options.flag("--select-drivers", "Choose them by AICc.", _PAPER)
    ] = False
    sampler: Annotated[
        Literal["auto", "nuts", "sequential"],
        option("auto is NUTS for a forecast, and sequential for a hindcast.", _PAPER, None),
    ] = "auto"
    rain: Annotated[str | None, option("Daily rain, for --discharge or --catchment.", _INFLOW)] = (
        None
    )
    discharge: Annotated[str | None, option("A gauged inflow, to forecast from rain.", _INFLOW)] = (
        None
    )
    catchment: Annotated[
        tuple[float, float, str, str] | None,
        option(
            "For a water balance: area, latitude, and the day's lowest and highest temperature.",
            _INFLOW,
            "KM2 DEGREES NAME NAME",
        ),
    ] = None
    scheduler: options.Scheduler = None
    read: options.Reading
    seed: options.Seed = 0

    def fitted(self) -> tuple["Forecaster", "xr.Dataset | None"]:
        """The forecaster, and the drivers' forecasts."""
        same = ("model", "horizon", "threshold", "step", "select_drivers", "sampler")
        settings = {name: getattr(self, name) for name in same}
        forecaster = jaxphyto.Forecaster(**settings, inflow=self._inflow(), random_state=self.seed)
        forecaster.fit(
            self.read(self.file),
            self.target,
            self.driver or (),
            sites=self.site or (),
            history=self.read(self.history) if self.history else None,
            history_target=self.history_target,
            exclude=self.exclude or (),
            level=self.level,
        )
        return forecaster, self.read(self.future) if self.future else None

    def _inflow(self) -> Any:
        rain, discharge, catchment = self.rain, self.discharge, self.catchment
        if rain and discharge and not catchment:
            return jaxphyto.forecast.Discharge(discharge, rain)
        if rain and catchment and not discharge:
            area, latitude, coldest, warmest = catchment
            return jaxphyto.forecast.WaterBalance(rain, coldest, warmest, area, latitude)
        if rain or discharge or catchment:
            raise InputError("An inflow model needs --rain, and --discharge or --catchment.")
        return None


def forecast(
    record: Record,
    track_days: Annotated[
        int, Option(min=0, help="Past days to hindcast for the report's track record.")
    ] = 365,
    model_id: Annotated[str, option("Your model's name.", _SUBMISSION)] = "jaxphyto",
    project_id: Annotated[
        str | None, option("Default: the file's, or neon4cast.", _SUBMISSION)
    ] = None,
    variable: Annotated[str | None, option("The target's name there.", _SUBMISSION)] = None,
) -> Outcome:
    """Forecast the days after a record ends."""
    from jaxphyto.report.forecast import forecast_page

    forecaster, drivers = record.fitted()
    result = forecaster.forecast(drivers, track_days, scheduler=record.scheduler)
    written = {
        "forecast.csv": result.submission(model_id, project_id, variable),
        "summary.csv": result.summary,
        "scores.csv": result.track_record and result.track_record.scores,
    }
    shown = result.summary.drop(columns=["issue_date", "threshold", "data_age_days"])
    if shown.site_id.nunique() > 1:
        shown = shown.groupby("site_id").tail(1)
    return _outcome(forecast_page(result), result, written, shown)


def hindcast(
    record: Record,
    start: Annotated[str, option("The first issue date.", metavar="DATE")],
    end: Annotated[str, option("The last issue date.", metavar="DATE")],
    model_id: Annotated[str | None, option("The model's name in the results.")] = None,
) -> Outcome:
    """Forecast from each past day with what was known then, and score that against two nulls."""
    from jaxphyto.report.forecast import headline_scores, hindcast_page

    forecaster, drivers = record.fitted()
    result = forecaster.hindcast(start, end, drivers, model_id, scheduler=record.scheduler)
    written = {"hindcast.csv": result.table, "scores.csv": result.scores}
    return _outcome(hindcast_page(result), result, written, headline_scores(result))


def _outcome(page: Any, result: Any, written: dict[str, Any], shown: Any) -> Outcome:
    for name in ("uncertainty", "parameters", "selection"):
        written[f"{name}.csv"] = getattr(result, name)
    if shown.site_id.nunique() == 1:
        shown = shown.drop(columns="site_id")
    records = result.records
    return Outcome(
        page,
        written,
        shown.map(_rounded) if len(shown) else None,
        records.rows_used,
        records.rows_dropped,
    )


def _rounded(value: object) -> object:
    return float(f"{value:.3g}") if isinstance(value, float) else value
