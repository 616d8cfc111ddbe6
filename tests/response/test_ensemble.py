import jax
import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from jaxphyto import InputError, NeuralEnsemble
from jaxphyto.response.network import ACTIVATIONS, Network
from jaxphyto.response.step import step_members
from jaxphyto.response.training import _split


@parametrize_with_checks([NeuralEnsemble(members=2, width=5)])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_the_jacobian_matches_autodiff(activation, rng):
    network = Network(2, (4, 3), activation)
    weights, x, factor = rng.normal(size=network.size), rng.normal(size=(3, 7)), rng.random(7)
    with jax.enable_x64(True):
        expected = jax.jit(jax.jacrev(lambda w: factor * network.output(w, x)))(weights)
        found = jax.jit(network.jacobian)(weights, x, factor)
    np.testing.assert_allclose(np.transpose(found), expected, rtol=1e-9, atol=1e-12)


@pytest.fixture
def surface(rng):
    x = rng.uniform(0, 1, (600, 2)) * [1e-9, 100]
    return x, 1e-6 * x[:, 0] / (2e-10 + x[:, 0]) * (1 - np.exp(-x[:, 1] / 30))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"recipe": "paper"},
        {"width": 6, "depth": 2},
        {"width": (8, 4), "recipe": "paper"},
        *(
            {"activation": name}
            for name in ("logistic", "inverse", "relu", "softmax", "radial_basis")
        ),
    ],
    ids=str,
)
def test_settings_learn_a_smooth_surface(surface, settings):
    x, y = surface
    model = NeuralEnsemble(3, max_steps=100, random_state=0, **settings).fit(x[:500], y[:500])
    assert model.score(x[500:], y[500:]) > 0.995


def test_linear_units_give_linear_regression(rng):
    x = rng.normal(size=(200, 2))
    model = NeuralEnsemble(2, 3, activation="linear", recipe="paper", random_state=0)
    assert model.fit(x, x @ [2, -1] + 5).predict([[10, 10]]) == pytest.approx(15, rel=1e-6)


def test_members_disagree_more_away_from_the_data(surface):
    model = NeuralEnsemble(3, max_steps=100, random_state=0).fit(*surface)
    _, (inside, outside) = model.predict([[5e-10, 50], [5e-8, 5000]], return_std=True)
    assert outside > 10 * inside > 0


def test_noise_is_not_learned(rng):
    x = rng.uniform(0, 1, (4000, 2))
    model = NeuralEnsemble(3, random_state=0).fit(x, x[:, 0] + rng.normal(0, 1, 4000))
    assert np.std(model.predict(x) - x[:, 0]) < 0.12
    np.testing.assert_allclose(model.validation_rmse_, 1, rtol=0.1)


def test_each_member_has_its_own_split(rng):
    trains, validates = _split(1000, 10, (0.7, 0.15), rng)
    assert (trains.sum(axis=1) == 700).all() and (validates.sum(axis=1) == 150).all()
    assert not (trains & validates).any()
    assert len(np.unique(validates, axis=0)) == 10


def test_a_seed_repeats_and_other_sizes_compile_nothing(rng):
    x = rng.random((5000, 2))
    first = NeuralEnsemble(2, max_steps=20, random_state=1).fit(x, x[:, 0])
    before = step_members._cache_size()
    again = NeuralEnsemble(2, max_steps=20, random_state=1).fit(x, x[:, 0])
    NeuralEnsemble(2, max_steps=20).fit(x[:3000], x[:3000, 1])
    np.testing.assert_equal(first.weights_, again.weights_)
    assert step_members._cache_size() == before


@pytest.mark.parametrize("settings", [{"members": 0}, {"width": 2.5}, {"activation": "elu"}])
def test_bad_settings(surface, settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        NeuralEnsemble(**settings).fit(*surface)
