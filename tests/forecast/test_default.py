import jax
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import jaxphyto
from jaxphyto import Forecaster
from jaxphyto.forecast import bank, default, design


def overall(result, model="default"):
    return result.scores.query("period == 'all' and model == @model").set_index("horizon_days")


def test_with_steady_noise_a_filter_is_statsmodels(rng, monkeypatch):
    monkeypatch.setattr(bank, "_LEAST_LOG_VARIANCE", 0.0)  # holds the noise at 1
    monkeypatch.setattr(bank, "_FIRST_NOISE", 1.0)
    observed = np.where(rng.random(60) < 0.2, np.nan, rng.normal(0, 0.01, 60))
    regressors = default.seasons(65)
    with jax.enable_x64(True):
        habits = bank.Habits(*np.c_[[2, 5, 40, 0.3, 0.5, 0.7, 0, 0, 10, 80, 1]])
        last = bank.assimilate(habits, bank.first_belief(habits, 0), observed, regressors[:60])[0]
        mean, *variances, _ = map(np.asarray, bank.outlook(habits, last, regressors[60:]))

    moving = np.diag(np.exp(-1 / np.array([2, 5, 40, np.inf, np.inf, np.inf])))
    moving[1, 0], noise = 1, np.diag([0.3, 1, 0.5, 0, 0, 0])
    theirs = sm.tsa.statespace.MLEModel(np.r_[observed, [np.nan] * 5], k_states=6)
    theirs.ssm.initialize_known(
        np.zeros(6), moving @ np.diag(bank._FIRST_VARIANCES) @ moving.T + noise
    )
    theirs["design"] = np.column_stack([np.tile([0, 1, 1], (65, 1)), regressors]).T[None]
    theirs["transition"], theirs["selection"], theirs["state_cov"] = moving, np.eye(6), noise
    theirs["obs_cov"] = [[0.7]]
    run = theirs.ssm.filter()
    assert mean == pytest.approx(run.forecasts[0, -5:], rel=1e-8)
    assert sum(variances) == pytest.approx(run.forecasts_error_cov[0, 0, -5:], rel=1e-8)


def test_a_stuck_sensor_gives_its_value_in_float32():
    habits, logs = design.filters(), np.full(3000, 0.5, np.float32)
    regressors = default.seasons(3014)
    last = bank.assimilate(habits, bank.first_belief(habits, 0), logs, regressors[:3000])[0]
    mean, *variances, _ = bank.outlook(habits, last, regressors[3000:])
    assert mean.dtype == np.float32
    assert np.asarray(mean) == pytest.approx(0.5, abs=0.01)
    assert (np.asarray(sum(variances)) > 0).all()


def test_falling_creek(falling_creek):
    result = Forecaster().fit(falling_creek, "chla_ugL").hindcast("2019-01-02", "2020-08-15")
    ours, null = (overall(result, name).loc[[1, 7, 14]] for name in ("default", "persistence"))
    assert null.rmse.to_numpy() == pytest.approx([1.64, 5.37, 7.74], abs=0.005)
    assert null.crps.to_numpy() == pytest.approx([0.74, 2.15, 3.03], abs=0.015)
    assert (ours.rmse <= [1.64, 5.3, 6.7]).all()
    assert (ours.crps <= [0.72, 2.05, 2.6]).all()
    assert ours.coverage[[1, 7]].between(0.92, 0.98).all()
    assert 0.915 < ours.coverage[14] < 0.98  # the goal is 0.92: see docs/performance.md


def test_neon_sites(shared):
    targets = jaxphyto.read(shared / "lakes/neon_aquatics_targets.csv")
    table = Forecaster().fit(targets, "chla").hindcast("2017-01-01", "2023-05-28").table
    assert (table[["mean", "median", "lower", "upper"]] >= 0).all(axis=None)
    scores = jaxphyto.forecast.scores(table.query("data_age_days == 0"))
    skill = scores.query("period == 'all' and model == 'default'").groupby("horizon_days").skill
    assert skill.count()[7] == 10
    rmse = scores.query("period == 'all'").set_index(["model", "site_id", "horizon_days"]).rmse
    assert (rmse["default"] / rmse["persistence"]).max() < 1.5
    assert skill.median()[7] > 0.10
    assert skill.median()[14] > 0.12


def test_a_driver_helps_where_it_matters_and_costs_little_where_not(rng):
    record = jaxphyto.synthetic.reservoir(seed=3)
    wind = pd.Series(rng.normal(size=len(record))).ewm(alpha=0.5).mean()
    record = record.assign(wind=wind, noise=rng.normal(size=len(record)))
    record["chla_ugL"] *= np.exp(0.8 * wind)
    known = record[["date", "wind"]]
    future = pd.concat(
        known.assign(issue_date=known.date - pd.Timedelta(days=n)) for n in (1, 2, 3)
    )

    def crps(drivers, future=None):
        forecaster = Forecaster(horizon=3).fit(record, "chla_ugL", drivers)
        return overall(forecaster.hindcast("2020-01-01", "2021-09-01", future)).crps

    alone = crps([])
    assert (crps("wind", future) < 0.7 * alone).all()
    assert (crps("noise") < 1.02 * alone).all()


@pytest.mark.parametrize("model", ["default", "paper"])
def test_units_do_not_matter(lake, model):
    def means(record):
        forecaster = Forecaster(model).fit(record, "chla_ugL", "discharge_cms")
        return forecaster.hindcast("2019-09-01", "2019-09-03").table["mean"].to_numpy()

    scaled = lake.assign(chla_ugL=lake.chla_ugL * 1e-9, discharge_cms=lake.discharge_cms * 1e-12)
    assert means(scaled) * 1e9 == pytest.approx(means(lake), rel=1e-5)


def test_records_of_any_length_share_compiled_code(lake):
    Forecaster().fit(lake, "chla_ugL").forecast()
    compiled = default._assimilate._cache_size(), default._outlooks._cache_size()
    Forecaster().fit(lake[:200], "chla_ugL").forecast(track_days=150)
    assert (default._assimilate._cache_size(), default._outlooks._cache_size()) == compiled


def test_the_outlook_conditions_on_the_coefficients_without_lapack(rng):
    """Sites run in threads, where batches of LAPACK deadlock."""
    habits, root = design.filters(), rng.normal(size=(6, 6))
    joint = root @ root.T
    belief = bank.first_belief(habits, 0)
    belief = belief._replace(covariance=joint[..., None] + 0 * belief.covariance)
    given = habits, belief, np.ones((1, 3))
    assert "lapack" not in jax.jit(bank.outlook).lower(*given).as_text()
    known = np.zeros((6, 6)) + 1e-6 * np.eye(6)
    known[:3, :3] = joint[:3, :3] - joint[:3, 3:] @ np.linalg.solve(joint[3:, 3:], joint[3:, :3])
    certain = belief._replace(covariance=known[..., None] + 0 * belief.covariance)
    expected = bank.outlook(habits, certain, np.ones((1, 3))).initial
    np.testing.assert_allclose(bank.outlook(*given).initial, expected, rtol=1e-3)
