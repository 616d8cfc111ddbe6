"""jaxphyto forecast and jaxphyto hindcast"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import jaxphyto
from jaxphyto.cli import options
from jaxphyto.cli.options import option
from jaxphyto.cli.runner import Outcome, run
from jaxphyto.core.errors import InputError

if TYPE_CHECKING:
    import xarray as xr

    from jaxphyto.forecast.forecaster import Forecaster

_DATA, _PAPER, _INFLOW, _SUBMISSION = "Data", "The paper's model", "Inflow", "Submission"


File = Annotated[Path, Argument(help="A dated table, or a forecasting challenge's targets.")]
Target = Annotated[str, option("The chlorophyll, or another amount.")]
Driver = Annotated[list[str] | None, option("Weather or flow that may help. Repeat for more.")]
Future = Annotated[Path | None, option("Forecasts of the drivers.", metavar="FILE")]
Horizon = Annotated[int, option("The last day ahead.", metavar="DAYS")]
Model = Annotated[Literal["default", "paper"], Option(help="paper is Woelmer et al. (2022).")]
Threshold = Annotated[
    float | None, Option(help="Where a bloom begins. Default: the 95th percentile so far.")
]
Site = Annotated[list[str] | None, option("A site to keep, or a name for the only one.", _DATA)]
History = Annotated[Path | None, option("Earlier samples.", _DATA, "FILE")]
HistoryTarget = Annotated[str | None, option("The target's name there, if it differs.", _DATA)]
Exclude = Annotated[
    list[str] | None, option("Dates to leave out of the fit and the scores.", _DATA, "START:END")
]
Level = Annotated[float | None, option("The depth to use, of several.", _DATA, "METRES")]
Step = Annotated[int, option("Days in one step.", _PAPER, "1|7|14")]
SelectDrivers = Annotated[bool, options.flag("--select-drivers", "Choose them by AICc.", _PAPER)]
Sampler = Annotated[
    Literal["auto", "nuts", "sequential"],
    option("auto is NUTS for a forecast, and sequential for a hindcast.", _PAPER, None),
]
Rain = Annotated[str | None, option("Daily rain, for --discharge or --catchment.", _INFLOW)]
Discharge = Annotated[str | None, option("A gauged inflow, to forecast from rain.", _INFLOW)]
Catchment = Annotated[
    tuple[float, float, str, str] | None,
    option(
        "For a water balance: area, latitude, and the daily lowest and highest air temperature.",
        _INFLOW,
        "KM2 DEGREES NAME NAME",
    ),
]


def forecast(
    file: File,
    target: Target,
    driver: Driver = None,
    future: Future = None,
    horizon: Horizon = 14,
    model: Model = "default",
    threshold: Threshold = None,
    track_days: Annotated[
        int, Option(min=0, help="Past days to hindcast for the report's track record.")
    ] = 365,
    site: Site = None,
    history: History = None,
    history_target: HistoryTarget = None,
    exclude: Exclude = None,
    level: Level = None,
    step: Step = 1,
    select_drivers: SelectDrivers = False,
    sampler: Sampler = "auto",
    rain: Rain = None,
    discharge: Discharge = None,
    catchment: Catchment = None,
    model_id: Annotated[str, option("Your model's name.", _SUBMISSION)] = "jaxphyto",
    project_id: Annotated[
        str | None, option("Default: the file's, or neon4cast.", _SUBMISSION)
    ] = None,
    variable: Annotated[str | None, option("The target's name there.", _SUBMISSION)] = None,
    out: options.Out = Path("results/forecast"),
    overwrite: options.Overwrite = False,
    seed: options.Seed = 0,
) -> None:
    """Forecast the days after a record ends."""
    arguments = dict(locals())

    def work() -> Outcome:
        from jaxphyto.report.forecast import forecast_page

        forecaster, drivers = _fitted(arguments)
        result = forecaster.forecast(drivers, track_days)
        written = {
            "forecast.csv": result.submission(model_id, project_id, variable),
            "summary.csv": result.summary,
            "scores.csv": result.track_record and result.track_record.scores,
        }
        shown = result.summary.drop(columns=["issue_date", "threshold", "data_age_days"])
        if shown.site_id.nunique() > 1:
            shown = shown.groupby("site_id").tail(1)
        return _outcome(forecast_page(result), result, written, shown)

    run("forecast", arguments, [each for each in (file, future, history) if each], work)


def hindcast(
    file: File,
    target: Target,
    start: Annotated[str, option("The first issue date.", metavar="DATE")],
    end: Annotated[str, option("The last issue date.", metavar="DATE")],
    driver: Driver = None,
    future: Future = None,
    horizon: Horizon = 14,
    model: Model = "default",
    threshold: Threshold = None,
    site: Site = None,
    history: History = None,
    history_target: HistoryTarget = None,
    exclude: Exclude = None,
    level: Level = None,
    step: Step = 1,
    select_drivers: SelectDrivers = False,
    sampler: Sampler = "auto",
    rain: Rain = None,
    discharge: Discharge = None,
    catchment: Catchment = None,
    model_id: Annotated[str | None, option("The model's name in the results.")] = None,
    out: options.Out = Path("results/hindcast"),
    overwrite: options.Overwrite = False,
    seed: options.Seed = 0,
) -> None:
    """Forecast from each past day with what was known then, and score that against two nulls."""
    arguments = dict(locals())

    def work() -> Outcome:
        from jaxphyto.report.forecast import headline_scores, hindcast_page

        forecaster, drivers = _fitted(arguments)
        result = forecaster.hindcast(start, end, drivers, model_id)
        written = {"hindcast.csv": result.table, "scores.csv": result.scores}
        return _outcome(hindcast_page(result), result, written, headline_scores(result))

    run("hindcast", arguments, [each for each in (file, future, history) if each], work)


def _fitted(given: dict[str, Any]) -> tuple["Forecaster", "xr.Dataset | None"]:
    """The forecaster, and the drivers' forecasts."""
    same = ("model", "horizon", "threshold", "step", "select_drivers", "sampler")
    forecaster = jaxphyto.Forecaster(
        **{name: given[name] for name in same},
        inflow=_inflow(given["rain"], given["discharge"], given["catchment"]),
        random_state=given["seed"],
    )
    forecaster.fit(
        jaxphyto.read(given["file"]),
        given["target"],
        given["driver"] or (),
        sites=given["site"] or (),
        history=given["history"] and jaxphyto.read(given["history"]),
        history_target=given["history_target"],
        exclude=given["exclude"] or (),
        level=given["level"],
    )
    return forecaster, given["future"] and jaxphyto.read(given["future"])


def _inflow(rain: str | None, discharge: str | None, catchment: tuple | None) -> Any:
    if rain and discharge and not catchment:
        return jaxphyto.forecast.Discharge(discharge, rain)
    if rain and catchment and not discharge:
        area, latitude, coldest, warmest = catchment
        return jaxphyto.forecast.WaterBalance(rain, coldest, warmest, area, latitude)
    if rain or discharge or catchment:
        raise InputError("An inflow model needs --rain, and one of --discharge and --catchment.")
    return None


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
