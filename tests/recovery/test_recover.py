import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit

from jaxphyto import Constant, InputError, Law, predict, recover
from jaxphyto.fitting.least_squares import linearize

PAPER = [1.9e-6, 1e-7, 2e-10, 34.3]
N = np.geomspace(0.1, 100, 20)


def monod(n, scale, k):
    return scale * n / (k + n)


def estimates(result):
    return result.constants.set_index("parameter").estimate


@pytest.mark.parametrize("units", [(1, 1), (1e-15, 1e12), (1e14, 1e-18)])
def test_matches_scipy_at_any_magnitude(units, rng):
    y = monod(N, 2, 3) + rng.normal(0, 0.1, 20)
    expected, _ = curve_fit(monod, N, y, xtol=1e-14, ftol=1e-14)
    found = estimates(recover({"y": y * units[0], "n": N * units[1]}, "y", "n"))
    np.testing.assert_allclose(found, expected * units, rtol=1e-6)


def test_light_alone():
    found = estimates(recover({"y": 2 * (1 - np.exp(-N / 15)), "i": N}, "y", light="i"))
    np.testing.assert_allclose(found, [2, 15], rtol=1e-9)


@pytest.mark.parametrize(
    ("kind", "combine"), [("liebig", np.minimum), ("multiplicative", np.multiply)]
)
def test_chooses_the_true_colimitation(small_ocean, eq1, rng, kind, combine):
    clean = eq1(small_ocean, *PAPER, combine)
    data = small_ocean.assign(biomass=clean * rng.normal(1, 0.02, clean.shape))
    result = recover(data, "biomass", ["po4", "fe"], "irr_mix")
    assert result.fit.better_colimitation[0] == result.model.form.variant == kind
    np.testing.assert_allclose(estimates(result), PAPER, rtol=0.03)
    forced = recover(data, "biomass", ["po4", "fe"], "irr_mix", colimitation="liebig")
    assert forced.model.form.variant == "liebig"


def test_maps_the_limiting_nutrient(small_ocean):
    result = recover(small_ocean, "biomass", ["po4", "fe"], "irr_mix")
    expected = (small_ocean.fe / 2e-10 < small_ocean.po4 / 1e-7).where(small_ocean.fe.notnull())
    np.testing.assert_equal(result.limiting.values, expected.values)


def test_three_nutrients(rng):
    data = pd.DataFrame(rng.lognormal(0, 1.5, (400, 3)) * [1, 1e-3, 50], columns=list("abc"))
    data["y"] = 3 * (data / (data + np.array([0.4, 3e-3, 20]))).min(axis=1)
    np.testing.assert_allclose(estimates(recover(data, "y", list("abc"))), [3, 0.4, 3e-3, 20], 1e-8)


def test_negative_rates_are_kept_and_a_loss_gives_r_star():
    data = {"y": monod(N, 2, 3) - 0.5, "n": N}
    assert "Negative values of y were kept" in recover(data, "y", "n").notes[0]
    found = estimates(recover(data, "y", "n", loss=True))
    assert found.to_dict() == pytest.approx({"scale": 2, "k_n": 3, "loss": 0.5, "r_star_n": 1})


def test_a_fixed_constant_is_held_and_the_rest_adjust():
    y = monod(N, 2, 3)
    table = recover({"y": y, "n": N}, "y", "n", fix={"k_n": 5}).constants
    shape = monod(N, 1, 5)
    np.testing.assert_allclose(table.estimate, [shape @ y / (shape @ shape), 5], rtol=1e-7)
    assert table.reason[1] == "held fixed"


def test_relative_errors_match_a_gamma_glm(rng):
    import statsmodels.api as sm

    n = np.geomspace(1, 100, 40)
    y = monod(n, 2, 3) * rng.gamma(25, 1 / 25, 40)
    with pytest.warns(match="link"):  # 1 / y is linear in 1 / n
        glm = sm.GLM(y, sm.add_constant(1 / n), sm.families.Gamma()).fit(tol=1e-13)
    found = estimates(recover({"y": y, "n": n}, "y", "n", errors="relative"))
    np.testing.assert_allclose(found, np.array([1, glm.params[1]]) / glm.params[0], rtol=1e-5)


def test_groups_of_any_size_match_separate_fits(rng):
    parts = {}
    for size in (2, 5, 40, 9000):
        n = np.geomspace(0.1, 100, size)
        parts[size] = pd.DataFrame(
            {"n": n, "y": monod(n, 2, size**0.3) + rng.normal(0, 0.01, size)}
        )
    data = pd.concat(parts, names=["size"]).sample(frac=1, random_state=0)
    table = recover(data, "y", "n", by="size").constants.set_index("size")
    assert "too few rows" in table.loc[2].reason.iloc[0]
    for size in (5, 40, 9000):
        alone = recover(parts[size], "y", "n").constants
        columns = ["estimate", "lower", "upper"]
        np.testing.assert_allclose(table.loc[size, columns], alone[columns], rtol=1e-6)


def test_a_fit_compiles_one_kernel_whatever_the_size_or_options():
    n = np.geomspace(0.1, 100, 21_000)
    recover({"y": monod(n, 2, 3), "n": n}, "y", "n")
    before = linearize._cache_size()
    recover({"y": monod(n, 1, 9)[99:], "n": n[99:]}, "y", "n", fix={"scale": 1}, errors="relative")
    assert linearize._cache_size() == before


def test_predicts_for_each_group_in_other_units(cultures):
    cultures.attrs["units"] = {"nitrate": "uM"}
    result = recover(cultures, "mu", "nitrate", by="strain")
    new = pd.DataFrame({"strain": ["b", "a", "a"], "nitrate (nM)": [8000, 2000, None]}, [7, 8, 9])
    found = predict(result.model, new).mu_predicted
    assert found.index.tolist() == [7, 8, 9]
    np.testing.assert_allclose(found, [0.75, 0.75, np.nan], rtol=0.03)
    with pytest.raises(InputError, match="no constants for the group"):
        predict(result.model, {"strain": ["c"], "nitrate": [1]})


def test_predict_points_out_extrapolation_and_unfitted_groups(cultures):
    model = recover(cultures[:19], "mu", "nitrate", by="strain").model
    found = predict(model, {"strain": ["a", "a", "b"], "nitrate": [-0.01, 1e3, 1]})
    assert found.mu_predicted[0] == 0
    assert found.attrs["rows_used"] == 2
    assert "in 2 of 3 rows. Those are extrapolations" in " ".join(found.attrs["notes"])


def test_an_own_law_with_a_signed_constant():
    def bell(c, d):
        return c["top"] * jnp.exp(-(((d["t"] - c["best"]) / c["width"]) ** 2))

    best = Constant(between=(-5, 30), signed=True, units="degC")
    law = Law(bell, ["t"], {"top": "y", "best": best, "width": "t"})
    t = np.linspace(-8, 12, 30)
    result = recover({"t": t, "y": 0.7 * np.exp(-(((t + 1) / 4) ** 2))}, "y", law=law)
    np.testing.assert_allclose(estimates(result), [0.7, -1, 4], rtol=1e-8)
    assert result.constants.units[1] == "degC"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"data": {"y": [1, 2], "n": [1, 2]}}, "Too few rows"),
        ({"data": {"y": [1, 2, 3], "n": [1, 1, 1]}}, "n is constant"),
        ({"data": {"y": N, "n": N, "g": None}, "by": "g"}, "g has no values"),
        ({"nutrients": ()}, "at least one nutrient"),
        ({"fix": {"k": 1}}, "scale, k_n"),
        ({"fix": {"scale": -1}}, "positive"),
        ({"errors": "log"}, "absolute, relative"),
        (
            {"nutrients": (), "law": Law(lambda c, d: np.exp(c["k"]) * d["n"], ["n"], {"k": "n"})},
            "jax.numpy",
        ),
        (
            {"nutrients": (), "law": Law(lambda c, d: c["q"] * d["n"], ["n"], {"k": "n"})},
            "uses 'q'",
        ),
        (
            {
                "nutrients": (),
                "law": Law(lambda c, d: jnp.log(-c["k"] * d["n"]), ["n"], {"k": "n"}),
            },
            "NaN",
        ),
    ],
)
def test_errors_name_the_cause(settings, message):
    with pytest.raises(InputError, match=message):
        recover(
            **{"data": {"y": monod(N, 2, 3), "n": N}, "target": "y", "nutrients": "n"} | settings
        )
