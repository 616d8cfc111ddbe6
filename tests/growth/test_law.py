import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

from jaxphyto import growth


@pytest.fixture(params=[np.float32, np.float64])
def dtype(request):
    with (
        jax.enable_x64(request.param is np.float64),
        jax.numpy_dtype_promotion("strict"),
        jax.numpy_rank_promotion("raise"),
    ):
        yield request.param


def paper_law(dtype, colimitation="liebig"):
    law = growth.GrowthLaw(1.9e-6, {"po4": 1e-7, "fe": 2e-10}, 34.3, colimitation=colimitation)
    return jax.tree.map(lambda leaf: jnp.asarray(leaf, dtype), law)


def at(law, po4, fe, light):
    return law({"po4": po4, "fe": fe}, light)


@pytest.mark.parametrize(
    ("kind", "combine"), [("liebig", np.minimum), ("multiplicative", np.multiply)]
)
def test_matches_eq1_under_jit_and_vmap(dtype, kind, combine, rng, eq1):
    drivers = {
        "po4": 1e-6 * rng.random(50),
        "fe": 1e-9 * rng.random(50),
        "irr_mix": 90 * rng.random(50),
    }
    found = jax.jit(jax.vmap(at, (None, 0, 0, 0)))(
        paper_law(dtype, kind), *(each.astype(dtype) for each in drivers.values())
    )
    assert found.dtype == dtype
    expected = eq1(drivers, 1.9e-6, 1e-7, 2e-10, 34.3, combine)
    np.testing.assert_allclose(found, expected, rtol=500 * np.finfo(dtype).eps)


def test_gradients_match_the_closed_form(dtype):
    slopes = jax.grad(at)(paper_law(dtype), *np.array([1e-6, 1e-10, 20], dtype))
    light = 1 - np.exp(-20 / 34.3)
    assert slopes.half_saturations["po4"] == 0
    np.testing.assert_allclose(slopes.half_saturations["fe"], -1.9e-6 * light * 1e-10 / 9e-20, 1e-5)
    np.testing.assert_allclose(slopes.light_scale, -1.9e-6 / 3 * (1 - light) * 20 / 34.3**2, 1e-5)


@pytest.mark.parametrize("kind", growth.COLIMITATIONS)
@pytest.mark.parametrize("drivers", [(0, 0, 0), (0, 1e-10, 20), (1e-6, 1e-10, 0)])
def test_zero_input_gives_zero_and_finite_gradients(dtype, kind, drivers):
    both = jax.value_and_grad(at, (0, 1, 2, 3))
    value, slopes = both(paper_law(dtype, kind), *np.array(drivers, dtype))
    assert value == 0
    assert np.isfinite(jax.tree.leaves(slopes)).all()


@given(st.floats(-12, 6), st.floats(1e-3, 1e3), st.integers(1, 5))
def test_units_do_not_matter_and_limitation_is_a_fraction(exponent, ratio, count):
    def value(unit):
        names = [f"n{i}" for i in range(count)]
        law = growth.GrowthLaw(1.0, dict.fromkeys(names, unit), unit)
        return float(
            law({name: unit * ratio * (i + 1) for i, name in enumerate(names)}, unit * ratio)
        )

    assert 0 < value(1.0) <= 1
    assert value(10**exponent) == pytest.approx(value(1.0), rel=1e-5)


def test_growth_equals_loss_at_the_break_even_levels():
    law = growth.GrowthLaw(1.2, {"n": 3.0}, 40.0, loss=0.3)
    assert law({"n": law.break_even_nutrient("n")}, 1e9) == pytest.approx(0, abs=1e-6)
    assert law({"n": 1e12}, law.break_even_light()) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("depth", [1e-4, 0.02, 0.03, 30, 2000])
def test_mixed_layer_light_is_the_mean_over_depth(dtype, depth):
    expected = quad(lambda z: 100 * np.exp(-0.04 * z), 0, depth)[0] / depth
    found = growth.mixed_layer_light(dtype(100), dtype(depth))
    np.testing.assert_allclose(found, expected, rtol=1e-6 if dtype is np.float32 else 1e-10)


def test_mixed_layer_light_at_zero_depth(dtype):
    value, slope = jax.value_and_grad(growth.mixed_layer_light, 1)(dtype(100), dtype(0))
    assert (value, slope) == pytest.approx((100, -2))
