import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import xarray as xr
from scipy import optimize, stats

from jaxphyto import recover, synthetic
from jaxphyto.recovery.intervals import uncertainty
from jaxphyto.recovery.packing import Pack

PAPER = np.array([1.9e-6, 1e-7, 2e-10, 34.3])
N = np.geomspace(0.1, 100, 20)


def linear_uncertainty(design, residuals, blocks=None):
    rows = np.arange(len(design))[None]
    pack = Pack(np.zeros(1, int), rows, rows >= 0, None if blocks is None else blocks[None])
    return uncertainty(pack, np.vstack([design.T, residuals])[None], np.eye(design.shape[1])[None])


def test_standard_errors_match_statsmodels_hc2(rng):
    design = sm.add_constant(rng.lognormal(size=(30, 2)))
    fit = sm.OLS(rng.normal(0, design[:, 1]), design).fit()
    found = linear_uncertainty(design, fit.resid)
    np.testing.assert_allclose(found.half_width / found.quantile, [fit.HC2_se], rtol=1e-8)


def test_blocks_get_the_jackknife_and_one_degree_of_freedom_each(rng):
    design, blocks = sm.add_constant(rng.normal(size=80)), np.repeat(range(16), 5)
    fit = sm.OLS(y := rng.normal(size=80), design).fit()
    without = [sm.OLS(y[blocks != b], design[blocks != b]).fit().params for b in range(16)]
    found = linear_uncertainty(design, fit.resid, blocks)
    expected = np.linalg.norm(without - fit.params, axis=0)
    np.testing.assert_allclose(found.half_width / found.quantile, [expected], rtol=1e-8)
    mean = linear_uncertainty(design[:, :1], y - y.mean(), blocks)
    assert mean.quantile[0, 0] == pytest.approx(stats.t.ppf(0.975, 15), rel=1e-4)


def coverage(table, truth):
    lower, upper = (table[end].to_numpy().reshape(-1, len(truth)) for end in ("lower", "upper"))
    return np.mean((lower <= truth) & (truth <= upper), axis=0)


def test_small_curves_with_unequal_noise_are_covered(rng):
    run, n = np.repeat(range(2000), 20), np.tile(N, 2000)
    data = pd.DataFrame({"run": run, "n": n, "y": (2 * n / (3 + n) * rng.normal(1, 0.1, n.size))})
    covered = coverage(recover(data, "y", "n", by="run").constants, [2, 3])
    assert ((covered > 0.92) & (covered < 0.98)).all()


def test_r_star_is_covered(rng):
    run, n = np.repeat(range(1000), 20), np.tile(N, 1000)
    data = pd.DataFrame({"run": run, "n": n, "y": rng.normal(2 * n / (3 + n) - 0.5, 0.05)})
    covered = coverage(recover(data, "y", "n", by="run", loss=True).constants, [2, 3, 0.5, 1])
    assert ((covered > 0.92) & (covered < 0.98)).all()


def test_errors_that_neighbours_share_are_covered(small_ocean, rng):
    noise = synthetic.smooth_field((200, *small_ocean.biomass.shape[1:]), 1, rng)
    noisy = small_ocean.biomass * xr.DataArray(1 + 0.1 * noise, dims=("run", "lat", "lon"))
    result = recover(
        small_ocean.assign(biomass=noisy),
        "biomass",
        ["po4", "fe"],
        "irr_mix",
        by="run",
        light_cycle="steady",
    )
    assert (coverage(result.constants, PAPER) >= 0.88).all()


@pytest.mark.parametrize("noise", [0, 0.2])
def test_a_nutrient_that_never_limits(small_ocean, eq1, rng, noise):
    clean = eq1(small_ocean, *(PAPER * [1, 1e-3, 1, 1]))
    noisy = clean * xr.DataArray(
        rng.normal(1, noise, (20, *clean.shape)), dims=("run", *clean.dims)
    )
    table = recover(
        small_ocean.assign(b=noisy), "b", ["po4", "fe"], "irr_mix", by="run", light_cycle="steady"
    ).constants
    phosphate = table[table.parameter == "k_po4"]
    assert not phosphate.identified.any()
    assert phosphate.estimate.isna().all()
    assert phosphate.reason.str.contains("never measurably limits").all()
    assert (phosphate.upper > 1e-10).all()
    assert table[table.parameter != "k_po4"].identified.all()


@pytest.mark.parametrize("noise", [0, 0.5])
def test_a_curve_that_never_saturates(rng, noise):
    table = recover({"n": N, "y": 0.3 * N + rng.normal(0, noise, 20)}, "y", "n").constants
    assert not table.identified.any()
    assert table.reason.str.contains("never saturates").all()
    assert (table.upper == np.inf).all()


def identified_share(y, n=N, **settings):
    runs = len(y)
    data = {"run": np.repeat(range(runs), len(n)), "n": np.tile(n, runs), "y": y.ravel()}
    return recover(data, "y", "n", by="run", **settings).constants.identified[1::2].mean()


def test_unequal_noise_seldom_makes_a_line_look_saturating(rng):
    assert identified_share(0.3 * N * rng.normal(1, 0.2, (1000, 20))) < 0.08


def test_blanks_do_not_blur_relative_errors(rng):
    n = np.tile([0, 1, 2, 5, 10, 50], 3)
    assert identified_share(rng.normal(n / (n + 3), 0.05, (200, 18)), n, errors="relative") > 0.98


def test_intervals_hold_when_the_colimitation_is_unclear(rng):
    covered = []
    for _ in range(30):
        a, b = rng.lognormal(1, 1, (2, 16))
        y = rng.normal(a / (1 + a) * b / (1 + b), 0.05)
        row = recover({"a": a, "b": b, "y": y}, "y", ["a", "b"]).constants.iloc[1]
        covered.append(row.lower <= 1 <= row.upper)
    assert np.mean(covered) >= 0.9


def test_nutrients_in_a_fixed_ratio_cannot_be_told_apart(rng):
    data = {"p": N, "no3": 16 * N, "y": rng.normal(N / (3 + N), 0.02)}
    table = recover(data, "y", ["p", "no3"]).constants
    assert table.reason[1:].str.contains("cannot be told from another driver").all()


def test_the_one_sided_limit_is_near_where_the_f_test_rejects(rng):
    n = np.geomspace(10, 1000, 20)
    y = 1 + rng.normal(0, 0.05, 20)

    def cost(k):
        return np.linalg.lstsq((n / (k + n))[:, None], y)[1][0]

    least = optimize.minimize_scalar(cost, bounds=(0, 10), options={"xatol": 1e-10}).fun
    limit = optimize.brentq(
        lambda k: cost(k) - least * (1 + stats.f.ppf(0.95, 1, 18) / 18), 0.3, 99
    )
    row = recover({"n": n, "y": y}, "y", "n").constants.iloc[1]
    assert (row.identified, row.lower, row.upper) == (False, 0, pytest.approx(limit, rel=0.05))
