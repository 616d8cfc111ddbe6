import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor

from jaxphyto.cascade import storage
from jaxphyto.cascade.trees import Plan, Task, held_out, predicted, with_importance


@pytest.fixture
def task(rng):
    x = rng.normal(size=(300, 3)).astype(np.float32)
    return Task(x, 2.0 * x[:, 0] + x[:, 1] + rng.normal(0, 0.3, 300), np.zeros(3, int))


def whole(task, trees):
    return Plan(trees, [np.arange(len(task.y))], None, 0)


def test_nodesize_counts_draws_and_one_forest_holds_every_nodesize(task):
    task = Task(
        task.x[:, :1].copy(), task.y, task.levels[:1]
    )  # one column leaves nothing to chance
    plan = Plan(1, [np.arange(200)], [np.arange(200, 300)], 0)
    sizes = [1, 2, 5, 30, 200]
    nested = held_out(task, plan, 1, sizes, [task.x])[0, :, 200:]
    for nodesize, found in zip(sizes, nested, strict=True):
        (tree,), _ = with_importance(task, plan, 1, nodesize)
        assert found == pytest.approx(tree.predict(task.x[200:], task.levels))
        assert tree.nodes.n_node_samples[0] == 200
        assert (tree.nodes.n_node_samples[tree.nodes.children_left >= 0] > nodesize).all()


def test_out_of_bag_predictions_are_scikit_learns(task):
    ours = held_out(task, whole(task, 600), 2, [1], [task.x])[0, 0]
    theirs = RandomForestRegressor(600, max_features=2, oob_score=True, random_state=0)
    assert np.std(ours - theirs.fit(task.x, task.y).oob_prediction_) < 0.08


def test_importance_is_twice_the_variance_that_a_predictor_brings(task):
    rises = with_importance(task, whole(task, 200), 3, 5)[1].mean(axis=0)
    assert rises == pytest.approx(2 * task.x.var(axis=0) * [4, 1, 0], rel=0.25, abs=0.05)


def test_many_meaningless_categories_neither_predict_nor_matter(rng):
    task = Task(
        rng.integers(0, 100, (300, 1)).astype(np.float32), rng.normal(size=300), np.array([101])
    )
    assert (
        np.mean((held_out(task, whole(task, 200), 1, [5], [task.x]) - task.y) ** 2) > task.y.var()
    )
    assert abs(with_importance(task, whole(task, 200), 1, 5)[1].mean()) < 0.2


@pytest.mark.parametrize(
    ("name", "value"),
    [("children_left", 0), ("children_right", 10**6), ("feature", 3), ("value", np.nan)],
)
def test_trees_return_from_arrays_unless_malformed(task, name, value):
    trees = with_importance(task, whole(task, 5), 2, 5)[0]
    arrays = storage.to_arrays(trees)
    back = storage.from_arrays(arrays, task.levels)
    assert (predicted(back, task.x, task.levels) == predicted(trees, task.x, task.levels)).all()
    arrays[name][0] = value
    with pytest.raises(ValueError, match="malformed"):
        storage.from_arrays(arrays, task.levels)


def test_a_branch_ends_as_often_as_r_would_draw_only_constants(task):
    x = task.x * np.array([1, 0, 0], np.float32)
    trees = with_importance(task._replace(x=x), whole(task, 600), 2, 100)[0]
    assert np.mean([tree.nodes.children_left[0] < 0 for tree in trees]) == pytest.approx(
        1 / 3, abs=0.06
    )
