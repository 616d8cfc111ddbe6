"""A random forest that takes data in raw units."""

from typing import Any, Self

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from jaxphyto.core.progress import progress
from jaxphyto.core.workers import mapped
from jaxphyto.fitting.scaling import Scaler

_TREES_AT_A_TIME = 50


class Forest:
    """Leaves of at least five rows, and a third of the predictors tried at each split.

    Data are scaled on entry, since scikit-learn's trees take values as small as iron's for equal.
    """

    def __init__(self, trees: int = 500, seed: int = 0) -> None:
        self.trees, self.seed = trees, seed

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        self._inputs, self._target = Scaler.unskewing(x), Scaler.standard(y[:, None])
        x, y = self._inputs.apply(x), self._target.apply(y)
        self.forest_ = RandomForestRegressor(
            min_samples_leaf=5,
            max_features=-(-x.shape[1] // 3),
            random_state=self.seed,
            n_jobs=-1,
            warm_start=True,
        )
        with progress("Growing trees", self.trees) as advance:
            for grown in range(0, self.trees, _TREES_AT_A_TIME):
                more = min(_TREES_AT_A_TIME, self.trees - grown)
                self.forest_.set_params(n_estimators=grown + more).fit(x, y)
                advance(more)
        return self

    def out_of_bag_errors(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """As trees are added: the mean squared error on the training rows that they did not see."""
        scaled = self._inputs.apply(x).astype(np.float32)
        sums, counts, errors = np.zeros(len(y)), np.zeros(len(y)), []
        for tree, drawn in zip(
            self.forest_.estimators_, self.forest_.estimators_samples_, strict=True
        ):
            unseen = np.bincount(drawn, minlength=len(y)) == 0
            sums[unseen] += tree.predict(scaled[unseen])
            counts += unseen
            known = counts > 0
            errors.append(np.mean((self._target.undo(sums[known] / counts[known]) - y[known]) ** 2))
        return np.array(errors)

    def predict(self, x: np.ndarray, return_std: bool = False) -> Any:
        """The trees' mean and, if asked for, their standard deviation."""
        scaled = self._inputs.apply(x).astype(np.float32, order="C")
        # Rows that are alike take the same turns, which the processor then foresees.
        order = self.forest_.estimators_[0].apply(scaled).argsort(kind="stable")
        scaled = scaled[order]

        def summed(trees: np.ndarray) -> np.ndarray:
            sums = np.zeros((2, len(scaled)))
            for tree in trees:
                own = tree.predict(scaled, check_input=False)
                sums += own, own * own
            return sums

        # Summed in a fixed order, unlike scikit-learn's own, so that results repeat exactly.
        shares = np.array_split(np.array(self.forest_.estimators_, object), 16)
        mean, square = (
            sum(mapped(summed, shares), np.zeros((2, 1)))[:, order.argsort()] / self.trees
        )
        if not return_std:
            return self._target.undo(mean)
        return self._target.undo(mean), self._target.undo_spread(np.sqrt(np.abs(square - mean**2)))
