"""The labelled layer: from a table or grid to constants with intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from jaxphyto.core.errors import InputError, require_choice
from jaxphyto.core.progress import progress, tracked
from jaxphyto.core.variables import Light, Variable
from jaxphyto.core.workers import Scheduler, mapped
from jaxphyto.fitting.devices import full_precision
from jaxphyto.fitting.metrics import scores, verdict
from jaxphyto.labelled.names import listed
from jaxphyto.labelled.samples import Samples
from jaxphyto.labelled.sampling import Sampling
from jaxphyto.labelled.tables import Data, as_dataset
from jaxphyto.recovery.choice import (
    Candidate,
    Choice,
    choose_cycle,
    choose_variant,
    estimate_together,
)
from jaxphyto.recovery.forms import BlingForm, Form, law_of
from jaxphyto.recovery.groups import Groups, group_variables, split_groups
from jaxphyto.recovery.law import Law
from jaxphyto.recovery.light_cycle import light_cycles
from jaxphyto.recovery.model import GrowthModel, as_text
from jaxphyto.recovery.packing import BLOCKS
from jaxphyto.recovery.request import Request
from jaxphyto.recovery.result import Recovery
from jaxphyto.recovery.search import Fit, search
from jaxphyto.recovery.tables import constants_table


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
    light_cycle: str = "auto",
    law: str | Law = "limitation",
    temperature: str | None = None,
    free: str | Sequence[str] = (),
    smoothing: str = "auto",
    target_kind: str = "auto",
    level: float | None = None,
    max_rows: int | None = None,
    scheduler: Scheduler = None,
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
        light_cycle: "steady", "diurnal" for means of whole days, or "auto" to try both.
        law: "limitation", "bling", or your own `Law` in place of `nutrients` and `light`.
        temperature: For BLING, the variable that holds it.
        free: For BLING, further constants of `growth.Bling` to fit.
        smoothing: For BLING, "source", "paper", or "auto": the source's unless clearly worse.
        target_kind: For BLING, "biomass", "chlorophyll", or "auto" to go by name and units.
        level: The depth to use, on a grid with a depth axis. The default is the top.
        max_rows: Of more rows, a random sample of this many is fitted. The default is 500,000,
            or with `by` twenty million.
        scheduler: A Dask scheduler's address, or a `distributed.Client`, to spread the groups and
            the reading of a large grid over.
        seed: For the starts of the search, and for a sample.
    """
    require_choice("errors", errors, ("absolute", "relative"))
    request = Request(
        target,
        listed(nutrients),
        light,
        temperature,
        law,
        loss,
        colimitation,
        smoothing,
        target_kind,
        fix or {},
        listed(free),
    )
    by, wanted = listed(by), [Variable(target), *request.drivers()]
    usual = 20_000_000 if by else 500_000
    sampling = Sampling(usual if max_rows is None else max_rows, seed, scheduler)
    samples, cycles, cloudy = light_cycles(
        as_dataset(data), [*wanted, *group_variables(by)], level, light_cycle, sampling
    )
    if temperature and not -10 < np.median(samples.columns[temperature]) < 50:
        raise InputError(
            f"{temperature} is not a water temperature in degC. State its units, or convert it."
        )
    forms = {
        cycle: request.forms(
            samples.variables[target], cycle == "diurnal", cloudy and cycle == "diurnal"
        )
        for cycle in cycles
    }
    fullest = law_of(forms[cycles[-1]][0])
    fixed = request.fixed(fullest)
    count = len(fullest.constants) - len(fixed)
    varying = [each.name for each in wanted if each.name != temperature]
    samples.require(count + 1, f"fitting {count} constants", varying)
    if by and any("--max-rows" in note for note in samples.notes):
        samples.notes.append("The sample leaves groups short of rows, and may lack small ones.")
    groups = split_groups(samples, by, count + 1, varying)

    laws = [law_of(form) for cycle in cycles for form in forms[cycle]]
    jobs = (
        (law, pack, pack.taken(samples.columns, (target, *law.drivers)))
        for law in laws
        for pack in groups.packs
    )
    searched = partial(_searched, target, fixed, errors == "relative", seed)
    count = len(laws) * len(groups.packs)
    fits = iter(list(tracked(mapped(searched, jobs, scheduler), "Fitting", count)))

    def candidate(form: Form | Law) -> Candidate:
        return Candidate(form, [next(fits) for _ in groups.packs], len(groups.labels))

    with full_precision(), progress("Finding intervals"):
        choices = {
            cycle: choose_variant(list(map(candidate, forms[cycle])), request.variant)
            for cycle in cycles
        }
        choice = choose_cycle(choices)
        estimate_together([choice.chosen, *choice.rivals], scheduler)
        return _result(choice, choices, samples, groups, target)


def _searched(
    target: str, fixed: Mapping[str, float], relative: bool, seed: int, job: tuple
) -> Fit:
    with full_precision():
        law, pack, packed = job
        return search(law, pack, packed, target, fixed, relative, seed)


def _result(
    choice: Choice, cycles: dict[str, Choice], samples: Samples, groups: Groups, target: str
) -> Recovery:
    chosen, labels, estimates = choice.chosen, groups.labels, choice.estimates
    predictions = np.full(len(samples), np.nan)
    for fit in chosen.fits:
        predictions[fit.pack.rows[fit.pack.real]] = (fit.problems.target + fit.errors)[
            fit.pack.real
        ]
    r2, rmse = scores(samples.columns[target], predictions, groups.numbers)
    model = GrowthModel(
        chosen.form,
        tuple(map(samples.described, [*chosen.law.drivers, *labels])),
        replace(samples.variables[target], explained=float(np.nanmedian(r2))),
        dict(zip(chosen.law.constants, estimates.best.T, strict=True)),
        estimates.covariance,
        {name: as_text(labels[name].to_numpy()) for name in labels},
    )
    words = np.where(np.isnan(rmse), "not fitted", verdict(r2))
    return Recovery(
        constants_table(chosen.law, estimates, labels, samples.variables),
        labels.assign(
            rows=np.bincount(groups.numbers), r2=r2, rmse=rmse, verdict=words, **choice.columns
        ),
        model,
        [*samples.notes, *_notes(chosen, samples, target), *choice.notes],
        samples,
        groups.numbers,
        predictions,
        chosen.fits,
        bool(choice.rivals),
        partial(_both_cycles, choice, cycles, labels, samples.variables),
    )


def _both_cycles(
    choice: Choice, cycles: dict[str, Choice], labels: pd.DataFrame, variables: dict[str, Variable]
) -> pd.DataFrame | None:
    tables = []
    for name, rmse in choice.held_out_rmse.items():
        own = cycles[name]
        table = constants_table(own.chosen.law, own.estimates, labels, variables)
        table.insert(0, "light_cycle", name)
        tables.append(
            table.drop(columns="meaning").assign(
                chosen=own.chosen is choice.chosen, held_out_rmse=rmse
            )
        )
    return pd.concat(tables, ignore_index=True) if tables else None


def _notes(chosen: Candidate, samples: Samples, target: str) -> list[str]:
    notes, form = [], chosen.form
    if isinstance(form, BlingForm):
        kind = "chlorophyll" if form.chlorophyll else "biomass"
        notes.append(f"BLING takes {target} as {kind}, and {form.nutrients[1]} as iron.")
    if negative := int((samples.columns[target] < 0).sum()):
        positive = isinstance(form, Form) and "loss" not in chosen.law.constants
        advice = " This law cannot go below zero without a loss." if positive else ""
        notes.append(f"Negative values of {target} were kept as they are: {negative:,}.{advice}")
    if any(fit.pack.blocks is not None for fit in chosen.fits):
        notes.append(f"Intervals allow for errors shared within up to {BLOCKS} regions.")
    return notes
