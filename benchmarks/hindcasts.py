"""hindcast: 592 issue days as a command against daily refits in JAGS, and growth with length."""

import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from harness import REAL_FIELDS, Row, Timing, clocked, timed
from peers import jags

import jaxphyto

LAKES = REAL_FIELDS.parents[1] / "lakes"
DAYS = pd.date_range("2019-01-02", "2020-08-15")
DRIVERS = ["shortwave_Wm2", "discharge_cms"]


def rows(quick: bool) -> Iterator[Row]:
    if LAKES.exists():
        record = pd.read_csv(LAKES / "fcr_daily.csv", parse_dates=["date"])
    else:
        record = jaxphyto.synthetic.reservoir()
    record = record[record.date >= "2018-08-15"]
    sample = DAYS[len(DAYS) // 2 :][:1] if quick else DAYS[59::118]  # the middles of five fifths
    peer, seconds, check = f"JAGS each day, from {len(sample)} of them", None, ""
    if shutil.which("jags"):
        runs = [clocked(lambda day=day: _jags(record, day)) for day in sample]
        seconds = len(DAYS) * statistics.mean(run[0] for run in runs)
        check = _agreement(record, sample[-1], runs[-1][1])

    with tempfile.TemporaryDirectory() as folder:
        record.to_csv(Path(folder, "lake.csv"), index=False)
        weather = LAKES / "fcr_gefs_daily_ensemble.csv.gz"
        if not weather.exists():
            weather = Path(folder, "weather.csv.gz")
            jaxphyto.synthetic.weather_forecasts(record).to_csv(weather, index=False)
        driven = ["--driver", DRIVERS[0], "--discharge", DRIVERS[1], "--rain", "precip_mm"]
        driven += ["--future", str(weather)]
        for name, options in {
            "the paper's daily model, with weather ensembles": ["--model", "paper", *driven],
            "the default model, with weather ensembles": driven,
            "the default model": [],
        }.items():
            taken = statistics.median(_command(folder, options) for _ in range(1 if quick else 3))
            path = f"hindcast command, {name}"
            yield Row(path, Timing(taken, taken, None), peer, seconds, check * ("paper" in name))

    for model in ("default", "paper"):
        for years in (2,) if quick else (4, 16, 64):
            yield Row(
                f"hindcast of {years} years, {model}",
                timed(_whole, model, years, repeats=1),
                "none",
                None,
                "",
            )


def _command(folder: str, options: list[str]) -> float:
    line = [sys.executable, "-m", "jaxphyto", "hindcast", "lake.csv", "--target", "chla_ugL"]
    line += ["--start", str(DAYS[0].date()), "--end", str(DAYS[-1].date()), "--overwrite", *options]
    return clocked(lambda: subprocess.run(line, cwd=folder, check=True, capture_output=True))[0]


def _jags(record: pd.DataFrame, day: pd.Timestamp) -> np.ndarray:
    known = record[record.date <= day]
    roots = np.sqrt(np.maximum(0.55 * known.chla_ugL.to_numpy() - 0.0308, 0))
    return jags.refit(roots, *known[DRIVERS].interpolate().to_numpy().T)


def _agreement(record: pd.DataFrame, day: pd.Timestamp, draws: np.ndarray) -> str:
    model = jaxphyto.Forecaster("paper", calibration=(0.55, -0.0308), sigma_obs=0.21)
    ours = model.fit(record, "chla_ugL", DRIVERS).hindcast(DAYS[0], day).parameters[:5]
    apart = np.abs(ours["mean"] - draws.mean(axis=1)) / draws.std(axis=1)
    spread = np.abs(ours.sd / draws.std(axis=1) - 1)
    return f"means within {apart.max():.2f} sd, sds {spread.max():.0%}"


def _whole(model: str, years: int):
    record = jaxphyto.synthetic.reservoir("1950-01-01", f"{1949 + years}-12-31")
    forecaster = jaxphyto.Forecaster(model).fit(record, "chla_ugL", DRIVERS[0])
    return lambda: len(forecaster.hindcast(record.date.min(), record.date.max()).table)
