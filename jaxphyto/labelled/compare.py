"""The response curves of several fitted models, under common conditions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from jaxphyto.core.errors import InputError
from jaxphyto.core.model import Model, require_model
from jaxphyto.core.units import convert
from jaxphyto.core.variables import Variable
from jaxphyto.fitting.scaling import CURVE_POINTS, span
from jaxphyto.labelled.names import checked_percentiles, plain_name


@dataclass(frozen=True, repr=False)
class Comparison:
    """The result of `compare`.

    Attributes:
        curves: Each model's `mean` and `sd` along each predictor. `supported` says whether the
            conditions lie within its data's 1st to 99th percentiles, and `differs` whether it
            then parts from another supported model by over twice their joint spread.
        predictors, target: The shared variables, in the first model's names and units.
    """

    curves: pd.DataFrame
    predictors: dict[str, Variable]
    target: Variable
    notes: list[str]

    @property
    def verdict(self) -> str:
        """Where the models differ by more than their spread, in plain words."""
        points = self.curves.groupby(["predictor", "percentile", "value"], sort=False)
        points = points[["supported", "differs"]].sum().query("supported > 1")
        if points.empty:
            return "The models' data have too little in common for their curves to be compared."
        shares = (points.differs > 0).groupby("predictor", sort=False).mean()
        listed = ", ".join(
            f"{shares[name]:.0%} for {name}" if name in shares else f"unknown for {name}"
            for name in self.predictors
        )
        return (
            "Where their data overlap, the share of each response on which the models differ by "
            f"more than twice their joint spread is {listed}."
        )

    def __repr__(self) -> str:
        return "\n".join([self.verdict, *self.notes])


def compare(
    models: Mapping[str, Model] | Sequence[Model],
    *,
    same: Mapping[str, str] | None = None,
    percentiles: Sequence[float] = (25, 50, 75),
    relative: bool = False,
) -> Comparison:
    """Trace each model's response to the predictors that all share.

    Args:
        models: Fitted growth laws or ensembles, by name.
        same: For a predictor that has several names, each other name and the one to use.
        percentiles: Where the other predictors are held, among the data that all models saw.
        relative: Whether to divide each model by its value at the median conditions, so that
            targets in unlike units, such as carbon and chlorophyll, can be compared in shape.
    """
    named = (
        dict(models)
        if isinstance(models, Mapping)
        else {f"model {n}": m for n, m in enumerate(models, 1)}
    )
    if len(named) < 2:
        raise InputError("Give at least two models to compare.")
    percentiles = checked_percentiles(percentiles)
    aliases = {plain_name(old): plain_name(new) for old, new in (same or {}).items()}
    inputs = {name: _inputs(name, model, aliases) for name, model in named.items()}
    known = {plain_name(each.name) for model in named.values() for each in model.inputs}
    if unknown := sorted({*aliases, *aliases.values()} - known):
        raise InputError(
            f"No model has a predictor {unknown[0]!r}. They have: {', '.join(sorted(known))}."
        )
    first = {
        key: _in_first_units([own[key] for own in inputs.values() if key in own])
        for key in next(iter(inputs.values()))
    }
    target = _in_first_units([model.target for model in named.values()])
    keys = [key for key in first if all(key in own for own in inputs.values())]
    if not (varied := [key for key in keys if not first[key].derived]):
        listed = "; ".join(
            f"{n} has {', '.join(v.name for v in own.values() if not v.derived)}"
            for n, own in inputs.items()
        )
        raise InputError(
            f"The models share no predictor: {listed}. Say which are the same, as --same PO4=po4."
        )

    # Each model's percentiles stand for its data. Those within all ranges make the common data.
    seen = {
        key: np.stack(
            [_in_units(own[key].percentiles, own[key], first[key]) for own in inputs.values()]
        )
        for key in keys
    }
    common = {
        key: np.clip(each, each[:, 0].max(), each[:, -1].min()).ravel()
        for key, each in seen.items()
    }
    if apart := [first[key].name for key in varied if not np.ptp(common[key])]:
        raise InputError(f"The models' ranges of {apart[0]} do not overlap. Check its units.")
    rows = _conditions(common, first, percentiles)

    curves = {}
    for number, (name, model) in enumerate(named.items()):
        mean, sd = _response(
            model,
            inputs[name],
            first,
            {key: np.append(rows[key], np.median(common[key])) for key in keys},
        )
        if relative:
            mean, sd = mean / mean[-1], sd / abs(mean[-1])
        else:
            advice = " Compare their shapes instead, with --relative."
            mean, top = (
                _in_units(each, model.target, target, advice) for each in (mean, mean + sd)
            )
            sd = top - mean
        supported = np.all(
            [rows[key].between(*seen[key][number, [1, 99]]) for key in varied], axis=0
        )
        curves[name] = pd.DataFrame(
            {"mean": mean[:-1], "sd": sd[:-1], "supported": supported}, rows.index
        )
    notes = _notes(inputs, keys)
    for name, model in named.items():
        if (r2 := model.target.explained) is not None and r2 < 0.5:
            notes.append(
                f"{name} fitted its own data badly (R2 {r2:.2f}), so agreement with it says little."
            )
    if target.units and not relative:
        unstated = (name for name, model in named.items() if not model.target.units)
        notes += [
            f"In {name}, the target has no units, and is taken to be in {target.units}."
            for name in unstated
        ]
    if relative:
        target = Variable("response over its value at median conditions")
    return Comparison(
        _with_differences(curves),
        {first[key].name: first[key].spanning(common[key]) for key in varied},
        target,
        notes,
    )


def _inputs(name: str, model: Model, aliases: Mapping[str, str]) -> dict[str, Variable]:
    require_model(model, name)
    if any(each.label for each in model.inputs):
        raise InputError(f"{name} was fitted by group. Compare models that have one curve each.")
    return {
        aliases.get(plain_name(each.name), plain_name(each.name)): each for each in model.inputs
    }


def _in_first_units(variables: Sequence[Variable]) -> Variable:
    """The first of them, in the first units that any of them states."""
    return replace(variables[0], units=next((each.units for each in variables if each.units), ""))


def _conditions(
    common: Mapping[str, np.ndarray],
    variables: Mapping[str, Variable],
    percentiles: Sequence[float],
) -> pd.DataFrame:
    """Each predictor over its range with the others at a percentile, indexed by those three."""
    parts = {}
    for key in (key for key in common if not variables[key].derived):
        for level in percentiles:
            held = {
                k: np.percentile(v, 50 if variables[k].derived else level)
                for k, v in common.items()
            }
            values = span(common[key], CURVE_POINTS)
            parts[variables[key].name, level] = pd.DataFrame(held | {key: values}, values)
    return pd.concat(parts, names=["predictor", "percentile", "value"])


def _in_units(
    values: Sequence[float] | np.ndarray, have: Variable, want: Variable, advice: str = ""
) -> np.ndarray:
    if not (have.units and want.units):
        return np.asarray(values)
    try:
        return convert(
            np.asarray(values), have.units, want.units, light=bool(have.light or want.light)
        )
    except InputError as error:
        raise InputError(f"{have.name} and {want.name}: {error}{advice}") from None


def _response(
    model: Model,
    own: Mapping[str, Variable],
    first: Mapping[str, Variable],
    conditions: Mapping[str, np.ndarray],
) -> list[np.ndarray]:
    """The mean and spread, with predictors that are not shared at the model's own medians."""
    count = len(next(iter(conditions.values())))
    columns = {
        each.name: _in_units(conditions[key], first[key], each)
        if key in conditions
        else np.full(count, each.percentiles[50])
        for key, each in own.items()
    }
    return list(model.predict_rows(columns).values())


def _with_differences(curves: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    mean, sd, supported = (
        np.stack([c[name] for c in curves.values()]) for name in ("mean", "sd", "supported")
    )
    apart = (
        (np.abs(mean[:, None] - mean) > 2 * np.hypot(sd[:, None], sd))
        & supported[:, None]
        & supported
    )
    table = pd.concat(curves, names=["model"]).reset_index()
    return table.assign(differs=apart.any(axis=1).ravel())


def _notes(inputs: Mapping[str, Mapping[str, Variable]], shared: Sequence[str]) -> list[str]:
    notes = []
    for name, own in inputs.items():
        if any(each.derived for each in own.values()):
            notes.append(
                f"{name} gives means over day and night, at a median day length. They lie below "
                "the response to steady light, even where the constants are the same."
            )
        for key, each in own.items():
            if each.derived:
                continue
            if key not in shared:
                notes.append(
                    f"Only some models have {each.name}. In {name} it stays at its median, "
                    f"{each.percentiles[50]:.3g} {each.units}".strip()
                    + ". If it has another name elsewhere, use --same."
                )
            elif not each.units and any(other[key].units for other in inputs.values()):
                notes.append(
                    f"In {name}, {each.name} has no units, and is taken to be in the others'."
                )
            if each.light:
                notes.append(f"In {name}, light is {each.meaning}.")
    return notes
