"""What all figures share. Nothing here changes Matplotlib's global settings."""

import re
import textwrap
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from jaxphyto.core.variables import Variable
from jaxphyto.fitting.scaling import is_skewed

# Okabe and Ito's colours, which stay apart for colour-blind readers.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#f0e442", "#000000")
MODEL_COLOURS = {"linear": PALETTE[1], "forest": PALETTE[2], "ensemble": PALETTE[0]}
GREY = "#7b8a92"


def panels(
    count: int, columns: int, size: tuple[float, float] = (3.3, 2.7), sharey: bool = False
) -> tuple[Figure, list[Axes]]:
    """A figure of `count` panels, filled row by row."""
    columns = min(columns, count)
    rows = -(-count // columns)
    width = max(size[0] * columns, 4.8)
    figure = Figure((width, size[1] * rows + 0.4), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, sharey=sharey).flat)
    for spare in axes[count:]:
        spare.remove()
    for each in axes[:count]:
        each.spines[["top", "right"]].set_visible(False)
        each.tick_params(labelsize=8)
        each.ticklabel_format(scilimits=(-2, 4), useOffset=False)
        for axis in (each.xaxis, each.yaxis):
            axis.label.set_fontsize(9)
            axis.get_offset_text().set_fontsize(8)
    return figure, axes[:count]


def plain(text: object) -> str:
    """Users' text, which Matplotlib must not read as mathematics or as an instruction."""
    escaped = re.sub(r"[\x00-\x09\x0b-\x1f]", " ", str(text)).replace("$", r"\$")
    return re.sub("^_", "\u200a_", escaped)  # a legend would hide it


def label(variable: Variable, prefix: str = "") -> str:
    derived = variable.light and (variable.light.shortwave or variable.light.mixed_layer_depth)
    name = variable.meaning if derived else variable.name
    text = textwrap.fill(prefix + name, 34)
    gap = " " if len(text) + len(variable.units) < 34 else "\n"
    return plain(f"{text}{gap}({variable.units})" if variable.units else text)


def title(axes: Axes, text: object) -> None:
    axes.set_title(plain(text), fontsize=10)


def legend(figure: Figure, axes: Axes) -> None:
    """One legend for the figure, from one of its panels."""
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=5, frameon=False, fontsize=9)


def scale_for(values: np.ndarray) -> Literal["log", "linear"]:
    return "log" if is_skewed(values) else "linear"


def cloud(axes: Axes, x: np.ndarray, y: np.ndarray) -> None:
    """Points, or their density when they are too many to tell apart. Set the scales first."""
    if len(x) <= 3000:
        axes.scatter(x, y, s=12 if len(x) < 300 else 5, color=GREY, alpha=0.6, linewidths=0)
    else:
        scales: dict[str, Any] = {"xscale": axes.get_xscale(), "yscale": axes.get_yscale()}
        shades = LinearSegmentedColormap.from_list("shades", ["#e3e7e9", "#52626b"])
        axes.hexbin(x, y, gridsize=60, cmap=shades, bins="log", linewidths=0, **scales)


def against_observed(
    axes: Axes, observed: np.ndarray, fitted: np.ndarray, target: Variable, logarithmic: bool
) -> None:
    if logarithmic:
        axes.set(xscale="log", yscale="log")
        axes.xaxis.set_minor_formatter(NullFormatter())  # such labels run into one another
    cloud(axes, fitted, observed)
    if logarithmic:
        axes.set_xlim(axes.get_ylim())
    ends = np.array([fitted.min(), fitted.max()])
    axes.plot(ends, ends, color=PALETTE[1], linewidth=1)
    axes.set(xlabel=label(target, "fitted "), ylabel=label(target, "observed "))


def colour_bar(
    figure: Figure, drawn: ScalarMappable, axes: list[Axes], text: str, extend: str = "both"
) -> None:
    bar = figure.colorbar(
        drawn, ax=axes, extend=extend, aspect=18 * len({each.get_position().y0 for each in axes})
    )
    bar.set_label(text, size=9)
    bar.ax.tick_params(labelsize=8)
    bar.ax.yaxis.get_offset_text().set_fontsize(8)
