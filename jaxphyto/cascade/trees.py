"""Forests of scikit-learn's trees, with the meanings that R's randomForest gives its settings.

Columns are of order one, without gaps. A categorical one holds codes from 0, and each tree sees a
category as the mean target in its own bootstrap sample, so that unseen rows stay unseen.
"""

from collections.abc import Callable, Iterator, Sequence
from math import comb
from typing import Any, NamedTuple, TypeVar

import numpy as np
import sklearn
from sklearn.tree import DecisionTreeRegressor

from jaxphyto.core.workers import mapped

Result = TypeVar("Result")
_TREES_AT_A_TIME = 50


class Task(NamedTuple):
    """`levels` is the number of codes in each column, or 0 for numbers."""

    x: np.ndarray
    y: np.ndarray
    levels: np.ndarray


class Plan(NamedTuple):
    """Trees take turns at the folds: each draws from one `pools` and is judged on one `judged`.

    Without `judged`, a tree is judged on the rows that it did not draw.
    """

    trees: int
    pools: Sequence[np.ndarray]
    judged: Sequence[np.ndarray] | None
    seed: int


class Tree(NamedTuple):
    """`means` has every category's, column after column."""

    nodes: Any
    means: np.ndarray

    def leaves(self, x: np.ndarray, levels: np.ndarray) -> np.ndarray:
        return self.nodes.apply(_seen(x, levels, self.means))

    def predict(self, x: np.ndarray, levels: np.ndarray) -> np.ndarray:
        return self.nodes.value.ravel()[self.leaves(x, levels)]


def grown(
    task: Task,
    plan: Plan,
    mtry: int,
    nodesize: int,
    use: Callable[[list[tuple[Tree, np.ndarray]]], Result],
) -> Iterator[Result]:
    """`use` of each batch of trees, which come with the rows that they are judged on."""
    categorical = np.flatnonzero(task.levels)
    codes = task.x[:, categorical].astype(int) + _firsts(task.levels)[categorical]
    total, everyone = task.levels.sum(), np.arange(len(task.y))
    width = len(task.levels)
    stopping = np.array([comb(even, mtry) / comb(width, mtry) for even in range(width + 1)])

    def batch(first: int) -> Result:
        state, trees = np.random.RandomState([plan.seed, first]), []
        # Rows are repeated, not weighted: R does not split a node of `nodesize` draws or fewer.
        grower = DecisionTreeRegressor(
            min_samples_split=nodesize + 1, max_features=mtry, random_state=state
        )
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            for number in range(first, min(first + _TREES_AT_A_TIME, plan.trees)):
                pool = plan.pools[number % len(plan.pools)]
                drawn = pool[state.randint(len(pool), size=len(pool))]
                own, y = codes[drawn].ravel(), task.y[drawn]
                sums = np.bincount(own, y.repeat(len(categorical)), total)
                counts = np.bincount(own, None, total)
                means = np.where(counts, sums / np.maximum(counts, 1), y.mean()).astype(np.float32)
                x = _seen(task.x[drawn], task.levels, means)
                _stop_as_r_does(grower.fit(x, y, check_input=False).tree_, x, stopping, state)
                if plan.judged is None:
                    judged = everyone[np.bincount(drawn, None, len(everyone)) == 0]
                else:
                    judged = plan.judged[number % len(plan.pools)]
                trees.append((Tree(grower.tree_, means), judged))
        return use(trees)

    return mapped(batch, range(0, plan.trees, _TREES_AT_A_TIME))


def held_out(
    task: Task, plan: Plan, mtry: int, nodesizes: Sequence[int], inputs: Sequence[np.ndarray]
) -> np.ndarray:
    """Each row's mean over the trees judged on it, by version of the `inputs` and by nodesize.

    A tree grown at the least nodesize holds those of all the others, so it is grown once.
    """
    rows = len(task.y)

    def summed(trees: list[tuple[Tree, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
        nodes, judged = [tree.nodes for tree, _ in trees], np.concatenate([own for _, own in trees])
        counts = np.array([each.node_count for each in nodes])
        starts = counts.cumsum() - counts
        draws, left, right, value = (
            np.concatenate([getattr(each, name).ravel() for each in nodes])
            for name in ("n_node_samples", "children_left", "children_right", "value")
        )
        parent, forks = np.arange(len(draws)), np.flatnonzero(left >= 0)
        parent[np.stack([left, right])[:, forks] + starts.repeat(counts)[forks]] = forks
        above = np.where(parent < np.arange(len(draws)), draws[parent], np.inf)

        sums = np.empty((len(inputs), len(nodesizes), rows))
        for version, x in enumerate(inputs):
            found = (tree.leaves(x[own], task.levels) for tree, own in trees)
            at = np.concatenate(
                [leaves + start for leaves, start in zip(found, starts, strict=True)]
            )
            for number, nodesize in enumerate(nodesizes):
                rising = np.flatnonzero(above[at] <= nodesize)
                while len(rising):
                    at[rising] = parent[at[rising]]
                    rising = rising[above[at[rising]] <= nodesize]
                sums[version, number] = np.bincount(judged, value[at], rows)
        return sums, np.bincount(judged, None, rows)

    sums, counts = map(sum, zip(*grown(task, plan, mtry, nodesizes[0], summed), strict=True))
    return sums / np.where(counts, counts, np.nan)


def predicted(trees: Sequence[Tree], x: np.ndarray, levels: np.ndarray) -> np.ndarray:
    def summed(first: int) -> np.ndarray:
        own = trees[first : first + _TREES_AT_A_TIME]
        return sum((tree.predict(x, levels) for tree in own), np.zeros(len(x)))

    return sum(mapped(summed, range(0, len(trees), _TREES_AT_A_TIME)), np.zeros(1)) / len(trees)


def with_importance(
    task: Task, plan: Plan, mtry: int, nodesize: int
) -> tuple[list[Tree], np.ndarray]:
    """The trees and, for each, the rise in its out-of-bag MSE when each column is shuffled."""
    columns, known = np.arange(task.x.shape[1]), np.isfinite(task.y)

    def rises(trees: list[tuple[Tree, np.ndarray]]) -> tuple[list[Tree], list[np.ndarray]]:
        rng, found = np.random.default_rng([plan.seed, *trees[0][1][:8]]), []
        for tree, unseen in trees:
            if len(rows := unseen[known[unseen]]):
                copies = np.tile(task.x[rows], (len(columns) + 1, 1, 1))
                copies[columns, :, columns] = rng.permuted(task.x[rows].T, axis=1)
                fitted = tree.predict(copies.reshape(-1, len(columns)), task.levels)
                errors = np.mean((fitted.reshape(-1, len(rows)) - task.y[rows]) ** 2, axis=1)
                found.append(errors[:-1] - errors[-1])
        return [tree for tree, _ in trees], found

    batches = list(grown(task, plan, mtry, nodesize, rises))
    trees = [tree for own, _ in batches for tree in own]
    return trees, np.array([each for _, own in batches for each in own])


def _stop_as_r_does(
    nodes: Any, x: np.ndarray, stopping: np.ndarray, state: np.random.RandomState
) -> None:
    """R ends a branch if the predictors that it drew are all constant there, where scikit-learn
    draws on. So cut each fork with the chance of that, which `stopping` has by their number."""
    left, draws = nodes.children_left, nodes.n_node_samples
    ordered = x[
        nodes.apply(x).argsort()
    ]  # nodes are numbered depth first, so each is a run of rows
    changes = np.zeros(x.shape, np.int32)
    np.cumsum(ordered[1:] != ordered[:-1], axis=0, out=changes[1:])
    forks = (left >= 0).nonzero()[0]
    first = (draws * (left < 0)).cumsum()[forks]
    even = (changes[first] == changes[first + draws[forks] - 1]).sum(axis=1)
    cut = forks[state.random_sample(len(forks)) < stopping[even]]
    left[cut] = nodes.children_right[cut] = -1


def _firsts(levels: np.ndarray) -> np.ndarray:
    return levels.cumsum() - levels


def _seen(x: np.ndarray, levels: np.ndarray, means: np.ndarray) -> np.ndarray:
    if len(means):
        x, columns = x.copy(), levels.nonzero()[0]
        x[:, columns] = means[x[:, columns].astype(int) + _firsts(levels)[columns]]
    return x
