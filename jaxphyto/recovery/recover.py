"""The labelled layer: from a table or grid to constants with intervals."""

from collections.abc import Mapping, Sequence

import jax
import numpy as np
import pandas as pd

from jaxphyto.core.errors import InputError, require_choice
from jaxphyto.core.progress import progress
from jaxphyto.core.variables import Light, Variable
from jaxphyto.fitting.blocks import spatial_blocks
from jaxphyto.fitting.metrics import scores, verdict
from jaxphyto.growth import COLIMITATIONS
from jaxphyto.labelled.names import listed
from jaxphyto.labelled.samples import Data, Samples, take_samples
from jaxphyto.recovery import comparison, request
from jaxphyto.recovery.estimates import Estimates, Status, estimate
from jaxphyto.recovery.law import Law
from jaxphyto.recovery.limitation_law import Limitation
from jaxphyto.recovery.model import GrowthModel, as_text
from jaxphyto.recovery.packing import BLOCKS, pack_groups
from jaxphyto.recovery.result import Recovery, constants_table
from jaxphyto.recovery.search import Fit, search


def recover(
    data: Data,
    target: str,
    nutrients: str | Sequence[str] = (),
    light: str | Light | None = None,
    *,
    by: str | Sequence[str] = (),
    loss: bool = False,
    fix: Mapping[str, float] | None = None,
    errors: str = "absolute",
    colimitation: str = "auto",
    law: Law | None = None,
    level: float | None = None,
    seed: int = 0,
) -> Recovery:
    """Fit a growth law, and say which of its constants the data pin down and how well.

    Args:
        data: A DataFrame or Dataset.
        target: The biomass or growth rate.
        nutrients: Variables that limit it by N / (K + N).
        light: The variable that limits it by 1 - exp(-I / K), or a `Light` to derive that.
        by: Variables whose groups are each fitted on their own.
        loss: Whether to fit a subtracted loss, and report break-even levels.
        fix: Constants to hold, by name, in the data's units.
        errors: "absolute" for ordinary least squares, or "relative".
        colimitation: "liebig", "multiplicative", or "auto": Liebig unless clearly worse.
        law: Your own law, in place of `nutrients` and `light`.
        level: The depth to use, on a grid with a depth axis. The default is the top.
        seed: For the starts of the search.
    """
    require_choice("errors", errors, ("absolute", "relative"))
    nutrients, by, fixed = listed(nutrients), listed(by), dict(fix or {})
    forms: Sequence[Limitation | Law]
    if law is None:
        lights = [Variable.for_light(light)] if light else []
        drivers = [*(Variable(name, nonnegative=True) for name in nutrients), *lights]
        light_name = lights[0].name if lights else None
        forms = request.built_in_forms(target, nutrients, light_name, loss, colimitation)
        laws = [form.law for form in forms]
    elif nutrients or light or loss:
        raise InputError("Give either your own law, or nutrients, light and loss, but not both.")
    else:
        request.check_own_law(law, target)
        drivers = [Variable(name, nonnegative=name in law.amounts) for name in law.drivers]
        forms = laws = [law]
    request.check_fixed(laws[0], fixed)

    samples = take_samples(data, [Variable(target), *drivers, *request.group_variables(by)], level)
    free = len(laws[0].constants) - len(fixed)
    samples.require(free + 1, f"fitting {free} constants")
    groups, labels = request.number_groups(samples, by)
    blocks = np.full(len(samples), -1)
    if samples.positions is not None:
        blocks = spatial_blocks(samples.positions, BLOCKS, groups)
    packs = list(pack_groups(groups, blocks, request.usable_groups(samples, groups, free + 1)))

    with jax.enable_x64(True), progress("Fitting", len(packs) * (len(laws) + 1)) as advance:
        candidates: list[list[Fit]] = [[] for _ in laws]
        for fits, each in zip(candidates, laws, strict=True):
            for pack in packs:
                rng = np.random.default_rng(seed)
                fits.append(
                    search(each, pack, samples.columns, target, fixed, errors == "relative", rng)
                )
                advance(1)
        chosen, choice_notes, preferences = _choose(candidates, colimitation, len(labels))
        results = []
        for fit in candidates[chosen]:
            results.append(estimate(fit))
            advance(1)
        estimates, values, predictions = _unpack(results, len(labels), len(samples))

    model = GrowthModel(
        forms[chosen],
        tuple(variable for name, variable in samples.variables.items() if name != target),
        samples.variables[target],
        dict(zip(laws[chosen].constants, values.T, strict=True)),
        {name: as_text(labels[name].to_numpy()) for name in by},
    )
    r2, rmse = scores(samples.columns[target], predictions, groups)
    words = np.where(np.isnan(rmse), "not fitted", verdict(r2))
    return Recovery(
        constants_table(laws[chosen], law is None, estimates, labels, samples.variables),
        labels.assign(rows=np.bincount(groups), r2=r2, rmse=rmse, verdict=words, **preferences),
        model,
        [*samples.notes, *_notes(samples, target, loss or law is not None, blocks), *choice_notes],
        samples,
        groups,
        predictions,
    )


def _choose(
    candidates: list[list[Fit]], colimitation: str, groups: int
) -> tuple[int, list[str], dict[str, pd.Index]]:
    """The colimitation to report, a note on that, and which fits better in each group."""
    if len(candidates) == 1:
        return 0, [], {}
    pairs = list(zip(*candidates, strict=True))
    each = np.zeros(groups, int)
    for pair in pairs:
        each[pair[0].problems.pack.groups] = comparison.better(*comparison.advantages(*pair))
    overall = comparison.better_overall(pairs)
    chosen = int(overall > 0 if colimitation == "auto" else colimitation == "multiplicative")
    finding = "The data cannot tell Liebig from multiplicative colimitation"
    if overall:
        rows = sum(fit.problems.pack.sizes.sum() for fit in candidates[0])
        rmse = [np.sqrt(sum(np.sum(f.errors**2) for f in fits) / rows) for fits in candidates]
        won, lost = (1, 0) if overall > 0 else (0, 1)
        finding = (
            f"{COLIMITATIONS[won].capitalize()} colimitation fits better "
            f"(RMSE {rmse[won]:.3g} against {rmse[lost]:.3g})"
        )
    note = f"{finding}. The constants are for the {('Liebig', 'multiplicative')[chosen]} law."
    return (
        chosen,
        [note],
        {"better_colimitation": pd.Index(["unclear", *COLIMITATIONS[::-1]])[each]},
    )


def _unpack(
    results: list[tuple[Fit, Estimates]], groups: int, rows: int
) -> tuple[Estimates, np.ndarray, np.ndarray]:
    """Estimates and best values for all groups, and predictions for all rows."""
    fit, part = results[0]
    shape = (groups, part.value.shape[1])
    value, lower, upper = np.full((3, *shape), np.nan)
    whole = Estimates(value, lower, upper, np.full(shape, Status.NOT_FITTED))
    values, predictions = np.full((groups, len(fit.problems.free)), np.nan), np.full(rows, np.nan)
    for fit, part in results:
        if not np.isfinite(fit.cost).all():
            raise InputError(
                "The law or its gradient is NaN or infinite on these data from every start. "
                "Look for a division by zero, or a power or logarithm of zero."
            )
        for column, piece in zip(whole, part, strict=True):
            column[fit.problems.pack.groups] = piece
        values[fit.problems.pack.groups] = fit.values
        predictions[fit.problems.pack.rows[fit.problems.pack.real]] = (
            fit.problems.target + fit.errors
        )[fit.problems.pack.real]
    return whole, values, predictions


def _notes(samples: Samples, target: str, may_be_negative: bool, blocks: np.ndarray) -> list[str]:
    notes = [f"Light is {each.meaning}." for each in samples.variables.values() if each.light]
    if negative := int((samples.columns[target] < 0).sum()):
        advice = "" if may_be_negative else " This law cannot go below zero; one with a loss can."
        notes.append(f"{negative:,} negative values of {target} were kept as they are.{advice}")
    if (blocks >= 0).any():
        notes.append(f"Intervals allow for errors shared within up to {BLOCKS} regions.")
    return notes
