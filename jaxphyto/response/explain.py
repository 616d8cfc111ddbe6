"""The labelled layer: from a table or grid to scores and response curves."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from jaxphyto.core.errors import InputError, require_choice
from jaxphyto.core.limits import require_within
from jaxphyto.core.progress import progress
from jaxphyto.core.variables import Light, Variable
from jaxphyto.core.workers import Scheduler
from jaxphyto.fitting.forest import Forest
from jaxphyto.fitting.importance import accumulated_local_effect, permutation_importance
from jaxphyto.fitting.metrics import scores
from jaxphyto.fitting.scaling import CURVE_POINTS
from jaxphyto.fitting.splits import block_split, random_split
from jaxphyto.labelled.names import checked_percentiles, listed
from jaxphyto.labelled.samples import Samples
from jaxphyto.labelled.sampling import Sampling
from jaxphyto.labelled.tables import Data
from jaxphyto.response import sensitivity
from jaxphyto.response.curve_fit import fit_monod
from jaxphyto.response.ensemble import NeuralEnsemble
from jaxphyto.response.linear import Linear
from jaxphyto.response.result import Explanation

_TRAINING_SHARE = 0.6
_PROBED_ROWS = 3000  # enough for importance and local effects, which predict each row many times
_SURFACE_PREDICTORS = 4  # the most important, whose six pairs get surfaces


def explain(
    data: Data,
    target: str,
    predictors: str | Sequence[str] = (),
    light: str | Light | None = None,
    *,
    percentiles: Sequence[float] = (25, 50, 75),
    split: str = "auto",
    ensemble: NeuralEnsemble | None = None,
    trees: int = 500,
    level: float | None = None,
    max_rows: int | None = None,
    scheduler: Scheduler = None,
    seed: int = 0,
) -> Explanation:
    """Learn how the target responds to each predictor, without assuming a law.

    Args:
        data: A DataFrame or Dataset.
        target: The variable to explain.
        predictors: The variables that may drive it.
        light: One more predictor, which a `Light` can derive from surface light.
        percentiles: Where the other predictors are held along each curve.
        split: "blocks" holds out whole regions, "random" single rows, and "auto" regions
            where the data has latitude and longitude.
        ensemble: An unfitted `NeuralEnsemble` with settings of your own.
        trees: The size of the random forest.
        level: The depth to use, on a grid with a depth axis. The default is the top.
        max_rows: Of more rows, a random sample of this many is used. The default is 200,000.
        scheduler: A Dask scheduler's address, or a `distributed.Client`, to read a large grid on.
        seed: For the sample, the split, the forest and the ensemble.
    """
    require_choice("split", split, ("auto", "blocks", "random"))
    wanted = [*map(Variable, listed(predictors)), *([Variable.for_light(light)] if light else [])]
    percentiles = checked_percentiles(percentiles)
    if not wanted:
        raise InputError("Name at least one predictor.")
    if trees < 1:
        raise InputError("The forest needs at least one tree.")
    require_within("trees", trees)
    require_within("predictors", len(wanted))
    ensemble = NeuralEnsemble() if ensemble is None else clone(ensemble)
    ensemble.check_settings(len(wanted))
    samples = Sampling(200_000 if max_rows is None else max_rows, seed, scheduler).take(
        data, [Variable(target), *wanted], level
    )
    samples.require(
        max(20, 3 * len(wanted)), "training and testing the models", list(samples.columns)
    )
    names = [variable.name for variable in wanted]
    order, rng = samples.in_order(), np.random.default_rng(seed)
    x, y, back = samples.matrix(names)[order], samples.columns[target][order], order.argsort()
    positions = None if samples.positions is None else samples.positions[order]
    training, split_note = _split(len(y), positions, split, rng)

    if ensemble.random_state is None:
        ensemble.set_params(random_state=seed)
    models: dict[str, Any] = {
        "linear": Linear(),
        "forest": Forest(trees, seed),
        "ensemble": ensemble,
    }
    for model in models.values():
        model.fit(x[training], y[training])

    def for_each_model(table: Callable[..., pd.DataFrame], *arguments: Any) -> pd.DataFrame:
        parts = {name: table(model, names, *arguments) for name, model in models.items()}
        advance(1)
        return pd.concat(parts, names=["model"]).reset_index("model").reset_index(drop=True)

    with progress("Tracing responses", 5) as advance:
        predictions = {name: model.predict(x) for name, model in models.items()}
        tested, anywhere = (
            rng.permutation(np.flatnonzero(rows))[:_PROBED_ROWS] for rows in (~training, training)
        )
        support = sensitivity.Support(x[training])
        importance = for_each_model(_importance, x[tested], y[tested], seed)
        effects = for_each_model(_effects, x[anywhere])
        curves = for_each_model(_curves, x, percentiles, support)
        even_curves = for_each_model(_curves, x, percentiles, support, True)  # as in the paper
        ranking = importance.query("model == 'ensemble'").importance.to_numpy().argsort()
        pairs = list(combinations(sorted(ranking[-_SURFACE_PREDICTORS:]), 2))
        surfaces = for_each_model(_surfaces, x, pairs, support)

    metrics = [
        (name, part, *np.concatenate(scores(y[rows], predicted[rows])))
        for name, predicted in predictions.items()
        for part, rows in (("train", training), ("test", ~training))
    ]
    table = pd.DataFrame(metrics, columns=["model", "split", "r2", "rmse"])
    r2 = table.set_index(["model", "split"]).r2["ensemble", "test"]
    explained = replace(samples.variables[target], explained=float(np.nan_to_num(r2)))
    ensemble.describe([samples.described(name) for name in names], explained)
    return Explanation(
        table,
        curves,
        _half_saturations(even_curves, samples),
        surfaces,
        importance,
        effects,
        models,
        [*samples.notes, split_note],
        samples,
        training[back],
        {name: own[back] for name, own in predictions.items()},
    )


def _split(
    rows: int, positions: np.ndarray | None, split: str, rng: np.random.Generator
) -> tuple[np.ndarray, str]:
    """Which rows to train on, and a note that says how they were chosen."""
    training, how = None, "whole regions"
    if split != "random" and positions is not None:
        training = block_split(positions, _TRAINING_SHARE, rng)
    if training is None:
        if split == "blocks":
            raise InputError(
                "A split by blocks needs latitude and longitude, with rows spread over at least "
                "8 sites. Use a random split."
            )
        training = random_split(rows, _TRAINING_SHARE, rng)
        how = "chosen at random, which flatters the scores if neighbouring rows are alike"
    return (
        training,
        f"{training.sum():,} rows train the models and {(~training).sum():,} test them: {how}.",
    )


def _importance(
    model: Any, names: list[str], x: np.ndarray, y: np.ndarray, seed: int
) -> pd.DataFrame:
    falls = permutation_importance(model.predict, x, y, np.random.default_rng(seed))
    return pd.DataFrame(
        {"predictor": names, "importance": falls.mean(axis=1), "sd": falls.std(axis=1)}
    )


def _effects(model: Any, names: list[str], x: np.ndarray) -> pd.DataFrame:
    parts = []
    for column, name in enumerate(names):
        value, effect = accumulated_local_effect(model.predict, x, column)
        parts.append(pd.DataFrame({"predictor": name, "value": value, "effect": effect}))
    return pd.concat(parts)


def _curves(
    model: Any,
    names: list[str],
    x: np.ndarray,
    percentiles: list[float],
    support: sensitivity.Support,
    even: bool = False,
) -> pd.DataFrame:
    conditions = sensitivity.curve_conditions(x, percentiles, even)
    column, held, _ = np.indices(conditions.shape[:-1]).reshape(3, -1)
    rows = conditions.reshape(-1, len(names))
    mean, sd = model.predict(rows, return_std=True)
    table = {
        "predictor": np.take(names, column),
        "percentile": np.take(percentiles, held),
        "value": rows[np.arange(len(rows)), column],
    }
    return pd.DataFrame(table | {"mean": mean, "sd": sd, "supported": support(rows)})


def _surfaces(
    model: Any,
    names: list[str],
    x: np.ndarray,
    pairs: list[tuple[int, int]],
    support: sensitivity.Support,
) -> pd.DataFrame:
    columns = ["predictor_x", "predictor_y", "x", "y", "mean", "sd", "rows", "supported"]
    parts = []
    for pair in pairs:
        conditions, counts = sensitivity.surface_conditions(x, pair)
        rows = conditions.reshape(-1, len(names))
        values = [
            names[pair[0]],
            names[pair[1]],
            *rows[:, pair].T,
            *model.predict(rows, return_std=True),
        ]
        values += [counts.ravel().astype(int), support(rows)]
        parts.append(pd.DataFrame(dict(zip(columns, values, strict=True))))
    return pd.concat(parts) if parts else pd.DataFrame(columns=columns)


def _half_saturations(curves: pd.DataFrame, samples: Samples) -> pd.DataFrame:
    values, means = (
        curves[name].to_numpy().reshape(-1, CURVE_POINTS) for name in ("value", "mean")
    )
    scale, half_saturation, r2 = fit_monod(values, means)
    table = curves[["model", "predictor", "percentile"]][::CURVE_POINTS].reset_index(drop=True)
    units = [samples.variables[name].units for name in table.predictor]
    return table.assign(scale=scale, half_saturation=half_saturation, units=units, r2=r2)
