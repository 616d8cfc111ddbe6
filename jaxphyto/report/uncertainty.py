"""Figures of profile likelihoods and posteriors."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from jaxphyto.core.variables import Variable
from jaxphyto.recovery.result import Recovery
from jaxphyto.report import style

if TYPE_CHECKING:
    from jaxphyto.recovery.posterior import Posterior

_MOST_CURVES = 40


def profiles(table: pd.DataFrame, result: Recovery) -> Figure:
    """One panel for each constant and one curve for each group, as shares of the threshold."""
    parts, by = table.groupby("parameter", sort=False), list(result.model.labels)
    units = dict(zip(result.constants.parameter, result.constants.units, strict=True))
    figure, axes = style.panels(len(parts), 4, (2.8, 2.6), sharey=True)
    for each, (name, part) in zip(axes, parts, strict=True):
        for _, curve in list(part.groupby(by) if by else [(None, part)])[:_MOST_CURVES]:
            shade = 0.4 if by else 1
            each.plot(
                curve.value, curve.rise / curve.threshold, color=style.PALETTE[0], alpha=shade
            )
        each.axhline(1, color=style.PALETTE[1], linewidth=1)
        wide = part.value.min() > 0 and part.value.max() > 10 * part.value.min()
        each.set(xlabel=style.label(Variable(str(name), units[name])), ylim=(-0.1, 2.5))
        if wide:
            each.set_xscale("log")
            each.tick_params(which="minor", labelbottom=False)
    for each in axes[::4]:
        each.set_ylabel("rise in cost / threshold")
    return figure


def pairs(posterior: "Posterior") -> Figure:
    """Histograms on the diagonal, and each pair's draws below it."""
    draws = posterior.draws.dropna("group", how="all").isel(group=0)
    columns = {}
    for name, array in draws.items():
        values, variable = array.values.ravel(), Variable(str(name), array.attrs["units"])
        if np.isfinite(values).all() and np.ptp(values):
            wide = values.min() > 0 and values.max() > 30 * values.min()
            columns[style.label(variable, "log10 " * int(wide))] = (
                np.log10(values) if wide else values
            )
    count, labels = len(columns), list(columns)
    figure, axes = style.panels(count**2, count, (2.2, 2))
    for each, (row, column) in zip(axes, np.ndindex(count, count), strict=True):
        x, y = columns[labels[column]], columns[labels[row]]
        if column > row:
            each.set_axis_off()
        elif column == row:
            each.hist(x, 30, color=style.PALETTE[0])
            each.set_yticks([])
        else:
            each.scatter(x, y, s=3, color=style.PALETTE[0], alpha=0.3, linewidths=0)
        each.xaxis.set_major_locator(MaxNLocator(3))
        each.set_xlabel(labels[column] if row == count - 1 else "")
        each.set_ylabel(labels[row] if row and not column else "")
    return figure
