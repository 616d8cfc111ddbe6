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
from jaxphyto.habitats.placing import in_place
from jaxphyto.labelled.axes import find_axis, find_position
from jaxphyto.labelled.columns import Columns
from jaxphyto.labelled.lookup import find, has
from jaxphyto.labelled.names import plain_name, units_of
from jaxphyto.labelled.tables import ROW, Data, as_frame, as_table, notes_on_origin

Transects: TypeAlias = Data | Sequence[Data] | Mapping[str, Data]
_AS_GIVEN = "as given"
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
    mixed_units: set[str]
    notes: list[str]

    @property
    def distance_units(self) -> str:
        return "" if self.columns.distance and self.columns.distance.units == _AS_GIVEN else "km"


def surveyed(data: Transects, wanted: Columnar, steps: tuple[float, float] | None) -> Survey:
    """All transects on grids of one resolution: `steps`, or the coarsest that any needs."""
    placed, notes, frames, units, start = {}, list[str](), [], dict[Any, set](), 0
    for source, table in _named(data).items():
        try:
            wanted, values, own_notes = _taken(table, wanted)
            for name, rows in _split(table, source, wanted.transect).items():
                placed[name] = in_place(
                    name, table.isel({ROW: rows}), values[rows], start + rows, own_notes
                )
        except InputError as error:
            raise InputError(f"{source}: {error}" if source else str(error)) from None
        notes += [note for note in own_notes if note not in notes]
        frames.append(as_frame(table))
        for column in table.variables:
            units.setdefault(column, set()).add(units_of(table[column]))
        start += table.sizes[ROW]
    joined = pd.concat(frames, ignore_index=True)
    joined.attrs["units"] = {column: max(each) for column, each in units.items()}
    mixed = {plain_name(column) for column, each in units.items() if len(each - {""}) > 1}
    if lost := len(joined) - sum(len(rows) for rows, _ in placed.values()):
        notes.append(f"Rows without a depth, a place or any sensor were left out: {lost:,}.")
    in_km = wanted.distance is None or wanted.distance.units != _AS_GIVEN
    if steps is None:
        each = [resolution(values[:, 0], values[:, 1], in_km) for _, values in placed.values()]
        steps = max(width for width, _ in each), max(height for _, height in each)
    sections = [
        Section(name, rows, gridded(values[:, 0], values[:, 1], values[:, 2:], steps))
        for name, (rows, values) in placed.items()
    ]
    return Survey(as_table(joined), sections, wanted, mixed, notes)


def _named(data: Transects) -> dict[str, xr.Dataset]:
    tables = pd.DataFrame | xr.Dataset
    if isinstance(data, list | tuple):
        data = {str(number): each for number, each in enumerate(data, 1)}
    if isinstance(data, dict) and data and all(isinstance(each, tables) for each in data.values()):
        return {str(name): as_table(each) for name, each in data.items()}
    return {"": as_table(data)}


def _taken(table: xr.Dataset, wanted: Columnar) -> tuple[Columnar, np.ndarray, list[str]]:
    """Distance (NaN if it is to come from positions), depth and the sensors, side by side."""
    if not wanted.depth.name:
        if (axis := find_axis(table, "depth", {ROW})) is None:
            raise InputError("There is no column called depth. Name one with --depth.")
        wanted = wanted._replace(depth=Variable(str(axis.name)))
    columns = Columns(table)
    taken = [columns.take(each) for each in (wanted.depth, *wanted.sensors)]
    (depth, *sensors), values = zip(*taken, strict=True)
    arrays = [np.full(table.sizes[ROW], np.nan), *(each.values for each in values)]
    if np.nanmedian(arrays[1]) < 0:
        arrays[1] = -arrays[1]
        columns.notes.append(
            f"{depth.name} is negative, and was taken as height above the surface."
        )
    distance = wanted.distance
    present = distance and has(table, distance.name)
    positioned = len(find_position(table, [ROW])) == 2
    if distance and (present or distance.units in ("", _AS_GIVEN) or not positioned):
        found, array = columns.take(Variable(distance.name))
        suffix = re.split("[_.]", plain_name(found.name))[-1]
        own = _UNITS_IN_NAME.get(found.units or suffix, found.units)
        distance = replace(distance, units=distance.units or own or _AS_GIVEN)
        arrays[0] = array.values
        if distance.units != _AS_GIVEN:  # a file that states none is taken to be like the first
            arrays[0] = convert(array.values, own or distance.units, "km")
    columns.notes[:0] = notes_on_origin(table)
    known = wanted._replace(sensors=list(sensors), depth=depth, distance=distance)
    return known, np.column_stack(arrays), columns.notes


def _split(table: xr.Dataset, source: str, column: str | None) -> dict[str, np.ndarray]:
    if column is None or not has(table, column):
        return {source or "1": np.arange(table.sizes[ROW])}
    labels = pd.Series(find(table, column).values).convert_dtypes()
    groups = labels.groupby(labels, sort=False).indices
    return {f"{source} {name}".strip(): rows for name, rows in groups.items()}
