import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.metrics import r2_score, root_mean_squared_error

from jaxphyto.fitting.blocks import spatial_blocks
from jaxphyto.fitting.forest import Forest
from jaxphyto.fitting.importance import accumulated_local_effect, permutation_importance
from jaxphyto.fitting.metrics import scores
from jaxphyto.fitting.scaling import Scaler
from jaxphyto.fitting.splits import block_split


@given(st.floats(-15, 15), st.floats(0.1, 3), st.sampled_from([0, -1]))
def test_scaling_ignores_units_and_keeps_order(exponent, skew, shift):
    values = np.sort(np.random.default_rng(0).lognormal(0, skew, (200, 1)), axis=0) + shift
    scaled = Scaler.unskewing(values * 10**exponent).apply(values * 10**exponent)
    np.testing.assert_allclose(scaled, Scaler.unskewing(values).apply(values), atol=1e-9)
    assert (np.diff(scaled, axis=0) > 0).all()
    assert (scaled.mean(), scaled.std()) == pytest.approx((0, 1), abs=1e-9)


def test_scores_match_scikit_learn(rng):
    observed, predicted, groups = *rng.normal(size=(2, 40)), np.arange(40) % 2
    r2, rmse = scores(observed, predicted, groups)
    assert r2[1] == pytest.approx(r2_score(observed[1::2], predicted[1::2]))
    assert rmse[0] == pytest.approx(root_mean_squared_error(observed[::2], predicted[::2]))


def test_blocks_are_compact_across_the_date_line():
    longitudes = [176, 178, -178, -176, -4, -2, 2, 4]
    blocks = spatial_blocks(np.tile(np.column_stack([np.zeros(8), longitudes]), (3, 1)), 2)
    assert len({*blocks.reshape(3, 8)[:, :4].flat}) == len({*blocks.reshape(3, 8)[:, 4:].flat}) == 1
    assert blocks[0] != blocks[4]


def test_each_group_gets_its_own_blocks(rng):
    blocks = spatial_blocks(rng.uniform(-60, 60, (69, 2)), 16, np.repeat([0, 1], [64, 5]))
    assert np.bincount(blocks[:64]).tolist() == [4] * 16
    assert (blocks[64:] == -1).all()


def test_a_block_split_keeps_each_site_on_one_side(rng):
    training = block_split(np.tile(rng.uniform(-60, 60, (500, 2)), (12, 1)), 0.6, rng)
    assert training.mean() == pytest.approx(0.6, abs=0.02)
    assert (training.reshape(12, 500) == training[:500]).all()


def test_the_forest_learns_from_values_as_small_as_iron(rng):
    x = rng.uniform(0, 1e-10, (500, 1))
    mean, sd = Forest(20).fit(x, 1e-3 * x[:, 0]).predict(x, return_std=True)
    assert r2_score(1e13 * 1e-3 * x, 1e13 * mean) > 0.99
    assert 0 < sd.mean() < 2e-15


def test_importance_of_a_linear_model(rng):
    x, slopes = rng.normal(size=(20_000, 3)), np.array([2, 1, 0])
    falls = permutation_importance(lambda x: x @ slopes, x, x @ slopes, rng)
    np.testing.assert_allclose(falls.mean(axis=1), 2 * slopes**2 / 5, atol=0.03)


def test_local_effects_ignore_a_correlated_predictor(rng):
    x = rng.normal(size=(2000, 1)) + 0.1 * rng.normal(size=(2000, 2))
    edges, effect = accumulated_local_effect(lambda x: x[:, 0] ** 2 + 5 * x[:, 1], x, 0)
    np.testing.assert_allclose(effect - effect[0], edges**2 - edges[0] ** 2, atol=1e-9)


def test_the_out_of_bag_error_ends_at_scikit_learns(rng):
    x = rng.normal(size=(300, 2))
    forest = Forest(60).fit(x, y := x[:, 0] + rng.normal(0, 0.3, 300))
    theirs = (
        clone(forest.forest_)
        .set_params(oob_score=True)
        .fit(forest._inputs.apply(x), forest._target.apply(y))
    )
    assert 1 - forest.out_of_bag_errors(x, y)[-1] / y.var() == pytest.approx(theirs.oob_score_)
