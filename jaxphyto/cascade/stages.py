"""Tuning, scoring and fitting the stages, on scaled arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from jaxphyto.cascade import splits
from jaxphyto.cascade.columns import filled
from jaxphyto.cascade.trees import Plan, Task, held_out
from jaxphyto.core.progress import progress

_TUNING_DRAWS = 300_000  # rows times trees: large surveys tell settings apart with fewer trees


class Survey(NamedTuple):
    """`targets` has a column for each stage, with NaN in its gaps. `groups` may be None."""

    x: np.ndarray
    levels: np.ndarray
    targets: np.ndarray
    groups: np.ndarray | None

    def task(self, stage: int, upstream: np.ndarray) -> Task:
        """With these values of the earlier stages as further predictors."""
        levels = np.r_[self.levels, np.zeros(upstream.shape[1], int)]
        return Task(filled(np.hstack([self.x, upstream])), self.targets[:, stage], levels)

    def observed(self, guesses: np.ndarray) -> np.ndarray:
        """The earlier stages as they were measured, and as they were predicted where not."""
        earlier = self.targets[:, : guesses.shape[1]]
        return np.where(np.isnan(earlier), guesses, earlier)

    def validation(self, stage: int, rows: np.ndarray, trees: int, seed: int) -> Plan:
        """Judged out of bag or, where there are groups, on folds of whole ones."""
        known = rows & np.isfinite(self.targets[:, stage])
        if self.groups is None:
            return Plan(trees, [np.flatnonzero(known)], None, seed)
        fold = np.full(len(rows), -1)
        fold[known] = splits.folds(self.groups[known], np.random.default_rng(seed))
        # Rows without this target follow their group, so that later stages have a fair guess.
        by_group = pd.Series(fold).groupby(self.groups).transform("max").clip(lower=0).to_numpy()
        numbers = np.unique(by_group)
        pools = [np.flatnonzero(known & (by_group != each)) for each in numbers]
        return Plan(trees, pools, [np.flatnonzero(by_group == each) for each in numbers], seed)


class Search(NamedTuple):
    """See `CascadeForest`. Empty lists of settings mean the default grid."""

    trees: int
    mtries: Sequence[int]
    nodesizes: Sequence[int]
    by_test: bool
    seed: int

    def grid(self, predictors: int, rows: int) -> tuple[list[int], list[int]]:
        """The paper's 3-12 for 18 predictors, in proportion; and its 1-10, with more by default."""
        least, most = round(predictors / 6), -(-2 * predictors // 3)
        mtries = self.mtries or range(least, most + 1, (most - least) // 12 + 1)
        larger = [] if self.by_test else [15 * 2**n for n in range(16) if 15 * 2**n < rows]
        nodesizes = self.nodesizes or [*range(1, 11), *larger]
        return np.unique(np.clip(mtries, 1, predictors)).tolist(), np.unique(nodesizes).tolist()


class Choice(NamedTuple):
    """One model of one stage: its best setting, every setting's MSE, and its test predictions."""

    stage: int
    upstream: str
    mtry: int
    nodesize: int
    errors: pd.DataFrame
    tested: np.ndarray


def chosen(survey: Survey, test: np.ndarray, search: Search) -> list[Choice]:
    """For each stage, its model without upstream values, then with observed and predicted ones."""
    choices, guesses = [], np.empty((len(test), 0))
    for stage in range(survey.targets.shape[1]):
        versions = [{"none": guesses[:, :0]}]
        if stage:
            versions.append({"observed": survey.observed(guesses), "predicted": guesses})
        for inputs in versions:
            found, guess = _tuned(survey, stage, inputs, test, search)
            choices += found
        guesses = np.column_stack([guesses, guess])
    return choices


def _tuned(
    survey: Survey, stage: int, upstream: dict[str, np.ndarray], test: np.ndarray, search: Search
) -> tuple[list[Choice], np.ndarray]:
    """Trained on the first version of `upstream`. Also the last's held-out predictions."""
    tasks = [survey.task(stage, each) for each in upstream.values()]
    task, inputs = tasks[0], [each.x for each in tasks]
    known = np.isfinite(task.y)
    testing = Plan(
        search.trees, [np.flatnonzero(known & ~test)], [np.flatnonzero(test)], search.seed
    )
    trees = min(search.trees, max(150, _TUNING_DRAWS // len(testing.pools[0])))
    validating = survey.validation(stage, ~test, trees, search.seed)
    plan, judged = (testing, known & test) if search.by_test else (validating, known & ~test)

    mtries, nodesizes = search.grid(task.x.shape[1], len(testing.pools[0]))
    errors = []
    with progress("Tuning forests", len(mtries)) as advance:
        for mtry in mtries:
            misses = held_out(task, plan, mtry, nodesizes, inputs)[..., judged] - task.y[judged]
            errors.append(np.nanmean(misses**2, axis=-1))
            advance(1)
    choices = []
    for name, x, own in zip(upstream, inputs, np.swapaxes(errors, 0, 1), strict=True):
        row, column = np.unravel_index(own.argmin(), own.shape)
        mtry, nodesize = mtries[row], nodesizes[column]
        # Grown as in the search, so that a choice by test score gets just that score.
        sizes = [nodesizes[0], nodesize] if search.by_test else [nodesize]
        tested = held_out(task, testing, mtry, sizes, [x])[0, -1]
        choices.append(
            Choice(stage, name, mtry, nodesize, pd.DataFrame(own, mtries, nodesizes), tested)
        )
    if stage + 1 == survey.targets.shape[1]:
        return choices, tested
    return choices, np.where(test, tested, held_out(task, validating, mtry, [nodesize], [x])[0, 0])
