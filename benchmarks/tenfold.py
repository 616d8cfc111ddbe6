"""Each method from Python at its paper's size and at ten times that, on synthetic data."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr
from harness import DRIVERS, Plan, Row, require, timed
from peers import numpy_bling

import jaxphyto
from jaxphyto import synthetic


def rows(plan: Plan) -> Iterator[Row]:
    for prepare in (_recover, _explain, _bling, _hindcast, _paper_hindcast, _cascade, _habitats):
        for times in (1,) if plan.quick else (1, 10):
            ours = timed(prepare, times, again=False)
            yield Row(ours.answer[0], ours, *ours.answer[1:])


def _ocean(times: int) -> xr.Dataset:
    """The synthetic ocean's 6,444 cells, repeated around the globe with noise of their own."""
    ocean, rng = synthetic.ocean()[DRIVERS], np.random.default_rng(3)
    copies = (ocean.assign_coords(lon=ocean.lon + n / times) for n in range(times))
    ocean = xr.concat(list(copies), "lon").sortby("lon")
    return synthetic.scenario1(
        ocean.map(lambda a: a.copy(data=a.values * rng.lognormal(0, 0.05, a.shape)))
    )


def _rows(data: xr.Dataset, result) -> str:
    rows, used = int(data.biomass.count()), len(result.samples)
    return f"{rows:,} rows" + f", of which {used:,} are sampled" * (used < rows)


def _recover(times: int):
    data, recover = _ocean(times), jaxphyto.recover
    data["biomass"] = data.biomass * np.random.default_rng(4).normal(1, 0.2, data.biomass.shape)

    def fit():
        result = recover(data, "biomass", DRIVERS[:2], DRIVERS[2])
        error = np.abs(result.constants.estimate[:4] / [1.9e-6, 1e-7, 2e-10, 34.3] - 1).max()
        return (
            f"recover, {_rows(data, result)}",
            f"constants within {error:.1%}",
            error < 0.05,
        )

    return fit


def _explain(times: int):
    data, explain = _ocean(times), jaxphyto.explain

    def fit():
        result = explain(data, "biomass", DRIVERS)
        left = 1 - result.metrics.r2.iloc[-1]
        return f"explain, {_rows(data, result)}", f"1 - R2 is {left:.0e}", left < 1e-3

    return fit


def _bling(times: int):
    from jaxphyto.growth import Bling, Conditions, simulate_bling
    from jaxphyto.synthetic.scenarios import MONTHS

    year = synthetic.daily_year(synthetic.ocean())
    *days, lengths = (np.tile(each.astype("f4"), times) for each in (*year.days, year.day_length))

    *few, hours = (each[:, -50:] for each in (*days, lengths))
    expected = numpy_bling.monthly_means(few, hours, MONTHS, (few[3][0], 0 * hours[0]))[1, 2:]

    def simulate():
        means = np.asarray(
            simulate_bling(Bling(), Conditions(*days), lengths, MONTHS)["chlorophyll"]
        )
        apart = np.abs(means[2:, -50:] - expected).max() / means.max()
        return f"a BLING year, {means.shape[1]:,} cells", f"{apart:.0e} from NumPy", apart < 1e-3

    return simulate


def _hindcast(times: int, model: str = "default"):
    days = pd.date_range("2000-06-01", periods=592 * times)
    record, forecaster = (
        synthetic.reservoir("2000-01-01", str(days[-1].date())),
        jaxphyto.Forecaster(model),
    )

    def hindcast():
        result = forecaster.fit(record, "chla_ugL", "shortwave_Wm2").hindcast(days[0], days[-1])
        skill = result.scores[
            (result.scores.model == model) & (result.scores.period == "all")
        ].skill
        check = f"CRPS {skill.iloc[-1]:.0%} below persistence at 14 days"
        return f"hindcast, {model}, {len(days):,} days", check, skill.iloc[-1] > 0

    return hindcast


def _paper_hindcast(times: int):
    return _hindcast(times, "paper")


def _cascade(times: int):
    sites, model = synthetic.seagrass(192 * times, seed=3), jaxphyto.CascadeForest()

    def fit():
        r2 = model.fit(sites, ["density", "production"], sites.columns[:18]).metrics_.r2[0]
        return f"cascade, {len(sites):,} sites", f"R2 of density {r2:.2f}", r2 > 0.3

    return fit


def _habitats(times: int):
    require("hdbscan")
    from sklearn.metrics import adjusted_rand_score

    import jaxphyto.habitats.choice
    import jaxphyto.habitats.training

    tow, model = synthetic.transect(111 * times, seed=3), jaxphyto.HabitatModel()

    def fit():
        result = model.fit(tow, ["temperature", "salinity", "oxygen", "chlorophyll"]).map_
        agreement = adjusted_rand_score(tow.truth, result.labels.habitat.fillna(0))
        return (
            f"habitats, {len(result.cells):,} cells",
            f"Rand index {agreement:.2f}",
            agreement > 0.9,
        )

    return fit
