"""The figures and the page for `explain`."""

import cmocean
import numpy as np
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure

from jaxphyto.fitting.scaling import is_skewed
from jaxphyto.report import maps, style
from jaxphyto.report.curves import Truth, held, response_curves
from jaxphyto.report.page import Page, Section
from jaxphyto.response.result import Explanation


def page(result: Explanation, truth: Truth | None = None) -> Page:
    """`truth` gives the known response, for synthetic targets, from the predictors by name."""
    samples, target = result.samples, result.target
    sections = [
        Section("Scores", "RMSE is in the target's units.", result.metrics),
        Section(
            "Sensitivity curves",
            "One predictor runs over its range while the others are held at a percentile. Bands "
            "are one standard deviation among members or trees, or the line's standard error. "
            "Curves are dotted where no training data lie near: do not trust them there.",
            curves(result, truth),
        ),
        Section(
            "Importance and local effects",
            "How far held-out R2 falls when a predictor is shuffled, and each predictor's "
            "accumulated local effect, which only visits combinations that occur in the data.",
            effects(result),
        ),
    ]
    if len(result.surfaces):
        caption = (
            "The rows of data, and the response with the other predictors at their medians. "
            "It is veiled where no training data lie near."
        )
        sections.append(Section("Interactions", caption, surfaces(result, truth)))
    sections.append(Section("Held-out rows", "The line is one to one.", held_out(result)))
    if samples.positions is not None:
        observed = samples.shaped(samples.columns[target.name], target)
        fields = {"true" if truth else "observed": observed}
        fields |= {str(name): field for name, field in result.fitted.items()}
        caption = "The mean at each place, training and test rows together."
        sections.append(Section("Maps", caption, maps.field_maps(fields, target)))
    sections.append(
        Section(
            "Half-saturations read off the curves",
            "scale * x / (K + x) fitted to each curve. Where another resource limits, these are "
            "wrong by up to orders of magnitude: use recover for constants.",
            result.half_saturations,
        )
    )
    return Page(f"Response of {target.name}", result.verdict, result.notes, sections)


def curves(result: Explanation, truth: Truth | None = None) -> Figure:
    return response_curves(
        result.curves, {v.name: v for v in result.model.inputs}, result.target, truth
    )


def effects(result: Explanation) -> Figure:
    parts = result.effects.groupby("predictor", sort=False)
    figure, (bars, *axes) = style.panels(len(parts) + 1, 4, (2.9, 2.7))
    for place, (model, rows) in enumerate(result.importance.groupby("model", sort=False)):
        heights = np.arange(len(rows)) + 0.27 * (place - 1)
        colour = style.MODEL_COLOURS[model]
        bars.barh(heights, rows.importance, 0.27, xerr=rows.sd, color=colour, label=model)
    bars.set_yticks(np.arange(len(rows)), map(style.plain, rows.predictor))
    bars.set(xlabel="fall in held-out R2", ylim=(len(rows) - 0.5, -0.5))
    for each, (predictor, part) in zip(axes, parts, strict=True):
        for model, curve in part.groupby("model", sort=False):
            each.plot(curve.value, curve.effect, color=style.MODEL_COLOURS[model])
        each.set_xscale(style.scale_for(result.samples.columns[predictor]))
        each.set_xlabel(style.label(result.samples.variables[predictor]))
        each.set_ylabel(style.label(result.target, "effect on "))
    style.legend(figure, bars)
    return figure


def surfaces(result: Explanation, truth: Truth | None = None) -> Figure:
    """A row for each pair of predictors: the density of data, then each model's surface."""
    parts = result.surfaces.groupby(["predictor_x", "predictor_y"], sort=False)
    columns = 1 + bool(truth) + len(result.models)
    figure, axes = style.panels(len(parts) * columns, columns, (2.7, 2.5))
    for row, (pair, part) in enumerate(parts):
        density, *own = axes[row * columns : (row + 1) * columns]
        cells = part[part.model == "ensemble"]
        side = (round(len(cells) ** 0.5),) * 2
        x, y, rows, near = (
            cells[name].to_numpy().reshape(side) for name in ("x", "y", "rows", "supported")
        )
        means = (
            {"true": truth(held(result.model.inputs, 50, dict(zip(pair, (x, y), strict=True))))}
            if truth
            else {}
        )
        means |= {
            name: each["mean"].to_numpy().reshape(side)
            for name, each in part.groupby("model", sort=False)
        }
        scale = Normalize(means["forest"].min(), means.get("true", means["forest"]).max())
        drawn = density.pcolormesh(
            x,
            y,
            np.where(rows, rows, np.nan),
            cmap=cmocean.cm.dense,
            norm=LogNorm(1, max(rows.max(), 10)),
        )
        style.colour_bar(figure, drawn, [density], "", extend="neither")
        style.title(density, "rows of data")
        for each, (name, mean) in zip(own, means.items(), strict=True):
            drawn = each.pcolormesh(x, y, mean, cmap=cmocean.cm.algae, norm=scale)
            each.pcolormesh(
                x, y, np.where(near, np.nan, 0), cmap="Greys", vmin=0, vmax=1, alpha=0.35
            )
            each.tick_params(labelleft=False)
            style.title(each, name)
        style.colour_bar(figure, drawn, own, style.label(result.target))
        scales = [style.scale_for(result.samples.columns[name]) for name in pair]
        x_label, y_label = (style.label(result.samples.variables[name]) for name in pair)
        for each in (density, *own):
            each.set(xscale=scales[0], yscale=scales[1], xlabel=x_label)
            each.set(xlim=(x.min(), x.max()), ylim=(y.min(), y.max()))
        density.set_ylabel(y_label)
    return figure


def held_out(result: Explanation) -> Figure:
    figure, axes = style.panels(len(result.predictions), 3, (3.3, 3), sharey=True)
    observed = result.samples.columns[result.target.name][~result.training]
    logarithmic = is_skewed(observed) and all(p.min() > 0 for p in result.predictions.values())
    for each, (model, predicted) in zip(axes, result.predictions.items(), strict=True):
        style.against_observed(
            each, observed, predicted[~result.training], result.target, logarithmic
        )
        style.title(each, model)
    return figure
