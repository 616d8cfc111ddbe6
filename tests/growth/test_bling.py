import runpy
from pathlib import Path

import jax
import numpy as np
import pytest
from jax.flatten_util import ravel_pytree

from jaxphyto import InputError
from jaxphyto.growth import Bling, Conditions, mean_bling, simulate_bling

PLAIN_LOOP = Path(__file__).parents[2] / "benchmarks/peers/numpy_bling.py"


@pytest.mark.parametrize("x64", [False, True])
@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ((5e-7, 1e-10, 20.0, 40.0), (0.38462, 35.886, 0.78723, 0.0095346, 4.8797e-8, 0.59235)),
        ((5e-8, 5e-10, 25.0, 60.0), (0.75758, 38.171, 1.1024, 0.0070057, 5.1149e-8, 0.45622)),
    ],
)
def test_steady_values_worked_from_the_sources(conditions, expected, x64):
    with jax.enable_x64(x64):
        cells = Bling().physiology(Conditions(*conditions), conditions[3])
        steady = Bling().steady(Conditions(*conditions))
    found = cells.iron_limitation, cells.light_scale, cells.growth_rate, cells.chlorophyll_to_carbon
    np.testing.assert_allclose([*found, steady.biomass, steady.chlorophyll], expected, rtol=5e-5)


@pytest.fixture
def forcing(rng):
    days = Conditions(*(size * rng.uniform(0.2, 2, (50, 6)) for size in (2e-7, 2e-10, 12, 40)))
    return days, np.tile([0.0, 3.3, 8, 12, 16, 24], (50, 1))


@pytest.mark.parametrize("x64", [False, True])
@pytest.mark.parametrize("smoothing", ["source", "paper"])
def test_matches_a_plain_hourly_loop(forcing, smoothing, x64):
    start = np.zeros((2, 6))  # forgotten by the second period
    expected = runpy.run_path(PLAIN_LOOP)["monthly_means"](*forcing, (40, 7, 3), start, smoothing)
    with jax.enable_x64(x64):
        found = simulate_bling(Bling(), *forcing, (40, 7, 3), smoothing)
    for name, values in zip(("biomass", "chlorophyll"), expected, strict=True):
        np.testing.assert_allclose(found[name][1:], values[1:], rtol=1e-7 if x64 else 5e-5)


@pytest.mark.parametrize("smoothing", ["source", "paper"])
def test_gradients_match_finite_differences(forcing, smoothing):
    with jax.enable_x64(True):
        published, rebuild = ravel_pytree(Bling())

        @jax.jit
        def chlorophyll(factors):
            means = simulate_bling(rebuild(published * factors), *forcing, (25, 25), smoothing)
            return means["chlorophyll"].mean()

        steps = 1e-6 * np.eye(len(published))
        expected = [(chlorophyll(1 + step) - chlorophyll(1 - step)) / 2e-6 for step in steps]
        found = jax.grad(chlorophyll)(np.ones(len(published)))
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-9)


def test_many_cells_give_what_few_do(forcing):
    few = simulate_bling(Bling(), *forcing, [50])["biomass"]
    many = simulate_bling(
        Bling(), *jax.tree.map(lambda each: np.tile(each, 400)[:, :-1], forcing), [50]
    )
    np.testing.assert_allclose(many["biomass"], np.tile(few, 400)[:, :-1], rtol=1e-5)


def test_drivers_are_broadcast(forcing):
    days, lengths = forcing
    found = simulate_bling(Bling(), days._replace(temperature=20.0), lengths[:, 3:4], [50])
    full = simulate_bling(
        Bling(), days._replace(temperature=0 * lengths + 20), 0 * lengths + 12, [50]
    )
    np.testing.assert_allclose(found["biomass"], full["biomass"], rtol=1e-6)
    with pytest.raises(InputError, match="one shape"):
        simulate_bling(Bling(), days, lengths[:9], [9])


def test_nothing_grows_from_nothing_and_gradients_stay_finite():
    def biomass(bling):
        zeros = np.zeros((3, 2), np.float32)
        return simulate_bling(bling, Conditions(*[zeros] * 4), zeros, [3])["biomass"].sum()

    value, slopes = jax.value_and_grad(biomass)(Bling())
    assert value == 0
    assert np.isfinite(jax.tree.leaves(slopes)).all()


@pytest.mark.parametrize("smoothing", ["source", "paper"])
def test_the_mean_of_a_repeating_day_is_what_the_simulation_settles_to(forcing, smoothing):
    days, lengths = jax.tree.map(lambda each: np.tile(each[0, 2:], (50, 1)), forcing)
    settled = simulate_bling(Bling(), days, lengths, (49, 1), smoothing)
    found = mean_bling(Bling(), Conditions(*(each[0] for each in days)), lengths[0], 0.0, smoothing)
    np.testing.assert_allclose(found.biomass, settled["biomass"][1], rtol=0.03)
    np.testing.assert_allclose(found.chlorophyll, settled["chlorophyll"][1], rtol=0.04)
