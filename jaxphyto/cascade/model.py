"""Forests in stages, as Catucci and Scardi (2020) chain shoot density to production."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from jaxphyto.cascade import storage, tables
from jaxphyto.cascade.columns import Column, filled
from jaxphyto.cascade.request import Request, gaps_of, notes_on_gaps, requested
from jaxphyto.cascade.stages import Choice, Search, chosen
from jaxphyto.cascade.trees import Plan, Tree, held_out, predicted, with_importance
from jaxphyto.cascade.uncertainty import Interval, unfamiliar
from jaxphyto.core.errors import InputError, NoRowsError, require_choice
from jaxphyto.core.limits import require_within
from jaxphyto.core.model import State
from jaxphyto.core.notes import Counted
from jaxphyto.core.progress import progress
from jaxphyto.core.variables import Variable
from jaxphyto.labelled.names import listed
from jaxphyto.labelled.tables import Data, as_table

_UNFAMILIAR = "Rows marked unfamiliar, for which the intervals may not hold: {causes}."
_IMPORTANT = 0.3  # the square root of a predictor's importance over the greatest


class Stage(NamedTuple):
    target: Column
    trees: list[Tree]
    interval: Interval


@dataclass(eq=False)
class CascadeForest:
    """Each stage trains on the observed values of those before, and runs on their predictions.

    Args:
        trees: In each forest.
        mtry: The numbers of predictors tried at a split, to choose among.
        nodesize: Likewise the sizes of node that are not split, as R's randomForest counts them.
        tune: "test" chooses by the score on the test rows, as the paper does, which flatters it.

    Attributes:
        metrics_: R2 and MSE on held-out rows, for each stage and kind of upstream value.
        held_out_: Those rows' observed and predicted values.
        tuning_: The score of every setting.
        importance_: The rise in out-of-bag MSE when a predictor is shuffled.
    """

    kind: ClassVar[str] = "cascade"

    trees: int = 1000
    mtry: int | Sequence[int] = ()
    nodesize: int | Sequence[int] = ()
    tune: Literal["training", "test"] = "training"
    random_state: int = field(default=0, kw_only=True)

    def fit(
        self,
        data: Data,
        stages: str | Iterable[str],
        predictors: str | Iterable[str],
        *,
        stratify: str | None = None,
        edges: Sequence[float] | None = None,
        group: str | None = None,
        categorical: str | Iterable[str] = (),
    ) -> Self:
        """Tune and score on a split of 70 to 30, then fit the chosen forests to all the rows.

        Args:
            stratify: The column whose classes the split follows. By default, a predictor of depth.
            edges: Of those classes.
            group: A column whose groups stay on one side of every split.
            categorical: Predictors whose numbers are only names.
        """
        search = self._search()
        names = listed(stages), listed(predictors), listed(categorical)
        cuts = None if edges is None else list(edges)
        request = requested(data, *names, stratify, cuts, group, self.random_state)
        choices = chosen(request.survey, request.test, search)

        by = "out-of-bag error" if request.survey.groups is None else "grouped cross-validation"
        self.notes_ = request.notes
        if search.by_test:
            by = "test score"
            self.notes_.append("Settings were chosen by their test scores, which flatters those.")
        self.held_out_ = tables.tested(request, choices)
        self.tuning_ = tables.tuning(request, choices, request.test == search.by_test)
        self.metrics_ = tables.metrics(request, self.held_out_, self.tuning_, by)
        self.rows_used_, self.rows_dropped_ = len(request.rows), request.dropped
        self._refit(
            request, {each.stage: each for each in choices}
        )  # each stage's last: the cascade
        return self

    @property
    def inputs(self) -> list[Variable]:
        return [each.variable for each in self._predictors]

    @property
    def targets(self) -> list[Variable]:
        return [each.target.variable for each in self._stages]

    def predict(self, data: Data) -> pd.DataFrame:
        """Each stage with its 90% interval, from the predictors alone. `attrs` has the notes."""
        if not hasattr(self, "_stages"):
            raise InputError("This CascadeForest has not been fitted. Call fit first.")
        table, notes, columns, units = as_table(data), list[str](), {}, {}
        raw = np.column_stack([each.read(table, notes) for each in self._predictors])
        gaps = gaps_of(table, self._predictors, raw)
        if not (used := ~np.all(gaps, axis=0)).any():
            raise NoRowsError("No row has a value of any predictor: nothing to predict.")
        notes += notes_on_gaps(self._predictors, gaps)
        x = filled(raw[used])
        reasons = unfamiliar(x, self._known, self._predictors, self._weights)
        for each, weight, own in zip(self._predictors, self._weights, gaps, strict=True):
            if weight > _IMPORTANT and not each.levels:
                reasons[f"a gap in {each.name}"] = own[used]
        for number, (target, trees, interval) in enumerate(self._stages):
            guess = predicted(trees, x, self._levels(number))
            x = filled(np.column_stack([x, guess]))
            floor = 0 if target.variable.percentiles[0] >= 0 else -np.inf
            values = target.undo(np.vstack([guess, interval.around(guess)])).clip(floor)
            for suffix, own in zip(("predicted", "lower", "upper"), values, strict=True):
                name = f"{target.name}_{suffix}"
                columns[name], units[name] = own, target.variable.units
        columns["unfamiliar"] = pd.array(np.any(list(reasons.values()), axis=0))
        causes = {why: int(own.sum()) for why, own in reasons.items()}
        if note := Counted(_UNFAMILIAR, causes=causes):
            notes.append(note)

        result = pd.DataFrame(columns, np.flatnonzero(used)).reindex(range(len(used)))
        result = result.set_axis(data.index) if isinstance(data, pd.DataFrame) else result
        counts = {"rows_used": int(used.sum()), "rows_dropped": int((~used).sum())}
        result.attrs = counts | {"notes": notes, "units": units}
        return result

    predict_table = predict

    def to_state(self) -> State:
        arrays = {"known": self._known, "weights": self._weights}
        for number, (_, trees, interval) in enumerate(self._stages):
            own = storage.to_arrays(trees) | interval._asdict()
            arrays |= {f"stage{number}_{name}": each for name, each in own.items()}
        search = self._search()
        numbers = {"trees": int(self.trees), "random_state": int(self.random_state)}
        settings = {
            "settings": asdict(self)
            | {"mtry": search.mtries, "nodesize": search.nodesizes}
            | numbers,
            "predictors": list(map(asdict, self._predictors)),
            "targets": [asdict(each.target) for each in self._stages],
        }
        return State(settings, arrays)

    @classmethod
    def from_state(cls, state: State) -> Self:
        saved, arrays = state
        model = cls(**saved["settings"])
        model._predictors, targets = (
            [
                Column(**each | {"variable": Variable.from_json(each["variable"])})
                for each in saved[name]
            ]
            for name in ("predictors", "targets")
        )
        model._known, model._weights, model._stages = arrays["known"], arrays["weights"], []
        if not model._known.shape[1:] == model._weights.shape == (len(model._predictors),):
            raise ValueError("the known sites do not match the predictors")
        for number, target in enumerate(targets):
            own = {name.removeprefix(f"stage{number}_"): each for name, each in arrays.items()}
            interval = Interval(*(own[name] for name in Interval._fields))
            if not (np.isfinite(interval).all() and (interval.widths > 0).all()):
                raise ValueError("an interval is malformed")
            model._stages.append(
                Stage(target, storage.from_arrays(own, model._levels(number)), interval)
            )
        return model

    def _refit(self, request: Request, choices: dict[int, Choice]) -> None:
        survey, seed = request.survey, self.random_state
        self._predictors, self._stages = request.predictors, list[Stage]()
        everyone, guesses, importances = np.ones(len(survey.x), bool), survey.x[:, :0], []
        self._known, self._weights = np.unique(survey.x, axis=0), np.zeros(survey.x.shape[1])
        with progress("Growing forests", len(choices)) as advance:
            for number, (_, _, mtry, nodesize, *_) in choices.items():
                task = survey.task(number, survey.observed(guesses))
                rows = np.isfinite(task.y)
                plan = Plan(self.trees, [np.flatnonzero(rows)], None, seed)
                trees, rises = with_importance(task, plan, mtry, nodesize)
                importances.append(tables.importance(request, number, rises))
                matter = rises.mean(axis=0)[: len(self._weights)].clip(1e-12)
                self._weights = np.maximum(self._weights, np.sqrt(matter / matter.max()))

                # The whole chain's errors, so that intervals carry those of the earlier stages.
                plan = survey.validation(number, everyone, min(self.trees, 500), seed)
                guess = held_out(task, plan, mtry, [nodesize], [survey.task(number, guesses).x])[
                    0, 0
                ]
                rows &= np.isfinite(guess)
                sites = None if survey.groups is None else len(np.unique(survey.groups[rows]))
                interval = Interval.calibrated(guess[rows], task.y[rows], sites)
                self._stages.append(Stage(request.stages[number], trees, interval))
                guesses = np.column_stack([guesses, guess])
                advance(1)
        self.importance_ = pd.concat(importances, ignore_index=True)

    def _levels(self, stage: int) -> np.ndarray:
        return np.array([each.levels for each in self._predictors] + [0] * stage)

    def _search(self) -> Search:
        require_choice("tune", self.tune, ("training", "test"))
        mtries, nodesizes = np.ravel(self.mtry).tolist(), np.ravel(self.nodesize).tolist()
        if not all(isinstance(each, int) and each >= 1 for each in mtries + nodesizes):
            raise InputError("mtry and nodesize must be whole numbers from 1 up.")
        if not isinstance(self.trees, int | np.integer) or self.trees < 20:
            raise InputError("Grow at least 20 trees.")
        require_within("trees", self.trees)
        return Search(self.trees, mtries, nodesizes, self.tune == "test", self.random_state)
