"""Every command from start to finish, on a small synthetic file and on a large one."""

import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from harness import DRIVERS, Plan, Row, fields, require, timed_command

from jaxphyto import synthetic

LAW = "--target biomass --nutrient po4 --nutrient fe --light irr_mix"
CURVES = "--target biomass --predictor po4 --predictor fe --predictor irr_mix"
SENSORS = "--feature temperature --feature salinity --feature chlorophyll"
STAGES = (
    "--stage density --stage production --predictor depth --predictor profile --predictor sewage"
)
SMALL = [
    ("inspect", "stations.csv", ""),
    ("recover", "stations.csv", LAW),
    ("explain", "stations.csv", CURVES),
    ("predict explain", "stations.csv", ""),
    ("compare recover", "explain", ""),
    ("forecast", "lake.csv", "--target chla_ugL"),
    ("hindcast", "lake.csv", "--target chla_ugL --start 2021-01-01 --end 2021-01-31"),
    ("habitats", "tow.csv", SENSORS),
    ("cascade", "sites.csv", STAGES),
]
LARGE = [
    ("inspect", "logger.csv", ""),
    ("recover", "ocean.nc", LAW),
    ("explain", "ocean.nc", CURVES),
    ("predict explain", "logger.csv", ""),
    ("forecast", "lakes.csv", "--target chla_ugL"),
    ("hindcast", "lakes.csv", "--target chla_ugL --start 2019-01-01 --end 2021-08-31"),
    ("habitats", "cruise.csv", SENSORS),
    ("cascade", "survey.csv", STAGES),
]


def rows(plan: Plan) -> Iterator[Row]:
    require("netCDF4")
    with TemporaryDirectory() as name:
        sizes = _write_inputs(folder := Path(name), plan.quick)
        for command, file, options in SMALL if plan.quick else SMALL + LARGE:
            ours = timed_command(folder, *command.split(), file, *options.split())
            verb, size = command.split()[0], sizes.get(file)
            if verb == "inspect":
                check, right = "counts the rows", f"{size:,} rows" in ours.answer
            else:
                record = json.loads((folder / "out/run.json").read_text())
                check = "accounts for every row" if size else "writes its curves"
                counted = record["rows_used"] + record["rows_dropped"]
                right = counted == size if size else "curves.csv" in record["contents"]
                if not (folder / verb).exists():
                    (folder / "out").rename(folder / verb)
            yield Row(f"`{verb}`" + (f", {size:,} rows" if size else ""), ours, check, right)


def _write_inputs(folder: Path, quick: bool) -> dict[str, int]:
    rng, ocean = np.random.default_rng(7), fields()[[*DRIVERS, "biomass"]]
    ocean["biomass"] = ocean.biomass * rng.normal(1, 0.1, ocean.biomass.shape)
    ocean.to_netcdf(folder / "ocean.nc")
    cells = ocean.to_dataframe().dropna().reset_index(drop=True)
    tables = {
        "stations.csv": cells.sample(300, random_state=rng),
        "lake.csv": synthetic.reservoir(seed=7),
        "tow.csv": synthetic.transect(5, seed=7),
        "sites.csv": synthetic.seagrass(seed=7),
    }
    if not quick:
        tables |= {
            "logger.csv": cells.sample(1_000_000, replace=True, random_state=rng),
            "lakes.csv": pd.concat(
                synthetic.reservoir(seed=n).assign(site_id=n) for n in range(20)
            ),
            "cruise.csv": synthetic.transect(250, seed=7),
            "survey.csv": synthetic.seagrass(4000, seed=7),
        }
    for name, table in tables.items():
        table.to_csv(folder / name, index=False, float_format="%.8g")
    return {name: len(table) for name, table in tables.items()} | {"ocean.nc": ocean.biomass.size}
