"""Figures of habitats: in the water, in the encoder's plane, and among the plankton."""

import re
from typing import Any

import cmocean
import numpy as np
import pandas as pd
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from jaxphyto.core.variables import Variable
from jaxphyto.habitats.aggregation import Plankton
from jaxphyto.habitats.encoder import evenly
from jaxphyto.habitats.result import HabitatMap
from jaxphyto.report import style

MOST_PANELS = 12
_COLOURS = ListedColormap([*style.PALETTE[:7], *colormaps["tab20b"](np.arange(0, 52, 4) % 19)])
_FIELD_COLOURS = {
    "te?mp|t0[69]": "thermal",
    "p?sal": "haline",
    "c?p?chl|fl": "algae",
    "(sbe|d)?ox|o2": "ice",
}


def sections(result: HabitatMap, isolines: Variable) -> Figure:
    """Each transect's habitats, under the isolines of one feature."""
    grids = _grids(result)
    figure, axes = style.panels(len(grids), 1, (8.5, 3.4 if len(grids) == 1 else 2.1))
    for each, (name, grid) in zip(axes, grids.items(), strict=True):
        _draw(each, (grid.habitat - 1) % 20, result, cmap=_COLOURS, vmin=-0.5, vmax=19.5)
        if min(grid.habitat.shape) > 1:
            where = grid.distance, grid.depth
            field = grid[isolines.name].rolling(
                distance=grid.sizes["distance"] // 60 + 1, center=True, min_periods=1
            )
            smooth, levels = (
                field.mean().where(grid.habitat > 0),
                _levels(result.cells[isolines.name]),
            )
            lines = each.contour(*where, smooth, levels, colors="k", linewidths=0.5)
            each.clabel(lines, fontsize=7)
            if "unfamiliar" in grid and grid.unfamiliar.any():
                each.contourf(*where, grid.unfamiliar, [0.5, 2], colors="none", hatches=["xx"])
        style.title(each, name if len(result.survey.sections) > 1 else "")
    _legend(figure, result.cells.habitat)
    return figure


def fields(result: HabitatMap) -> Figure:
    """The features on the first transect, with the habitats' edges."""
    grid, features = next(iter(_grids(result).values())), result.features[:MOST_PANELS]
    figure, axes = style.panels(len(features), 2, (4.6, 2.4))
    for each, feature in zip(axes, features, strict=True):
        name, values = feature.name.casefold(), grid[feature.name]
        fitting = (colours for clue, colours in _FIELD_COLOURS.items() if re.match(clue, name))
        low, high = np.nanpercentile(values, [1, 99])
        drawn = _draw(
            each,
            values,
            result,
            cmap=cmocean.cm.cmap_d[next(fitting, "matter")],
            vmin=low,
            vmax=high,
        )
        style.colour_bar(figure, drawn, [each], style.label(feature))
        for habitat in np.unique(result.cells.habitat) if min(values.shape) > 1 else ():
            inside = (grid.habitat == habitat).where(grid.habitat > 0)
            each.contour(grid.distance, grid.depth, inside, [0.5], colors="w", linewidths=0.4)
    return figure


def codes(result: HabitatMap) -> Figure:
    groups = (
        list(result.cells.groupby("transect"))[:MOST_PANELS]
        if result.separate
        else [("", result.cells)]
    )
    figure, axes = style.panels(len(groups), 3, (3.2, 2.8) if result.separate else (6, 3.8))
    for each, (name, cells) in zip(axes, groups, strict=True):
        cells = cells.iloc[evenly(np.arange(len(cells)), 8000)]
        each.scatter(
            cells.code_1, cells.code_2, 4, _COLOURS((cells.habitat - 1) % 20), linewidths=0
        )
        each.set(xlabel="first code", ylabel="second code")
        style.title(each, name)
    _legend(figure, result.cells.habitat)
    return figure


def history(table: pd.DataFrame) -> Figure:
    figure, (losses, rates) = style.panels(2, 2, (4.2, 2.6))
    for name, colour in zip(("training", "validation"), style.PALETTE, strict=False):
        curves = table.pivot(index="epoch", columns="start", values=name)
        losses.plot(curves.index, curves, color=colour, lw=0.7, alpha=0.7)[0].set_label(name)
    losses.set(xlabel="epoch", ylabel="sum of the features' RMSEs")
    rates.plot(table.groupby("epoch").learning_rate.first(), ".-", color=style.GREY)
    rates.set(xlabel="epoch", ylabel="mean learning rate")
    style.legend(figure, losses)
    return figure


def sweep(table: pd.DataFrame) -> Figure:
    figure, (axes,) = style.panels(1, 1, (7, 3))
    own, settled, chosen = (
        table[each] for each in (table.stage == "hdbscan", table.stage == "settled", table.chosen)
    )
    drawn = axes.scatter(
        own.habitats, own.silhouette, 14, own.noise, vmin=0, vmax=1, label="HDBSCAN"
    )
    style.colour_bar(figure, drawn, [axes], "share of noise", "neither")
    if len(settled):
        axes.plot(
            settled.habitats, settled.silhouette, "s", ms=4, color=style.PALETTE[1], label="settled"
        )
    axes.plot(chosen.habitats, chosen.silhouette, "ko", ms=12, mfc="none", label="chosen")
    axes.set(xlabel="habitats", ylabel="silhouette")
    axes.locator_params("x", integer=True)
    style.legend(figure, axes)
    return figure


def abundance(plankton: Plankton) -> Figure:
    """For each taxon, how each habitat's samples fall into classes of density that double."""
    taxa = list(plankton.units)[:MOST_PANELS]
    figure, axes = style.panels(len(taxa), 3, (3.2, 2.5))
    for each, taxon in zip(axes, taxa, strict=True):
        rows = plankton.abundance[plankton.abundance.taxon == taxon]
        powers = np.log2(rows.density.where(rows.density > 0))
        lowest, highest = np.nan_to_num([powers.min(), powers.max()]).astype(int)
        for _, own in rows.groupby(list(rows.loc[:, :"habitat"])):
            shares = pd.Series(100 * own.share.to_numpy(), powers[own.index].fillna(lowest - 2))
            colour = _COLOURS((int(own.habitat.iloc[0]) - 1) % 20)
            each.plot(shares.reindex(range(lowest, highest + 1), fill_value=0), ".-", color=colour)
            each.plot(lowest - 2, shares.get(lowest - 2, 0), "o", ms=4, color=colour)
        ticks = range(lowest, highest + 1, (highest - lowest) // 5 + 1)
        each.set_xticks([lowest - 2, *ticks], ["0", *(f"{2.0**power:.4g}" for power in ticks)])
        each.set(xlabel=style.label(Variable(taxon, plankton.units[taxon])), ylabel="samples, %")
    _legend(figure, plankton.abundance.habitat)
    return figure


def _levels(values: pd.Series) -> list[float]:
    """Round values, but for those of a mixed layer, where lines would only trace the noise."""
    low, high = values.quantile([0.01, 0.99])
    levels = [each for each in MaxNLocator(6).tick_values(low, high) if low < each < high]
    clear = [each for each in levels if ((values - each).abs() < 0.04 * (high - low)).mean() < 0.15]
    return clear or [(low + high) / 2]


def _grids(result: HabitatMap) -> dict[str, xr.Dataset]:
    """Of the transects that have cells, each over its own extent."""
    whole, filled = result.grid, set(result.cells.transect)
    if "transect" not in whole.dims:
        return {"": whole}
    shown = [each for each in result.survey.sections if each.name in filled][:MOST_PANELS]
    return {
        each.name: whole.sel(transect=each.name, depth=each.grid.depth, distance=each.grid.distance)
        for each in shown
    }


def _draw(axes: Axes, values: xr.DataArray, result: HabitatMap, **colours: Any) -> AxesImage:
    (width, height), along, down = (
        result.survey.sections[0].grid.steps,
        values.distance,
        values.depth,
    )
    edges = along[0] - width / 2, along[-1] + width / 2, down[-1] + height / 2, down[0] - height / 2
    extent = float(edges[0]), float(edges[1]), float(edges[2]), float(edges[3])
    drawn = axes.imshow(values, extent=extent, aspect="auto", interpolation="nearest", **colours)
    axes.set_xlabel(style.label(Variable("distance", result.survey.distance_units)))
    axes.set_ylabel(style.label(Variable("depth", down.units)))
    return drawn


def _legend(figure: Figure, habitats: pd.Series) -> None:
    patches = [Patch(color=_COLOURS((n - 1) % 20), label=str(n)) for n in sorted(habitats.unique())]
    settings = {"ncols": 10, "frameon": False, "fontsize": 9, "title_fontsize": 9}
    figure.legend(handles=patches, title="habitat", loc="outside upper center", **settings)
