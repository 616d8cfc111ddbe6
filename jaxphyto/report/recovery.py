"""The figures and the page for `recover`."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from jaxphyto.core.variables import Variable
from jaxphyto.fitting.scaling import is_skewed
from jaxphyto.recovery.limitation_law import Limitation
from jaxphyto.recovery.result import Recovery
from jaxphyto.report import maps, style
from jaxphyto.report.page import Page, Section, cell_text

_MOST_PANELS = 12
_MOST_NAMED_GROUPS = 60


def page(result: Recovery) -> Page:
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
    if len(result.fit) > 1:
        caption = "Identified constants and their 95% intervals."
        sections.append(Section("Constants by group", caption, group_constants(result)))
        sections.append(Section("Fit by group", "RMSE is in the target's units.", result.fit))
    if len(drivers) == 1:
        caption = "The data and the best-fitting curve."
        if len(result.fit) > _MOST_PANELS:
            caption += (
                f" These {_MOST_PANELS} groups span the range from the worst fit to the best."
            )
        sections.append(Section("Response", caption, curves(result)))
    else:
        caption = (
            "The data (grey), and the means of the data and of the law in 20 equally filled bins. "
            "Where the two part, the law misses something."
        )
        sections.append(Section("Response to each driver", caption, binned_responses(result)))
    figure, (axes,) = style.panels(1, 1, (4.8, 4))
    known = np.isfinite(result.predictions)
    observed = samples.columns[target.name]
    logarithmic = is_skewed(observed) and result.predictions[known].min() > 0
    style.against_observed(axes, observed[known], result.predictions[known], target, logarithmic)
    sections.append(Section("Observed against fitted", "The line is one to one.", figure))
    if samples.positions is not None:
        fields = {"observed": samples.shaped(observed, target), "fitted": result.fitted}
        sections.append(Section("Maps", "The mean at each place.", maps.field_maps(fields, target)))
        if result.limiting is not None and isinstance(form := result.model.form, Limitation):
            caption = "The nutrient whose limitation term is most often the smallest at each place."
            figure = maps.category_map(result.limiting, form.nutrients)
            sections.append(Section("Limiting nutrient", caption, figure))
    return Page(f"Growth constants of {target.name}", result.verdict, result.notes, sections)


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
        each.set_xscale(style.scale_for(x))
        style.cloud(each, x, y)
        each.plot(grid, result.model.evaluate({driver.name: grid}, group), color=style.PALETTE[0])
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
        each.plot(means.x, means.fitted, color=style.PALETTE[0], label="law")
        each.set_xlabel(style.label(driver))
    for each in axes[::3]:
        each.set_ylabel(style.label(target))
    style.legend(figure, axes[0])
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


def _drivers(result: Recovery) -> list[Variable]:
    return [variable for variable in result.model.inputs if not variable.label]


def _group_names(result: Recovery, rows: pd.DataFrame) -> list[str]:
    by = list(result.model.labels)
    return [
        ", ".join(f"{name} {cell_text(row[name])}" for name in by)
        for row in rows.to_dict("records")
    ]
