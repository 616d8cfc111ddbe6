"""From a table and the names of its columns to a survey and its split."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from jaxphyto.cascade import splits
from jaxphyto.cascade.columns import Column, filled, words
from jaxphyto.cascade.stages import Survey
from jaxphyto.core.errors import InputError
from jaxphyto.core.limits import require_within
from jaxphyto.core.notes import Counted
from jaxphyto.core.variables import Variable
from jaxphyto.labelled.axes import find_position
from jaxphyto.labelled.columns import Columns
from jaxphyto.labelled.lookup import find, find_each
from jaxphyto.labelled.names import plain_name
from jaxphyto.labelled.tables import ROW, Data, as_table, notes_on_origin

_FEWEST_ROWS = 15
_SINGLE_ROWS = "If rows are independent, give a column that numbers them as --group."
_DEPTH = r"depth|^z$"


class Request(NamedTuple):
    """`rows` are the input's that were used, and `unit` names what the split keeps whole."""

    survey: Survey
    stages: list[Column]
    predictors: list[Column]
    rows: np.ndarray
    dropped: int
    test: np.ndarray
    unit: str
    notes: list[str]


def requested(
    data: Data,
    stage_names: list[str],
    names: list[str],
    categorical: list[str],
    stratify: str | None,
    edges: Sequence[float] | None,
    group: str | None,
    seed: int,
) -> Request:
    whole = as_table(data)
    if not stage_names or not names:
        raise InputError("Name at least one --stage and one --predictor.")
    require_within("predictors", len(stage_names) + len(names))
    found = find_each(whole, [*stage_names, *names])
    coded = {find(whole, name).name for name in categorical}
    if stray := coded - set(found[len(stage_names) :]):
        raise InputError(f"{stray.pop()} is marked categorical, but is no --predictor.")
    stages = [Column.learned(whole, name, "number") for name in stage_names]
    notes = notes_on_origin(whole)
    targets = np.column_stack([each.read(whole, notes) for each in stages])
    used = np.isfinite(targets).any(axis=1)
    if group:
        used &= words(find(whole, group)).notna().to_numpy()
    if dropped := int((~used).sum()):
        lacking = f"any stage's value, or without {group}," if group else "any stage's value"
        notes.append(f"Rows without {lacking} were left out: {dropped:,}.")
    if used.sum() < _FEWEST_ROWS:
        raise InputError(
            f"Too few rows: forests need {_FEWEST_ROWS}, and {used.sum()} can be used."
        )

    rows = _in_order(whole, [*names, *filter(None, [group, stratify])], targets, used)
    table, targets = whole.isel({ROW: rows}), targets[rows]
    kinds = ["category" if find(table, name).name in coded else None for name in names]
    predictors = [Column.learned(table, *each) for each in zip(names, kinds, strict=True)]
    x = np.column_stack([each.read(table, notes) for each in predictors])
    notes += notes_on_gaps(predictors, gaps_of(table, predictors, x))
    if unique := [each.name for each in predictors if each.levels > max(len(x) * 0.6, 30)]:
        raise InputError(
            f"{unique[0]} is text or dates that hardly repeat. Make it a number, or leave it out."
        )
    if kinds_of := [f"{c.name} ({len(c.categories)})" for c in predictors if c.levels]:
        notes.append(f"Taken as categories: {', '.join(kinds_of)}.")

    groups, unit = _groups(table, group, filled(x))
    if depth := [each.name for each in predictors if re.search(_DEPTH, plain_name(each.name))]:
        stratify = stratify or depth[0]
    classes = _classes(table, stratify, edges)
    test = splits.held_rows(groups, classes, np.random.default_rng(seed))
    divided = (np.unique(classes, return_counts=True)[1] > 1).sum() > 1
    counts = len(np.unique(groups[test])), len(np.unique(groups))
    notes.append(
        f"Held out: {counts[0]:,} of {counts[1]:,} {unit}"
        + f", with {test.sum():,} of {len(test):,} rows" * (unit != "rows")
        + (f", stratified by {stratify}" if divided else ", unstratified")
        + "."
        + " Scores from so few vary much with --seed." * (counts[0] < 10)
        + f" {_SINGLE_ROWS}" * ("identical" in unit and 3 * counts[1] < len(test))
    )
    for stage, values in zip(stages, targets.T, strict=True):
        _require_enough(stage.name, values, groups, test)
    levels = np.array([each.levels for each in predictors])
    survey = Survey(filled(x), levels, targets, None if unit == "rows" else groups)
    return Request(survey, stages, predictors, rows, dropped, test, unit, notes)


def _in_order(
    table: xr.Dataset, names: list[str], targets: np.ndarray, used: np.ndarray
) -> np.ndarray:
    """The rows in use, sorted so that the order they came in changes nothing."""
    arrays = [*find_position(table, [ROW]), *(find(table, name) for name in names)]
    keys = [
        pd.factorize(each.values if each.dtype.kind in "fiu" else words(each), sort=True)[0]
        for each in arrays
    ]
    rows = np.lexsort([*targets.T, *keys])  # the targets only break ties
    return rows[used[rows]]


def gaps_of(table: xr.Dataset, predictors: list[Column], x: np.ndarray) -> list[np.ndarray]:
    return [each.gaps(table, own) for each, own in zip(predictors, x.T, strict=True)]


def notes_on_gaps(predictors: list[Column], gaps: list[np.ndarray]) -> list[str]:
    notes = list[str]()
    for categorical, fate in enumerate(("take the median", "are a category")):
        pairs = zip(predictors, gaps, strict=True)
        causes = {
            each.name: int(gap.sum()) for each, gap in pairs if bool(each.levels) == categorical
        }
        notes.append(Counted("Gaps that {name}: {causes}.", causes=causes, name=fate))
    return list(filter(None, notes))


def _groups(table: xr.Dataset, name: str | None, x: np.ndarray) -> tuple[np.ndarray, str]:
    if name:
        groups = Column.learned(table, name, "category").read(table, []).astype(int)
        if (count := len(np.unique(groups))) < splits.FEWEST_GROUPS:
            raise InputError(
                f"{name} has {count} groups, and holding some out needs {splits.FEWEST_GROUPS}. "
                "Group by something finer."
            )
        return groups, f"groups of {name}" if count < len(groups) else "rows"
    axes = [each for each in find_position(table, [ROW]) if each.count()]
    columns = Columns(table)
    positions = [columns.take(Variable(str(axis.name)))[1] for axis in axes]
    groups, unit = splits.natural_groups(x, np.column_stack(positions) if len(axes) == 2 else None)
    if (count := len(np.unique(groups))) < splits.FEWEST_GROUPS:
        raise InputError(
            f"The rows come from {count} {unit}, and holding some out needs "
            f"{splits.FEWEST_GROUPS}. {_SINGLE_ROWS}"
        )
    return groups, unit


def _classes(table: xr.Dataset, name: str | None, edges: Sequence[float] | None) -> np.ndarray:
    if name is None:
        if edges:
            raise InputError("Edges of classes need a column to divide. Name it with --stratify.")
        return np.zeros(table.sizes[ROW], int)
    column = Column.learned(table, name)
    if column.kind != "number":
        return pd.factorize(column.read(table, []))[0]
    numbers = Columns(table).take(column.variable)[1].values
    return splits.classes_of(numbers, bool(re.search(_DEPTH, plain_name(name))), edges)


def _require_enough(name: str, values: np.ndarray, groups: np.ndarray, test: np.ndarray) -> None:
    known = np.isfinite(values)
    training, tested = known & ~test, known & test
    if training.sum() < 8 or tested.sum() < 3 or len(np.unique(groups[training])) < 2:
        raise InputError(
            f"{name} has too few values: {training.sum()} to train on and {tested.sum()} held out. "
            "It needs 8 from more than one group, and 3 held out."
        )
    if not (np.ptp(values[training]) and np.ptp(values[tested])):
        raise InputError(f"{name} is constant on one side of the split, so it cannot be scored.")
