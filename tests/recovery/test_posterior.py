import numpy as np
import numpyro.distributions as dist
import pytest
from scipy import stats

from jaxphyto import InputError, Law, recover

N = np.geomspace(0.1, 100, 30)


def test_matches_the_posterior_on_a_grid():
    y = 2 * N / (3 + N) + 0.2 * (-1) ** np.arange(30)  # equal noise, so that no row counts for less
    priors = {"scale": dist.Uniform(0.5, 4), "k_n": (0.5, 2.5)}
    summary = recover({"n": N, "y": y}, "y", "n").posterior(priors, draws=2000).summary

    scale, k = np.meshgrid(np.linspace(1.4, 2.6, 300), np.linspace(0.5, 6, 300))
    cost = np.sum((scale[..., None] * N / (k[..., None] + N) - y) ** 2, axis=-1)
    density = cost**-15 * stats.lognorm(np.log(5) / 3.92, scale=1.25**0.5).pdf(k)
    for row, values in zip(summary.itertuples(), (scale, k), strict=True):
        ends = np.quantile(values, [0.025, 0.5, 0.975], weights=density, method="inverted_cdf")
        np.testing.assert_allclose(
            [row.lower, row.median, row.upper], ends, atol=0.08 * np.ptp(ends)
        )
    assert summary.r_hat.max() < 1.01
    assert summary.ess.min() > 1000


def test_groups_with_a_loss_agree_with_their_intervals(cultures):
    result = recover(
        cultures.assign(mu=cultures.mu - 0.3),
        "mu",
        "nitrate",
        by="strain",
        loss=True,
        fix={"scale": 1.5},
    )
    summary = result.posterior().summary
    np.testing.assert_allclose(summary["median"], result.constants.estimate, rtol=0.01)
    np.testing.assert_allclose(summary.upper, result.constants.upper, rtol=0.05)


def test_an_own_law_whose_constant_the_data_ignore_returns_the_prior(rng):
    law = Law(lambda c, d: c["slope"] * d["n"] + 0 * c["idle"], ["n"], {"slope": "y", "idle": "n"})
    found = recover({"n": N, "y": rng.normal(N, 1)}, "y", law=law).posterior(
        {"idle": (1, 100)}, draws=1000
    )
    np.testing.assert_allclose(
        found.summary.loc[1, ["lower", "upper"]].astype(float), [1, 100], rtol=0.3
    )
    assert "mostly its prior" in found.notes[1]


@pytest.mark.parametrize(
    ("priors", "message"),
    [
        ({"k": (1, 2)}, "no constant"),
        ({"k_n": (2, 1)}, "low and high"),
        ({"k_n": dist.Normal(1, 1)}, "positive"),
    ],
)
def test_bad_priors(priors, message):
    with pytest.raises(InputError, match=message):
        recover({"n": N, "y": N / (3 + N)}, "y", "n").posterior(priors)


def test_profiles_match_the_closed_form(rng):
    y = rng.normal(2 * N / (3 + N), 0.1)
    curve = recover({"n": N, "y": y}, "y", "n").profiles().query("parameter == 'k_n'")
    cost = np.array([np.linalg.lstsq((N / (k + N))[:, None], y)[1][0] for k in curve.value])
    np.testing.assert_allclose(
        curve.rise / curve.rise.max(), (cost - cost.min()) / np.ptp(cost), atol=3e-3
    )
    assert (curve.rise > curve.threshold).iloc[[0, -1]].all()
