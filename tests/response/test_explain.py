import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from jaxphyto import InputError, NeuralEnsemble, explain, predict
from jaxphyto.response.curve_fit import fit_monod

DRIVERS = ["po4", "fe", "irr_mix"]
SMALL = {"ensemble": NeuralEnsemble(3, max_steps=60), "trees": 10}


@pytest.fixture(scope="module")
def result(small_ocean):
    return explain(small_ocean, "biomass", DRIVERS, **SMALL)


def test_default_ensemble_on_real_drivers(real_fields, eq1):
    paper = 1.9e-6, 1.025e-4, 2e-10, 34.3
    data = real_fields.assign(b=eq1(real_fields, *paper))
    found = explain(data, "b", DRIVERS, split="random", trees=1)
    assert 1 - found.metrics.set_index(["model", "split"]).r2["ensemble", "test"] <= 1e-4
    columns = found.samples.columns
    for (name, level), curve in found.curves.query("model == 'ensemble'").groupby(
        ["predictor", "percentile"]
    ):
        held = {each: np.percentile(columns[each], level) for each in DRIVERS}
        error = curve["mean"] - eq1(held | {name: curve.value}, *paper)
        assert np.sqrt(np.mean(error**2)) < 0.005 * np.ptp(columns["b"])


def test_whole_sites_are_held_out(result):
    side = result.samples.shaped(result.training, result.target)
    assert float(side.std("month").max()) == 0
    assert result.training.mean() == pytest.approx(0.6, abs=0.03)


def test_the_linear_baseline_matches_statsmodels(result):
    x = sm.add_constant(result.samples.matrix(DRIVERS) / [1e-6, 1e-10, 1])[result.training]
    expected = sm.OLS(result.samples.columns["biomass"][result.training], x).fit()
    assert result.metrics.r2[0] == pytest.approx(expected.rsquared)
    _, sd = result.models["linear"].predict(x[:5, 1:] * [1e-6, 1e-10, 1], return_std=True)
    np.testing.assert_allclose(sd, expected.get_prediction(x[:5]).se_mean, rtol=1e-6)


def test_surfaces_count_every_row_and_follow_the_model(result):
    surface = result.surfaces.query("model == 'ensemble' and predictor_x == 'fe'")
    assert surface.rows.sum() == len(result.samples)
    conditions = {
        "po4": np.median(result.samples.columns["po4"]),
        "fe": surface.x,
        "irr_mix": surface.y,
    }
    np.testing.assert_allclose(surface["mean"], predict(result.model, conditions).biomass_predicted)


def test_curves_are_unsupported_off_the_datas_ridge(rng):
    a = rng.uniform(-1, 1, 1000)
    data = {"a": a, "b": a + rng.normal(0, 0.02, 1000), "y": a**2}
    curve = explain(data, "y", ["a", "b"], **SMALL).curves.query("percentile == 50")
    assert curve[curve.value.abs() < 0.1].supported.all()
    assert not curve[curve.value.abs() > 0.5].supported.any()


@pytest.mark.parametrize("count", [1, 6])
def test_any_number_of_predictors(rng, count):
    data = pd.DataFrame(rng.random((300, count))).add_prefix("x")
    found = explain(data.assign(y=np.sin(3 * data.x0)), "y", data.columns, **SMALL)
    importance = found.importance.query("model == 'ensemble'").importance.to_numpy()
    assert importance[0] == pytest.approx(2, abs=0.4)
    assert (importance[1:] < 0.02).all()


def test_eq4_reads_a_monod_curve_and_declines_others():
    x = np.tile(np.linspace(0, 3e-9, 100), (3, 1))
    scale, k, _ = fit_monod(x, np.stack([2e-6 * x[0] / (2e-10 + x[0]), 1 + 0 * x[0], -x[0]]))
    np.testing.assert_allclose([scale, k], [[2e-6, np.nan, np.nan], [2e-10, np.nan, np.nan]])


def test_errors_name_the_cause(cultures):
    with pytest.raises(InputError, match="Too few rows"):
        explain(cultures[:10], "mu", "nitrate")
    with pytest.raises(InputError, match="latitude and longitude"):
        explain(cultures, "mu", "nitrate", split="blocks")
