"""The figures and the page for `recover`."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from jaxphyto.core.variables import Variable
from jaxphyto.fitting.scaling import is_skewed
from jaxphyto.labelled.tables import cell_text
from jaxphyto.recovery.forms import Form
from jaxphyto.recovery.result import Recovery
from jaxphyto.report import maps, style, uncertainty
from jaxphyto.report.page import Page, Section

if TYPE_CHECKING:
    from jaxphyto.recovery.posterior import Posterior

_MOST_PANELS = 12
_MOST_NAMED_GROUPS = 60


def page(
    result: Recovery, profiles: pd.DataFrame | None = None, posterior: "Posterior | None" = None
) -> Page:
    samples, target = result.samples, result.model.target
    drivers = _drivers(result)
    sections = [
        Section(
            "Constants",
            "With 95% intervals. A constant that is not identified has only the limit that the "
            "data do set, if any.",
            result.constants,
        )
    ]
    notes = list(result.notes)
    if result.light_cycles is not None:
        caption = (
            "Growth follows the hour's light, so means of whole days need the law integrated over "
            "the day. Both were fitted, and the one that better predicts held-out data was kept."
        )
        sections.append(Section("Steady light or the daily cycle", caption, result.light_cycles))
        notes.append(_other_cycle(result.light_cycles))
    if profiles is not None:
        caption = (
            "How the best fit worsens as one constant moves. "
            "The line is the test of identifiability, which is stricter than the 95% intervals."
        )
        sections.append(
            Section("Profile likelihood", caption, uncertainty.profiles(profiles, result))
        )
    if posterior is not None:
        sections.append(Section("Posterior", "With 95% credible intervals.", posterior.summary))
        caption = "Each constant's draws, and each pair's, for the first group that was fitted."
        sections.append(Section("Posterior draws", caption, uncertainty.pairs(posterior)))
        notes += posterior.notes
    if len(result.fit) > 1:
        caption = "Identified constants and their 95% intervals."
        sections.append(Section("Constants by group", caption, group_constants(result)))
        sections.append(Section("Fit by group", "RMSE is in the target's units.", result.fit))
    if len(drivers) == 1 and not any(each.derived for each in result.model.inputs):
        caption = "The data and the best-fitting curve."
        if len(result.fit) > _MOST_PANELS:
            caption += (
                f" These {_MOST_PANELS} groups span the range from the worst fit to the best."
            )
        sections.append(Section("Response", caption, curves(result)))
    else:
        caption = (
            "The data (grey), and the means of the data and of the law in 20 equally filled bins. "
            "Where the two part, the law misses something. The other drivers differ from bin to "
            "bin, so neither shows the response to this driver alone."
        )
        sections.append(Section("Response to each driver", caption, binned_responses(result)))
    observed = samples.columns[target.name]
    caption = "The data and their residuals against the law. A pattern here means a wrong law."
    sections.append(Section("Residuals", caption, residuals(result)))
    if samples.positions is not None:
        fields = {"observed": samples.shaped(observed, target), "fitted": result.fitted}
        sections.append(Section("Maps", "The mean at each place.", maps.field_maps(fields, target)))
        if result.limiting is not None and isinstance(form := result.model.form, Form):
            caption = "The nutrient whose limitation term is most often the smallest at each place."
            wanted = result.constants.parameter.isin([f"k_{name}" for name in form.nutrients])
            if not result.constants.identified[wanted].all():
                caption += (
                    " A nutrient's constant is not identified, so another map may fit as well."
                )
            figure = maps.category_map(result.limiting, form.nutrients)
            sections.append(Section("Limiting nutrient", caption, figure))
    return Page(f"Growth constants of {target.name}", result.verdict, notes, sections)


def curves(result: Recovery) -> Figure:
    """A law of one driver over its data, for a few groups."""
    (driver,), target = _drivers(result), result.model.target
    ranked = result.fit.r2.dropna().sort_values().index
    shown = sorted(
        ranked[np.linspace(0, len(ranked) - 1, min(len(ranked), _MOST_PANELS)).astype(int)]
    )
    figure, axes = style.panels(len(shown), 4, (2.7, 2.3) if len(shown) > 1 else (5.5, 3.8))
    for each, group in zip(axes, shown, strict=True):
        x, y = (result.samples.columns[v.name][result.groups == group] for v in (driver, target))
        grid = (
            np.geomspace(x.min(), x.max(), 200)
            if is_skewed(x)
            else np.linspace(min(x.min(), 0), x.max(), 200)
        )
        each.set(xscale=style.scale_for(x), yscale=style.scale_for(y))
        style.cloud(each, x, y)
        each.plot(
            grid, result.model.evaluate({driver.name: grid}, group)[0], color=style.PALETTE[0]
        )
        each.set(xlabel=style.label(driver), ylabel=style.label(target))
        style.title(each, _group_names(result, result.fit.iloc[[group]])[0])
    return figure


def binned_responses(result: Recovery) -> Figure:
    drivers, target = _drivers(result), result.model.target
    figure, axes = style.panels(len(drivers), 3, sharey=True)
    observed = result.samples.columns[target.name]
    for each, driver in zip(axes, drivers, strict=True):
        x = result.samples.columns[driver.name]
        rows = pd.DataFrame({"x": x, "observed": observed, "fitted": result.predictions}).dropna()
        means = rows.groupby(pd.qcut(rows.x, 20, labels=False, duplicates="drop")).mean()
        each.set(xscale=style.scale_for(x), yscale=style.scale_for(observed))
        style.cloud(each, x, observed)
        each.plot(means.x, means.observed, "o", color=style.PALETTE[1], ms=4, label="data")
        each.plot(means.x, means.fitted, color=style.PALETTE[0], label="law, in the same rows")
        each.set_xlabel(style.label(driver))
    for each in axes[::3]:
        each.set_ylabel(style.label(target))
    style.legend(figure, axes[0])
    return figure


def residuals(result: Recovery) -> Figure:
    target, known = result.model.target, np.isfinite(result.predictions)
    observed, fitted = result.samples.columns[target.name][known], result.predictions[known]
    figure, (left, right) = style.panels(2, 2, (4.4, 3.5))
    style.against_observed(left, observed, fitted, target, is_skewed(observed) and fitted.min() > 0)
    style.cloud(right, fitted, observed - fitted)
    right.axhline(0, color=style.PALETTE[1], linewidth=1)
    right.set(xlabel=left.get_xlabel(), ylabel=style.label(target, "residual "))
    return figure


def group_constants(result: Recovery) -> Figure:
    """Each group's constants with intervals, or their distribution if groups are many."""
    parts = list(result.constants.groupby("parameter", sort=False))
    named = len(result.fit) <= _MOST_NAMED_GROUPS
    height = 1.2 + 0.17 * len(result.fit) if named else 2.7
    figure, axes = style.panels(len(parts), 4, (3.0, height), sharey=named)
    for each, (name, rows) in zip(axes, parts, strict=True):
        if named:
            place = np.arange(len(rows))
            known = rows.identified.to_numpy()
            each.hlines(place[known], rows.lower[known], rows.upper[known], color=style.GREY)
            each.plot(rows.estimate, place, "o", color=style.PALETTE[0], ms=4)
            each.set_yticks(place, map(style.plain, _group_names(result, rows)))
            each.set_ylim(len(rows), -1)
        else:
            each.hist(rows.estimate.dropna(), 40, color=style.PALETTE[0])
            each.set_ylabel("groups")
        each.set_xlabel(style.label(Variable(str(name), rows.units.iloc[0])))
    return figure


def _other_cycle(table: pd.DataFrame) -> str:
    other = table[~table.chosen].groupby("parameter", sort=False).estimate
    values = (f"{name} {cell_text(v) or 'not identified'}" for name, v in other.median().items())
    medians = " (medians of the groups)" if other.size().max() > 1 else ""
    cycle = table[~table.chosen].light_cycle.iloc[0]
    return f"The {cycle} fit, which was not kept, gives {', '.join(values)}{medians}."


def _drivers(result: Recovery) -> list[Variable]:
    return [
        variable for variable in result.model.inputs if not (variable.label or variable.derived)
    ]


def _group_names(result: Recovery, rows: pd.DataFrame) -> list[str]:
    by = list(result.model.labels)
    return [
        ", ".join(f"{name} {cell_text(row[name])}" for name in by)
        for row in rows.to_dict("records")
    ]
