"""Maps of anything that has a latitude and a longitude."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from jaxphyto.core.variables import Variable
from jaxphyto.fitting.scaling import is_skewed
from jaxphyto.labelled.axes import find_position
from jaxphyto.report import style

_SIZE = (5.2, 2.6)
_MOST_POINTS = 70_000  # more would only hide one another


def can_map(field: xr.DataArray) -> bool:
    axes = _coordinates(field)
    return len(axes) == 2 and bool((field + axes[0] + axes[1]).count())


def field_maps(fields: Mapping[str, xr.DataArray], variable: Variable) -> Figure:
    """Time means on one colour scale. After the first, each also gets its departure from that."""
    import cmocean

    (first, reference), *others = ((name, _time_mean(field)) for name, field in fields.items())
    figure, axes = style.panels(2 + 2 * len(others) if others else 1, 2, _SIZE)
    known = reference.values[reference.notnull()]
    scale = (LogNorm if is_skewed(known) else Normalize)(*np.percentile(known, [1, 99]))
    colours = cmocean.cm.amp if variable.name.endswith(("_sd", "unfamiliar")) else cmocean.cm.algae
    shown = [axes[0], *axes[2::2]]
    for each, (name, field) in zip(shown, [(first, reference), *others], strict=True):
        drawn = _draw(each, field.clip(min=known.min()), cmap=colours, norm=scale)
        style.title(each, name)
    style.colour_bar(figure, drawn, shown, style.label(variable))
    if others:
        _zonal_means(axes[1], {first: reference, **dict(others)}, variable)
    for each, (name, field) in zip(axes[3::2], others, strict=True):
        reach = np.nanpercentile(np.abs(reference - field), 97) or 1
        drawn = _draw(each, reference - field, cmap=cmocean.cm.balance, vmin=-reach, vmax=reach)
        style.title(each, f"{first} minus {name}")
        style.colour_bar(figure, drawn, [each], style.plain(variable.units))
    return figure


def category_map(codes: xr.DataArray, names: Sequence[str]) -> Figure:
    """The most frequent category in each place."""
    shares = [_time_mean((codes == code).where(codes.notnull())) for code in range(len(names))]
    commonest = shares[0].copy(data=np.argmax(shares, axis=0)).where(shares[0].notnull())
    figure, (axes,) = style.panels(1, 1, (7.5, 3.8))
    colours = [style.PALETTE[code % len(style.PALETTE)] for code in range(len(names))]
    _draw(axes, commonest, cmap=ListedColormap(colours), vmin=-0.5, vmax=len(names) - 0.5)
    patches = [Patch(color=colour) for colour in colours]
    labels = [
        f"{style.plain(name)} ({float((codes == code).sum() / codes.count()):.0%} of rows)"
        for code, name in enumerate(names)
    ]
    figure.legend(patches, labels, loc="outside upper center", ncols=4, frameon=False)
    return figure


def _zonal_means(axes: Axes, fields: Mapping[str, xr.DataArray], variable: Variable) -> None:
    for number, (name, field) in enumerate(fields.items()):
        values, latitude = (a.values.ravel() for a in xr.broadcast(field, _coordinates(field)[1]))
        rows = pd.DataFrame({"value": values, "latitude": latitude}).dropna()
        bands = rows.groupby(pd.cut(rows.latitude, 30), observed=True).mean()
        colour = style.MODEL_COLOURS.get(name, style.PALETTE[0]) if number else "black"
        axes.plot(
            bands.value,
            bands.latitude,
            color=colour,
            label=style.plain(name),
            lw=1.2 if number else 2.5,
        )
    axes.set(xlabel=style.label(variable), ylabel="latitude (°N)")
    axes.legend(frameon=False, fontsize=8)
    style.title(axes, "mean by latitude")


def _coordinates(field: xr.DataArray) -> list[Any]:
    """Longitude, then latitude."""
    return find_position(field.coords.to_dataset(), field.dims)[::-1]


def _time_mean(field: xr.DataArray) -> xr.DataArray:
    """The mean at each place: over a grid's other axes, or over a table's rows there."""
    longitude, latitude = _coordinates(field)
    if longitude.dims == latitude.dims and longitude.ndim == 1:
        field = field.mean([dim for dim in field.dims if dim not in longitude.dims])
        places = field.to_series().groupby([longitude.values, latitude.values]).mean()
        axes = {
            name: ("site", places.index.get_level_values(i))
            for i, name in enumerate(("lon", "lat"))
        }
        return xr.DataArray(places.to_numpy(), axes, "site")
    return field.mean([dim for dim in field.dims if dim not in {*longitude.dims, *latitude.dims}])


def _draw(axes: Axes, field: xr.DataArray, **colours: Any) -> Any:
    longitude, latitude = _coordinates(field)
    axes.set(xlabel="longitude (°E)", ylabel="latitude (°N)")
    if longitude.ndim == latitude.ndim == 1 and longitude.dims != latitude.dims:
        axes.set_facecolor("#d9d9d9")  # land. Among points, an empty place may only be unsampled
        field = field.sortby([longitude, latitude]).transpose(*latitude.dims, *longitude.dims)
        return axes.pcolormesh(np.sort(longitude), np.sort(latitude), field, **colours)
    # Stations, or a curvilinear grid, whose cells a mesh would smear across the date line.
    values, x, y = (a.values[field.notnull()] for a in xr.broadcast(field, longitude, latitude))
    if len(values) > _MOST_POINTS:
        shown = np.sort(np.random.default_rng(0).choice(len(values), _MOST_POINTS, replace=False))
        values, x, y = values[shown], x[shown], y[shown]
    axes.margins(0.01)
    size = np.clip(0.7 * np.prod(axes.bbox.size) / len(values), 1, 30)
    return axes.scatter(x, y, size, values, marker="s", linewidths=0, **colours)
