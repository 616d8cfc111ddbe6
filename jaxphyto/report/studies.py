"""Figures that only the paper's experiments need."""

from collections.abc import Mapping, Sequence

import cmocean
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from jaxphyto.core.variables import Variable
from jaxphyto.labelled.compare import Comparison
from jaxphyto.report import style


def boxes(tables: Mapping[str, pd.DataFrame], variables: Sequence[Variable]) -> Figure:
    """The range and quartiles of each variable in each table."""
    figure, axes = style.panels(len(variables), 4, (2.8, 2.8))
    for each, variable in zip(axes, variables, strict=True):
        columns = [table[variable.name] for table in tables.values()]
        each.boxplot(columns, tick_labels=list(tables), whis=(0, 100))
        each.set_ylabel(style.label(variable))
    return figure


def spans(result: Comparison) -> Figure:
    """The response to each predictor, for models that are named by their averaging span."""
    parts = result.curves.groupby("predictor", sort=False)
    figure, axes = style.panels(len(parts), 3, (3.6, 3.4), sharey=True)
    for each, (name, part) in zip(axes, parts, strict=True):
        grid = part.pivot(index="model", columns="value", values="mean").loc[part.model.unique()]
        drawn = each.pcolormesh(
            grid.columns,
            np.arange(len(grid)),
            grid,
            cmap=cmocean.cm.algae,
            vmin=0,
            vmax=result.curves["mean"].max(),
        )
        variable = result.predictors[name]
        each.set(
            xlabel=style.label(variable), xscale=style.scale_for(np.array(variable.percentiles))
        )
        each.set_xlim(grid.columns[0], grid.columns[-1])
        each.set_yticks(range(len(grid)), grid.index)
    axes[0].set_ylabel("averaging span")
    style.colour_bar(figure, drawn, axes, style.label(result.target), extend="neither")
    return figure


def scatters(table: pd.DataFrame, pairs: Sequence[tuple[str, str]]) -> Figure:
    """One column of `table` against another, in each panel."""
    figure, axes = style.panels(len(pairs), 3, (3.5, 3))
    for each, (x, y) in zip(axes, pairs, strict=True):
        style.cloud(each, table[x].to_numpy(), table[y].to_numpy())
        each.set(xlabel=style.label(Variable(x)), ylabel=style.label(Variable(y)))
    return figure


def out_of_bag(errors: pd.DataFrame) -> Figure:
    """Each column's error against the number of trees."""
    figure, (axes,) = style.panels(1, 1, (7, 3.5))
    for colour, (name, column) in zip(style.PALETTE, errors.items(), strict=False):
        axes.plot(column, color=colour, label=name)
    axes.set(xlabel="trees", ylabel="out-of-bag mean squared error", yscale="log")
    style.legend(figure, axes)
    return figure
