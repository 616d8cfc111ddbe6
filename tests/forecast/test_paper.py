import jax
import numpy as np
import numpyro
import numpyro.distributions as dist
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from jaxphyto import Forecaster
from jaxphyto.forecast import Steps, kalman, log_likelihood
from jaxphyto.forecast.selection import ranked_drivers

NAMES = ["intercept", "ar", "slope_shortwave_Wm2", "slope_discharge_cms", "sigma_add"]
JAGS = {
    "2019-01-02": ([0.224, 0.922, -5.67e-4, -0.476, 0.1166], [0.086, 0.042, 2.5e-4, 0.405, 0.0183]),
    "2019-10-24": (
        [0.0853, 0.9741, -1.58e-4, -0.333, 0.1548],
        [0.0323, 0.0112, 1.07e-4, 0.240, 0.0091],
    ),
    "2020-08-15": (
        [0.0796, 0.9756, -1.53e-4, -0.171, 0.1360],
        [0.0214, 0.0082, 7.1e-5, 0.141, 0.0067],
    ),
}


def example(seed, count=40):
    rng = np.random.default_rng(seed)
    observed = np.where(rng.random(count) < 0.25, np.nan, rng.normal(2, 0.5, count))
    observed[0] = 2
    return Steps(observed, rng.normal(size=(count, 2)), np.r_[0, np.ones(count - 1)])


@given(st.integers(0, 99), st.floats(-0.9, 1.05), st.floats(0.05, 1), st.floats(0.05, 1))
def test_the_likelihood_equals_a_dense_solve_and_statsmodels(seed, ar, sigma_add, sigma_obs):
    steps, slopes = example(seed), np.array([0.3, -0.2])
    with jax.enable_x64(True):
        ours, state = both_filters(steps, ar, slopes, sigma_add, sigma_obs)
    forcing = np.r_[2, (0.4 + steps.drivers @ slopes)[1:]]
    spread = np.linalg.inv(np.eye(40) - ar * np.eye(40, k=-1))
    covariance = sigma_add**2 * spread @ spread.T + sigma_obs**2 * np.eye(40)
    seen = np.isfinite(steps.observed)
    dense = multivariate_normal((spread @ forcing)[seen], covariance[seen][:, seen])
    assert float(ours) == pytest.approx(dense.logpdf(steps.observed[seen]), rel=1e-8)

    weights, state = np.r_[1, 0.4, slopes], jax.device_get(state)
    assert -(state.log_volume + weights @ state.products @ weights) / 2 == pytest.approx(
        float(ours)
    )

    theirs = sm.tsa.statespace.MLEModel(steps.observed, k_states=1)
    theirs.ssm.initialize_known(np.array([2.0]), np.array([[sigma_add**2]]))
    matrices = {"design": 1, "selection": 1, "transition": ar}
    for name, value in (matrices | {"state_cov": sigma_add**2, "obs_cov": sigma_obs**2}).items():
        theirs[name] = [[value]]
    theirs["state_intercept"] = np.r_[forcing[1:], 0][None]
    assert float(ours) == pytest.approx(theirs.ssm.loglike(), rel=1e-8)


@jax.jit
def both_filters(steps, ar, slopes, sigma_add, sigma_obs):
    state = kalman.filtered(steps, kalman.Dynamics(ar, sigma_add, sigma_obs))
    return log_likelihood(steps, 0.4, ar, slopes, sigma_add, sigma_obs), state


def test_a_late_sample_counts_the_time_that_passed():
    gapped = Steps(np.array([2, np.nan, np.nan, 1.0]), np.ones((4, 1)), np.array([0, 1, 1, 1.0]))
    closed = Steps(np.array([2, 1.0]), np.ones((2, 1)), np.array([0, 3.0]))
    for ar in (-0.5, 0.8, 1.0):
        each = [float(log_likelihood(s, 0.1, ar, np.ones(1), 0.3, 0.2)) for s in (gapped, closed)]
        assert each[0] == pytest.approx(each[1], rel=1e-5)


def test_a_long_flat_stretch_is_right_in_float32():
    steps = Steps(np.full(3000, 7.0), np.zeros((3000, 1)), np.r_[0, np.ones(2999)])
    value, slope = jax.value_and_grad(log_likelihood, 2)(steps, 0.0, 1.0, np.ones(1), 1e-3, 1e-3)
    steady = 1e-6 * (3 + np.sqrt(5)) / 2  # the innovation's variance when the noises are equal
    assert value == pytest.approx(-1500 * np.log(2 * np.pi * steady), rel=1e-3)
    assert np.isfinite(slope)


def papers(record, **settings):
    forecaster = Forecaster("paper", calibration=(0.55, -0.0308), sigma_obs=0.21, **settings)
    drivers = ["shortwave_Wm2", "discharge_cms"]
    return forecaster.fit(record.query("date >= '2018-08-15'"), "chla_ugL", drivers)


def assert_close(parameters, means, sds):
    found = parameters.set_index("parameter").loc[NAMES]
    assert (np.abs(found["mean"] - means) < 0.15 * np.array(sds)).all()
    assert found.sd.to_numpy() == pytest.approx(sds, rel=0.1)


@pytest.mark.parametrize("day", JAGS)
def test_the_sequential_pass_matches_jags(falling_creek, day):
    assert_close(papers(falling_creek).hindcast("2019-01-02", day).parameters, *JAGS[day])


@pytest.mark.parametrize("day", ["2019-01-02", "2020-08-15"])
def test_nuts_matches_jags(falling_creek, day):
    parameters = papers(falling_creek[falling_creek.date <= day]).forecast().parameters
    assert_close(parameters, *JAGS[day])
    assert parameters.r_hat.max() < 1.02
    assert parameters.effective_size.min() > 441


def test_the_pass_matches_nuts_when_the_sensors_noise_is_estimated(lake):
    forecaster = Forecaster("paper", step=7).fit(lake, "chla_ugL", "shortwave_Wm2")
    nuts = forecaster.forecast()
    sequential = forecaster.hindcast("2019-06-01", "2019-12-31")
    assert (
        np.abs(sequential.parameters["mean"] - nuts.parameters["mean"]) < 0.2 * nuts.parameters.sd
    ).all()
    assert sequential.parameters.sd.to_numpy() == pytest.approx(nuts.parameters.sd, rel=0.15)
    last = sequential.table.query("model == 'paper'").tail(2)
    assert list(last.horizon_days) == [7, 14]
    assert last["mean"].to_numpy() == pytest.approx(nuts.summary["mean"], rel=0.03)


def test_users_priors_reach_the_forecast(lake):
    def forgetful(steps, sigma_obs):
        ar = numpyro.sample("ar", dist.Uniform(0, 0.01))
        intercept = numpyro.sample("intercept", dist.Normal(3, 1))
        slopes = numpyro.deterministic("slopes", jax.numpy.zeros(0))
        sigma_add = numpyro.sample("sigma_add", dist.HalfNormal(1))
        numpyro.factor("data", log_likelihood(steps, intercept, ar, slopes, sigma_add, sigma_obs))

    result = Forecaster(forgetful, sigma_obs=0.1).fit(lake, "chla_ugL").forecast()
    assert result.summary["mean"].to_numpy() == pytest.approx(lake.chla_ugL.mean(), rel=0.03)


def test_members_and_their_variance_follow_the_closed_form(rng):
    state = np.full(3000, 20.0)
    for day in range(1, 3000):
        state[day] = 4 + 0.8 * state[day - 1] + rng.normal(0, 0.3)
    record = pd.DataFrame({"y": (state + rng.normal(0, 0.2, 3000)) ** 2})
    record.index = pd.date_range("2000-01-01", periods=3000)
    result = Forecaster("paper", sampler="sequential").fit(record, "y").forecast()
    found = result.parameters.set_index("parameter")
    truth = pd.Series({"ar": 0.8, "sigma_add": 0.3, "sigma_obs": 0.2})
    assert ((found["mean"] - truth) / found.sd).abs().max() < 3
    process = 0.09 / (1 - 0.64)
    assert np.sqrt(result.members[-1]).var() == pytest.approx(process + 0.04, rel=0.12)
    shares = result.uncertainty.iloc[-1]
    assert shares.process == pytest.approx(process / (process + 0.04), abs=0.04)
    assert shares["initial condition"] < 0.01 < result.uncertainty["initial condition"][0]


def test_selection_gives_the_published_fit_and_statsmodels_aicc(shared, rng):
    rows = pd.read_csv(shared / "lakes/fcr_weekly_training_2013_2016.csv")
    drivers = rows[["mean_flow", "ShortWave_mean"]].assign(noise=rng.normal(size=107))
    table = ranked_drivers(rows.Chla_sqrt.to_numpy(), rows.Chla_ARlag1_sqrt.to_numpy(), drivers)
    best = table.iloc[0]
    assert best.drivers == ["mean_flow", "ShortWave_mean"]
    names = ["intercept", "ar", "slope_mean_flow", "slope_ShortWave_mean", "sigma"]
    assert list(best[names]) == pytest.approx([1.652, 0.459, -3.050, -0.002516, 0.450], rel=2e-3)
    fit = sm.OLS(rows.Chla_sqrt, sm.add_constant(rows.iloc[:, 2:])).fit()
    assert best.aicc == pytest.approx(sm.tools.eval_measures.aicc(fit.llf, 107, 5))


def test_selection_keeps_the_driver_that_matters(lake, rng):
    wind = rng.normal(size=len(lake))
    record = lake.assign(wind=wind, chla_ugL=lake.chla_ugL * np.exp(0.2 * wind), still=1.0)
    forecaster = Forecaster("paper", select_drivers=True).fit(record, "chla_ugL", ["still", "wind"])
    result = forecaster.hindcast("2019-10-01", "2019-10-02")
    assert "AICc chose the drivers: wind." in result.notes
    assert "slope_still" not in set(result.parameters.parameter)
