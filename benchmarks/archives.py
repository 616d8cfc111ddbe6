"""Commands on a synthetic Zarr store of 100 million cells, with their memory capped at 2 GB."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from commands import CURVES, LAW
from harness import DRIVERS, Plan, Row, require, timed_command

import jaxphyto

CAP = 2_000_000_000
TRUTH = [1.9e-6, 1e-7, 2e-10, 34.3]


def rows(plan: Plan) -> Iterator[Row]:
    require("zarr", "netCDF4")
    with TemporaryDirectory() as name:
        folder = Path(name)
        cells = _write_archive(folder / "ocean.zarr", 6 if plan.quick else 100)

        def capped(*arguments):
            ours = timed_command(folder, *arguments, again=False, cap=CAP)
            return ours, ours.peak is not None and ours.peak < CAP / 1e9

        ours, within = capped("recover", "ocean.zarr", *LAW.split())
        error = np.abs(pd.read_csv(folder / "out/constants.csv").estimate[:4] / TRUTH - 1).max()
        check = f"constants within {error:.0e}"
        yield Row(f"`recover`, {cells:,} cells", ours, check, within and error < 1e-3)
        (folder / "out").rename(folder / "law")

        ours, within = capped("explain", "ocean.zarr", *CURVES.split())
        left = 1 - pd.read_csv(folder / "out/metrics.csv").r2.iloc[-1]
        yield Row(
            f"`explain`, {cells:,} cells", ours, f"1 - R2 is {left:.0e}", within and left < 1e-3
        )
        (folder / "out").rename(folder / "ensemble")

        sample = {"time": [0, 3, -1], "lat": slice(1, None, 7), "lon": slice(2, None, 11)}
        for model, format, file in (("law", "netcdf", "nc"), ("ensemble", "zarr", "zarr")):
            ours, within = capped("predict", model, "ocean.zarr", "--format", format)
            data = jaxphyto.read(folder / "ocean.zarr").isel(sample)
            expected = jaxphyto.predict(jaxphyto.load(folder / model), data).to_dataarray()
            with jaxphyto.read(folder / f"out/predictions.{file}") as written:
                found = written[list(expected["variable"].values)].isel(sample).to_dataarray()
                same = np.array_equal(found, expected, equal_nan=True)
            check = f"{expected[0].size:,} cells equal those predicted in memory"
            yield Row(
                f"`predict`, {model} to {format}, {cells:,} cells", ours, check, within and same
            )


def _write_archive(path: Path, months: int) -> int:
    """The synthetic ocean on 1,000 by 1,000 cells, with noise of each one's own."""
    ocean, rng = jaxphyto.synthetic.ocean()[DRIVERS], np.random.default_rng(5)
    axes = {name: np.linspace(*ocean[name].values[[0, -1]], 1000) for name in ("lat", "lon")}
    for number, date in enumerate(pd.date_range("2000-01-01", periods=months, freq="MS")):
        month = (
            ocean.isel(month=number % 12, drop=True).sel(axes, method="nearest").assign_coords(axes)
        )
        month = month.map(lambda a: a.copy(data=a.values * rng.lognormal(0, 0.05, a.shape)))
        month = jaxphyto.synthetic.scenario1(month).astype("f4").expand_dims(time=[date])
        how = (
            {"append_dim": "time"}
            if number
            else {"encoding": {n: {"chunks": (1, 500, 1000)} for n in month}}
        )
        month.to_zarr(path, zarr_format=2, consolidated=False, **how)
    return months * 1000**2
