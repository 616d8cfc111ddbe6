"""The page for `cascade`."""

import numpy as np
from matplotlib.figure import Figure

from jaxphyto.cascade.model import CascadeForest
from jaxphyto.report import style
from jaxphyto.report.page import Page, Section

_UPSTREAM = {
    "none": "without upstream values",
    "observed": "with observed upstream",
    "predicted": "with predicted upstream",
}
_MOST_PREDICTORS = 20


def page(model: CascadeForest) -> Page:
    metrics = model.metrics_
    sections = [
        Section(
            "Scores",
            "upstream says what a model knew of the earlier stages. R2 is 0 for the held-out mean, "
            "and below 0 for worse. tuning_r2 is the search's best score, on other rows.",
            metrics,
        ),
        Section(
            "Observed against predicted",
            "On held-out rows. On the line they are equal.",
            _scatter(model),
        ),
        Section(
            "Tuning",
            f"R2 by {metrics.tuned_by[0]}. The ring is the chosen setting.",
            _tuning(model),
        ),
        Section(
            "Importance",
            "The rise in out-of-bag MSE when a predictor is shuffled. Where sites repeat, it also "
            "rewards whatever tells the sites apart.",
            _importance(model),
        ),
    ]
    return Page("Cascaded forests", _lead(model), model.notes_, sections)


def _lead(model: CascadeForest) -> str:
    findings = []
    for target, rows in model.metrics_.groupby("target", sort=False):
        r2 = rows.set_index("upstream").r2
        finding = f"{target} has R2 {r2.iloc[-1]:.2f} from the predictors alone"
        if "observed" in r2:
            finding += f" ({r2['none']:.2f} without the cascade), "
            finding += f"and {r2['observed']:.2f} with the earlier stages measured"
        findings.append(finding + ", which is no better than a mean" * bool(r2.max() <= 0))
    return f"On held-out {model.metrics_.held_out[0]}, {'; '.join(findings)}."


def _scatter(model: CascadeForest) -> Figure:
    groups, targets = (
        model.held_out_.groupby(["target", "upstream"], sort=False),
        {t.name: t for t in model.targets},
    )
    figure, axes = style.panels(groups.ngroups, 2, (3.8, 3.2))
    for each, ((target, upstream), rows) in zip(axes, groups, strict=True):
        style.against_observed(each, rows.observed, rows.predicted, targets[target], False)
        each.set(xlabel=style.label(targets[target], "predicted "))
        style.title(each, _UPSTREAM[upstream])
    return figure


def _tuning(model: CascadeForest) -> Figure:
    groups = model.tuning_.groupby(["target", "upstream"], sort=False)
    figure, axes = style.panels(groups.ngroups, 2, (4.6, 2.7))
    for each, ((target, upstream), rows) in zip(axes, groups, strict=True):
        grid = rows.pivot(index="mtry", columns="nodesize", values="r2")
        low = rows.r2.quantile(0.2)  # the very large nodes would take all the colours
        drawn = each.imshow(
            grid, aspect="auto", origin="lower", vmin=low if low < rows.r2.max() else None
        )
        style.colour_bar(figure, drawn, [each], "R2", "min")
        best = rows[rows.chosen].iloc[0]
        place = grid.columns.get_loc(best.nodesize), grid.index.get_loc(best.mtry)
        each.plot(*place, "o", color=style.PALETTE[1], ms=9, mfc="none", mew=2)
        each.set_xticks(range(grid.shape[1]), grid.columns, rotation=90)
        each.set_yticks(range(grid.shape[0]), grid.index)
        each.set(xlabel="nodesize", ylabel="mtry")
        style.title(each, f"{target}\n{_UPSTREAM[upstream]}")
    return figure


def _importance(model: CascadeForest) -> Figure:
    groups = model.importance_.groupby("target", sort=False)
    height = 0.9 + 0.2 * min(groups.size().max(), _MOST_PREDICTORS)
    figure, axes = style.panels(groups.ngroups, 2, (4.6, height))
    for each, target, (_, rows) in zip(axes, model.targets, groups, strict=True):
        rows = rows.head(_MOST_PREDICTORS)[::-1]
        each.barh(np.arange(len(rows)), rows.unscaled, color=style.PALETTE[0])
        each.set_yticks(range(len(rows)), map(style.plain, rows.predictor))
        each.set(xlabel=style.plain("rise in MSE" + f" ({target.units})²" * bool(target.units)))
        style.title(each, target.name)
    return figure
