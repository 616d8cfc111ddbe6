"""How some data was read."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from jaxphyto.core.errors import InputError
from jaxphyto.core.units import is_known
from jaxphyto.labelled.axes import as_dates, find_axis, find_time, holds_dates
from jaxphyto.labelled.chunks import blocks_of
from jaxphyto.labelled.names import units_of
from jaxphyto.labelled.tables import ROW, Data, as_dataset, cell_text
from jaxphyto.labelled.values import flagged, loaded, numbers, without_flagged

_SHOWN_LABELS = 4


class Overview(NamedTuple):
    """What `inspect` found. Print it.

    Attributes:
        coordinates: What was recognised as time, latitude, longitude and depth, in words.
        variables: A row for each, with its kind, units, range, gaps and flagged values.
    """

    summary: str
    coordinates: dict[str, str]
    variables: pd.DataFrame

    def __str__(self) -> str:
        cells = self.variables.map(cell_text)
        cells = cells.loc[:, ~cells.isin(["", "0"]).all() | (cells.columns == "gaps")]
        rows = pd.concat([cells.columns.to_frame().T, cells])
        rows = rows.apply(lambda column: column.str.ljust(min(column.str.len().max(), 48)))
        found = [f"{axis + ':':11}{text}" for axis, text in self.coordinates.items()]
        return "\n".join([self.summary, *found, "", *rows.agg("  ".join, axis=1).str.rstrip()])


def inspect(data: Data) -> Overview:
    """The variables of a table or grid, as every command will see them."""
    data = as_dataset(data)
    variables = pd.DataFrame([_described(data[name], data) for name in data.variables])
    shape = f"{data.sizes.get(ROW, 0):,} rows and {len(data.variables)} columns"
    if set(data.dims) != {ROW}:
        shape = ", ".join(f"{dim} {size:,}" for dim, size in data.sizes.items())
    coordinates = {"time": _time(data)}
    for axis in ("latitude", "longitude", "depth"):
        found = find_axis(data, axis, set(data.dims), scalar=True)
        coordinates[axis] = "none found" if found is None else str(found.name)
        if found is not None and axis == "depth" and found.name in data.dims and found.size > 1:
            coordinates[axis] += f", {found.size} levels: the top is used unless --level is given"
    source = data.encoding.get("format")
    return Overview(f"Read as {source}: {shape}" if source else shape, coordinates, variables)


def _time(data: xr.Dataset) -> str:
    try:
        if (time := find_time(data)) is None:
            counted = [name for name in data.variables if " since " in units_of(data[name])]
            return f"{counted[0]}, as numbers" if counted else "none found"
    except InputError as error:
        return str(error)
    first, last = _ends(time)
    calendar = f", on the {time.dt.calendar} calendar" if time.dtype.kind == "O" else ""
    return f"{time.name}, from {first} to {last}{calendar}"


def _ends(dates: xr.DataArray) -> tuple[str, str]:
    known = pd.Series(dates.values.ravel()).dropna()
    return str(known.min())[:19].removesuffix(" 00:00:00"), str(known.max())[:19].removesuffix(
        " 00:00:00"
    )


def _described(array: xr.DataArray, data: xr.Dataset) -> dict[str, object]:
    units = units_of(array)
    row: dict[str, object] = {"variable": str(array.name), "kind": "number", "units": units}
    row["axes"] = "" if set(data.dims) == {ROW} else ", ".join(map(str, array.dims))
    row |= {"lowest": None, "highest": None, "gaps": 0, "flagged": 0, "remark": ""}
    if array.dtype.kind not in "fiub":
        return row | _text_or_dates(array)
    lowest, highest, gaps, bad = np.inf, -np.inf, 0, 0
    for part in _parts(array, data):
        values = numbers(part, str(array.name)).values
        lowest = np.fmin.reduce(values, axis=None, initial=lowest)
        highest = np.fmax.reduce(values, axis=None, initial=highest)
        gaps, bad = gaps + int(np.isnan(values).sum()) - flagged(part), bad + flagged(part)
    if lowest <= highest:
        row |= {"lowest": float(lowest), "highest": float(highest)}
    remarks = [str(array.attrs.get("long_name", ""))[:60]]
    if units and " since " not in units and not is_known(units):
        remarks.append("(its units are kept as a label)")
    return row | {"gaps": gaps, "flagged": bad, "remark": " ".join(remarks).strip()}


def _parts(array: xr.DataArray, data: xr.Dataset) -> Iterator[xr.DataArray]:
    for block in blocks_of(array):
        part = data.isel(block)
        yield without_flagged(part[array.name], part)


def _text_or_dates(array: xr.DataArray) -> dict[str, object]:
    cells = pd.Series(loaded(array).ravel())
    row: dict[str, object] = {
        "gaps": int(cells.isna().sum()) - flagged(array),
        "flagged": flagged(array),
    }
    with suppress(InputError):
        if holds_dates(array):
            first, last = _ends(as_dates(array))
            return row | {"kind": "date", "lowest": first, "highest": last}
    known = cells.dropna().astype(str)
    values = pd.to_numeric(known, errors="coerce")
    if values.count() > 0.75 * len(known):
        row |= {"lowest": float(values.min()), "highest": float(values.max())}
        if values.count() == len(known):
            return row
        odd = known[values.isna()]
        remark = f"{len(odd):,} not numbers, such as {odd.iloc[0]!r} in row {odd.index[0] + 1:,}"
    else:
        labels = known.unique()
        remark = f"{len(labels):,} different: " + ", ".join(t[:20] for t in labels[:_SHOWN_LABELS])
        remark += ", ..." * (len(labels) > _SHOWN_LABELS)
    return row | {"kind": "text", "remark": remark}
