"""Transects as users give them, and their grids."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr

from jaxphyto.core.errors import InputError
from jaxphyto.core.units import convert
from jaxphyto.core.variables import Variable
from jaxphyto.habitats.grid import Grid, gridded, resolution
from jaxphyto.habitats.track import along_track
from jaxphyto.labelled.columns import Columns
from jaxphyto.labelled.names import find, find_position, find_time, plain_name, units_of
from jaxphyto.labelled.samples import ROW, Data, as_table

Transects: TypeAlias = Data | Sequence[Data] | Mapping[str, Data]
_UNITS_IN_NAME = {"km": "km", "m": "m", "nm": "nautical_mile", "nmi": "nautical_mile"}


class Columnar(NamedTuple):
    """Which columns make a transect. Without a `distance`, it comes from the positions."""

    sensors: list[Variable]
    depth: Variable
    distance: Variable | None
    transect: str | None


@dataclass(frozen=True)
class Section:
    """One transect: which rows of all the input it placed, and their grid."""

    name: str
    rows: np.ndarray
    grid: Grid


class Survey(NamedTuple):
    """`table` has every input row in order, and `columns` has the units that were found."""

    table: xr.Dataset
    sections: list[Section]
    columns: Columnar
    notes: list[str]

    @property
    def distance_units(self) -> str:
        return self.columns.distance.units if self.columns.distance else "km"


def surveyed(data: Transects, wanted: Columnar, steps: tuple[float, float] | None) -> Survey:
    """All transects on grids of one resolution: `steps`, or the coarsest that any needs."""
    placed, notes, frames, units, start = {}, list[str](), [], dict[Any, str](), 0
    for source, table in _named(data).items():
        try:
            wanted, values, own_notes = _taken(table, wanted)
            for name, rows in _split(table, source, wanted.transect).items():
                placed[name] = _placed(table.isel({ROW: rows}), values[rows], start + rows)
        except InputError as error:
            raise InputError(f"{source}: {error}" if source else str(error)) from None
        notes += [note for note in own_notes if note not in notes]
        frames.append(pd.DataFrame({name: table[name].values for name in table.variables}))
        units |= {name: units_of(table[name]) for name in table.variables}
        start += table.sizes[ROW]
    joined = pd.concat(frames, ignore_index=True)
    joined.attrs["units"] = units
    if lost := len(joined) - sum(len(rows) for rows, _ in placed.values()):
        notes.append(f"Rows without a depth, a place or any sensor were left out: {lost:,}.")
    in_km = wanted.distance is None or wanted.distance.units == "km"
    if steps is None:
        each = [resolution(values[:, 0], values[:, 1], in_km) for _, values in placed.values()]
        steps = max(width for width, _ in each), max(height for _, height in each)
    sections = [
        Section(name, rows, gridded(values[:, 0], values[:, 1], values[:, 2:], steps))
        for name, (rows, values) in placed.items()
    ]
    return Survey(as_table(joined), sections, wanted, notes)


def _named(data: Transects) -> dict[str, xr.Dataset]:
    tables = pd.DataFrame | xr.Dataset
    if isinstance(data, list | tuple):
        data = {str(number): each for number, each in enumerate(data, 1)}
    if isinstance(data, dict) and data and all(isinstance(each, tables) for each in data.values()):
        return {str(name): as_table(each) for name, each in data.items()}
    return {"": as_table(data)}


def _taken(table: xr.Dataset, wanted: Columnar) -> tuple[Columnar, np.ndarray, list[str]]:
    """Distance (NaN if it is to come from positions), depth and the sensors, side by side."""
    columns = Columns(table, None, set())
    taken = [columns.take(each) for each in (wanted.depth, *wanted.sensors)]
    (depth, *sensors), values = zip(*taken, strict=True)
    arrays = [np.full(table.sizes[ROW], np.nan), *(each.values for each in values)]
    if np.nanmedian(arrays[1]) < 0:
        arrays[1] = -arrays[1]
        columns.notes.append(
            f"{depth.name} is negative, and was taken as height above the surface."
        )
    distance = wanted.distance
    present = distance and plain_name(distance.name) in map(plain_name, table.variables)
    if distance and (present or distance.units != "km" or len(find_position(table, [ROW])) < 2):
        found, array = columns.take(Variable(distance.name))
        suffix = re.split("[_.]", plain_name(found.name))[-1]
        own = _UNITS_IN_NAME.get(found.units or suffix, found.units)
        arrays[0] = convert(array.values, own, "km") if own else array.values
        distance = replace(distance, units="km" if own else distance.units)
    if "synthetic" in table.attrs:
        columns.notes.insert(0, str(table.attrs["synthetic"]))
    known = wanted._replace(sensors=list(sensors), depth=depth, distance=distance)
    return known, np.column_stack(arrays), columns.notes


def _split(table: xr.Dataset, source: str, column: str | None) -> dict[str, np.ndarray]:
    if column is None:
        return {source or "1": np.arange(table.sizes[ROW])}
    labels = pd.Series(find(table, column).values).convert_dtypes()
    groups = labels.groupby(labels, sort=False).indices
    return {f"{source} {name}".strip(): rows for name, rows in groups.items()}


def _placed(
    table: xr.Dataset, values: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The usable rows and their values, in the order of sampling if times tell it."""
    try:
        time = find_time(table)
    except InputError:  # days and months that could be swapped: the rows' own order must do
        time = None
    order = np.arange(len(rows)) if time is None else time.values.argsort(kind="stable")
    values = values[order]
    if np.isnan(values[:, 0]).all():
        values[:, 0] = _from_positions(table, order, timed=time is not None)
    usable = np.isfinite(values[:, :2]).all(axis=1) & np.isfinite(values[:, 2:]).any(axis=1)
    if len(np.unique(values[usable, 1])) < 3:
        raise InputError("A transect needs samples at three depths or more. Check --depth.")
    return rows[order][usable], values[usable]


def _from_positions(table: xr.Dataset, order: np.ndarray, timed: bool) -> np.ndarray:
    """Gaps between fixes are bridged, since a vehicle under water has none."""
    if len(axes := find_position(table, [ROW])) < 2:
        raise InputError("There is no latitude and longitude. Name the distance with --distance.")
    columns = Columns(table, None, set())
    north, east = (columns.take(Variable(str(axis.name)))[1].values[order] for axis in axes)
    fixed = (np.abs(north) <= 90) & (np.abs(east) <= 360) & ((north != 0) | (east != 0))
    if not fixed.any():
        raise InputError("No position is in decimal degrees. Name the distance with --distance.")
    distance = along_track(north[fixed], east[fixed], timed)
    return np.interp(np.arange(len(order)), np.flatnonzero(fixed), distance)
