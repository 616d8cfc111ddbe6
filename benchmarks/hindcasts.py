"""hindcast: 592 issue days, from Python and as a command, against daily refits in JAGS."""

import shutil
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from harness import DATA, Plan, Row, clocked, median, timed, timed_command
from peers import jags

import jaxphyto

LAKES = DATA / "lakes"
DAYS = pd.date_range("2019-01-02", "2020-08-15")
DRIVERS = ["shortwave_Wm2", "discharge_cms"]


def rows(plan: Plan) -> Iterator[Row]:
    if LAKES.exists():
        record = pd.read_csv(LAKES / "fcr_daily.csv", parse_dates=["date"])
    else:
        record = jaxphyto.synthetic.reservoir()
    record = record[record.date >= "2018-08-15"]
    sample = DAYS[len(DAYS) // 2 :][:1] if plan.quick else DAYS[59::118]  # the middles of fifths
    peer, seconds, agreement = f"JAGS each day, from {len(sample)} of them", None, None
    if plan.peers and shutil.which("jags"):
        runs = [clocked(lambda day=day: _jags(record, day)) for day in sample]
        seconds = len(DAYS) * statistics.mean(run[0] for run in runs)
        agreement = _agreement(record, sample[-1], runs[-1][1])

    for model in ("paper", "default"):
        ours = timed(_from_python, record, model, repeats=plan.repeats(3))
        check = agreement if agreement and model == "paper" else _coverage(ours.answer, model)
        yield Row(f"hindcast of 592 days, {model}", ours, *check, peer, seconds)

    with tempfile.TemporaryDirectory() as name:
        record.to_csv((folder := Path(name)) / "lake.csv", index=False)
        weather = LAKES / "fcr_gefs_daily_ensemble.csv.gz"
        if not weather.exists():
            weather = folder / "weather.csv.gz"
            jaxphyto.synthetic.weather_forecasts(record).to_csv(weather, index=False)
        line = ["hindcast", "lake.csv", "--target", "chla_ugL", "--start", DAYS[0].date()]
        line += ["--end", DAYS[-1].date(), "--driver", DRIVERS[0], "--discharge", DRIVERS[1]]
        line += ["--rain", "precip_mm", "--future", weather, "--model"]
        for model in ("paper", "default"):
            ours = median([timed_command(folder, *line, model) for _ in range(plan.repeats(3))])
            check = _coverage(pd.read_csv(folder / "out/scores.csv"), model)
            yield Row(f"`hindcast` with weather ensembles, {model}", ours, *check, peer, seconds)


def _from_python(record: pd.DataFrame, model: str):
    forecaster = jaxphyto.Forecaster(model)
    return lambda: forecaster.fit(record, "chla_ugL", DRIVERS).hindcast(DAYS[0], DAYS[-1]).scores


def _coverage(scores: pd.DataFrame, model: str) -> tuple[str, bool]:
    held = scores.coverage[(scores.model == model) & (scores.period == "all")].iloc[0]
    return f"95% intervals hold {held:.0%} at 1 day", 0.85 < held < 0.995


def _jags(record: pd.DataFrame, day: pd.Timestamp) -> np.ndarray:
    known = record[record.date <= day]
    roots = np.sqrt(np.maximum(0.55 * known.chla_ugL.to_numpy() - 0.0308, 0))
    return jags.refit(roots, *known[DRIVERS].interpolate().to_numpy().T)


def _agreement(record: pd.DataFrame, day: pd.Timestamp, draws: np.ndarray) -> tuple[str, bool]:
    model = jaxphyto.Forecaster("paper", calibration=(0.55, -0.0308), sigma_obs=0.21)
    ours = model.fit(record, "chla_ugL", DRIVERS).hindcast(DAYS[0], day).parameters[:5]
    apart = np.abs(ours["mean"] - draws.mean(axis=1)) / draws.std(axis=1)
    spread = np.abs(ours.sd / draws.std(axis=1) - 1)
    check = f"means within {apart.max():.2f} sd of JAGS's, sds {spread.max():.0%}"
    return check, apart.max() < 0.3 and spread.max() < 0.2
