"""Response curves of several models side by side, and the page for `compare`."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from jaxphyto.core.variables import Variable
from jaxphyto.labelled.compare import Comparison
from jaxphyto.report import style
from jaxphyto.report.page import Page, Section

Truth = Callable[[Mapping[str, np.ndarray]], np.ndarray]


def page(result: Comparison) -> Page:
    caption = (
        "One predictor runs over the range that all data sets share, with the others at a "
        "percentile. Bands are one standard deviation, and curves are dotted beyond a model's own "
        "data. Yellow marks where two models part by over twice their joint spread."
    )
    figure = response_curves(result.curves, result.predictors, result.target)
    return Page("Comparison", result.verdict, result.notes, [Section("Responses", caption, figure)])


def response_curves(
    table: pd.DataFrame,
    predictors: Mapping[str, Variable],
    target: Variable,
    truth: Truth | None = None,
) -> Figure:
    """A row for each predictor, and a column for each percentile."""
    if alone := len(predictors) == 1:  # there are no others to hold
        table = table[table.percentile == table.percentile.iloc[0]]
    parts, columns = (
        table.groupby(["predictor", "percentile"], sort=False),
        table.percentile.nunique(),
    )
    figure, axes = style.panels(len(parts), columns, (6, 3.5) if alone else (3.3, 2.5), sharey=True)
    for each, ((predictor, percentile), part) in zip(axes, parts, strict=True):
        for number, (model, curve) in enumerate(part.groupby("model", sort=False)):
            x, mean = curve["value"].to_numpy(), curve["mean"]
            colour = style.MODEL_COLOURS.get(model, style.PALETTE[number % len(style.PALETTE)])
            each.fill_between(x, mean - curve.sd, mean + curve.sd, color=colour, alpha=0.2, lw=0)
            each.plot(x, mean, ":", color=colour)
            each.plot(x, mean.where(curve.supported), color=colour, label=style.plain(model))
        if truth:
            conditions = held(predictors.values(), percentile, {predictor: x})
            each.plot(x, truth(conditions), color="black", linewidth=0.8, label="true")
        if "differs" in part:
            apart = part.groupby("value").differs.any().to_numpy()
            each.fill_between(
                x,
                0,
                0.04,
                apart,
                color=style.PALETTE[6],
                lw=0,
                transform=each.get_xaxis_transform(),
            )
        if not np.allclose(np.diff(x) / (x[1] - x[0]), 1, atol=1e-3):
            each.set_xscale("log")
        each.set_xlabel(style.label(predictors[predictor]))
        style.title(each, "" if alone else f"others at percentile {percentile:g}")
    for each in axes[::columns]:
        each.set_ylabel(style.label(target))
    # A line that runs off into unsupported values must not flatten the curves that matter.
    shown = table.query("supported or model == 'forest'")["mean"]
    if (margin := shown.max() - shown.min()) > 0 and not truth:
        low, high = axes[0].get_ylim()
        axes[0].set_ylim(max(low, shown.min() - margin / 2), min(high, shown.max() + margin))
    style.legend(figure, axes[0])
    return figure


def held(
    variables: Iterable[Variable], percentile: float, varied: Mapping[str, np.ndarray]
) -> dict[str, Any]:
    """The `varied` predictors, with the others at a percentile."""
    return {v.name: np.interp(percentile, range(101), v.percentiles) for v in variables} | dict(
        varied
    )
