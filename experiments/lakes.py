"""The data and the settings of Woelmer et al. (2022), which its two experiments share."""

import argparse
from collections.abc import Callable
from pathlib import Path

import common
import pandas as pd

import jaxphyto
from jaxphyto import synthetic
from jaxphyto.cli.runner import Outcome, run
from jaxphyto.core.variables import Variable
from jaxphyto.forecast import Discharge
from jaxphyto.report.forecast import at_horizons

CHLOROPHYLL, LIGHT, FLOW, RAIN = "chla_ugL", "shortwave_Wm2", "discharge_cms", "precip_mm"
TARGET = Variable("chlorophyll", "ug/L")
SLOPE, OFFSET = 0.55, -0.0308  # from the sonde to the CTD
GAUGE = Discharge(FLOW, RAIN, (0.0010803, 0.9478724, 0.3478991 / 1000, 0.00965))
FILES = {
    "falling_creek": "fcr_daily.csv",
    "weather": "fcr_gefs_daily_ensemble.csv.gz",
    "casts": "fcr_weekly_training_2013_2016.csv",
    "beaverdam": "bvr_daily.csv",
    "beaverdam_casts": "bvr_history_2013_2019.csv",
}


def main(name: str, description: str, work: Callable[[dict, int], Outcome]) -> None:
    parser = argparse.ArgumentParser(description=description)
    files = ", ".join(FILES.values())
    parser.add_argument("--data", type=Path, help=f"a folder with {files}; default: synthetic")
    args = common.parsed(parser, name)
    paths = {key: args.data / file for key, file in FILES.items()} if args.data else {}

    def on_data(_) -> Outcome:
        return work(_real(paths) if paths else _synthetic(args.seed), args.seed)

    run(name, vars(args), list(paths.values()), on_data)


def papers_model(step: int, inflow, seed: int) -> jaxphyto.Forecaster:
    settings = {"calibration": (SLOPE, OFFSET), "sigma_obs": 0.21, "random_state": seed}
    return jaxphyto.Forecaster("paper", threshold=17.1, inflow=inflow, step=step, **settings)


def beside_paper(scores: pd.DataFrame, published: dict, key: str) -> pd.DataFrame:
    """Our RMSE and the paper's, for each value of `key` and each horizon that it gives."""
    ours = scores[scores.period == "all"].set_index([key, "horizon_days"]).rmse
    table = pd.DataFrame({"rmse": ours, "paper_rmse": pd.Series(published)})
    return table.reindex(list(published)).rename_axis([key, "horizon_days"]).reset_index()


def panels(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    split = {name: at_horizons(table) for name, table in tables.items()}
    return {f"{name}, {at}": rows for name, each in split.items() for at, rows in each.items()}


def without_observation_error(uncertainty: pd.DataFrame) -> pd.DataFrame:
    """The paper splits the variance of the latent state."""
    rows = uncertainty.drop(columns="observation")
    shares = rows.loc[:, "process":]
    total = shares.sum(axis=1)
    return rows.assign(variance=rows.variance * total, **shares.div(total, axis=0))


def _real(paths: dict[str, Path]) -> dict:
    data = {key: jaxphyto.read(path).to_dataframe() for key, path in paths.items()}
    casts, others = data["casts"], data["beaverdam_casts"]
    data["casts"] = pd.DataFrame(
        {
            "date": casts.Date,
            CHLOROPHYLL: (casts.Chla_sqrt**2 - OFFSET) / SLOPE,
            LIGHT: casts.ShortWave_mean,
            FLOW: casts.mean_flow,
        }
    )
    others[CHLOROPHYLL] = (others.chla_ctd_ugL - OFFSET) / SLOPE
    return data


def _synthetic(seed: int) -> dict:
    first, second = (synthetic.reservoir("2013-01-01", seed=seed + each) for each in (0, 1))
    weather = [LIGHT, RAIN, "air_temp_C", "air_temp_min_C", "air_temp_max_C"]
    recent = first[first.date >= "2018-08-06"]
    summers = first.date.dt.month.between(5, 10) & (first.date.dt.year < 2017)
    sampled = summers & (first.index % 7 == 0)
    second[weather] = first[weather]
    return {
        "falling_creek": recent,
        "weather": synthetic.weather_forecasts(recent, seed=seed),
        "casts": first[sampled],
        "beaverdam": second[second.date >= "2020-06-25"],
        "beaverdam_casts": second.assign(**{CHLOROPHYLL: second[CHLOROPHYLL].where(sampled)}),
    }
