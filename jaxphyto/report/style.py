"""What all figures share. Nothing here changes Matplotlib's global settings."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from jaxphyto.core.variables import Variable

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
    """Users' text, which Matplotlib must not read as mathematics."""
    return str(text).replace("$", r"\$")


def label(variable: Variable, prefix: str = "") -> str:
    derived = variable.light and (variable.light.shortwave or variable.light.mixed_layer_depth)
    name = variable.meaning if derived else variable.name
    units = f" ({variable.units})" if variable.units else ""
    return plain(textwrap.fill(f"{prefix}{name}{units}", 34))


def title(axes: Axes, text: object) -> None:
    axes.set_title(plain(text), fontsize=10)


def legend(figure: Figure, axes: Axes) -> None:
    """One legend for the figure, from one of its panels."""
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=5, frameon=False, fontsize=9)


def cloud(axes: Axes, x: np.ndarray, y: np.ndarray) -> None:
    """Points, or their density when they are too many to tell apart."""
    if len(x) <= 3000:
        axes.scatter(x, y, s=12 if len(x) < 300 else 5, color=GREY, alpha=0.6, linewidths=0)
    else:
        norm = LogNorm(0.2)  # so that a single row still shows
        axes.hexbin(
            x,
            y,
            gridsize=60,
            cmap="Greys",
            norm=norm,
            xscale="log" if axes.get_xscale() == "log" else "linear",
            linewidths=0,
        )


def against_observed(
    axes: Axes, observed: np.ndarray, fitted: np.ndarray, target: Variable
) -> None:
    cloud(axes, fitted, observed)
    axes.axline((np.mean(fitted),) * 2, slope=1, color=PALETTE[1], linewidth=1)
    axes.set(xlabel=label(target, "fitted "), ylabel=label(target, "observed "))


def colour_bar(
    figure: Figure, drawn: ScalarMappable, axes: list[Axes], text: str, extend: str = "both"
) -> None:
    bar = figure.colorbar(drawn, ax=axes, extend=extend)
    bar.set_label(text, size=9)
    bar.ax.tick_params(labelsize=8)
    bar.ax.yaxis.get_offset_text().set_fontsize(8)
