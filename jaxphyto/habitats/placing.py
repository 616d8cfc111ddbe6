"""One transect's samples in order and in place, without the stray values that would ruin a grid."""

import numpy as np
import pandas as pd
import xarray as xr

from jaxphyto.core.errors import InputError
from jaxphyto.core.variables import Variable
from jaxphyto.fitting.blocks import on_globe
from jaxphyto.habitats.track import along_track
from jaxphyto.labelled.axes import find_position, find_time
from jaxphyto.labelled.columns import Columns
from jaxphyto.labelled.tables import ROW


def in_place(
    name: str, table: xr.Dataset, values: np.ndarray, rows: np.ndarray, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The usable rows and their values, in the order of sampling if times tell it."""
    clock = _clock(table, notes)
    order = np.arange(len(rows)) if clock is None else clock.argsort(kind="stable")
    values, rows = values[order], rows[order]
    if np.isnan(values[:, 0]).all():
        values[:, 0], lost = _from_positions(table, order, None if clock is None else clock[order])
    else:
        lost = _stray_places(values[:, :1])
    bad = np.column_stack([lost, *(_strays(each, 3) for each in values.T[1:])])
    if bad.any():
        notes.append(
            f"Stray places, depths or readings, far from all others, were left out: {bad.sum():,}. "
            f"One is in row {rows[bad.any(axis=1)][0] + 1:,} of the data."
        )
    values[bad] = np.nan
    usable = np.isfinite(values[:, :2]).all(axis=1) & np.isfinite(values[:, 2:]).any(axis=1)
    if len(np.unique(values[usable, 1])) < 3:
        raise InputError(f"Transect {name} needs samples at three depths or more. Check --depth.")
    return rows[usable], values[usable]


def _clock(table: xr.Dataset, notes: list[str]) -> np.ndarray | None:
    """Seconds, where a row without a time takes that of the one before."""
    try:
        time = find_time(table)
    except InputError as error:
        notes.append(f"The rows were taken in their own order. {error}")
        return None
    if time is None or time.dtype.kind != "M":
        return None
    times = pd.Series(time.values).ffill().bfill()
    return (times - times.min()).dt.total_seconds().to_numpy() if times.nunique() > 1 else None


def _from_positions(
    table: xr.Dataset, order: np.ndarray, clock: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Distances, and which fixes were stray. Gaps are bridged, since there are none under water."""
    if len(axes := find_position(table, [ROW])) < 2:
        raise InputError("There is no latitude and longitude. Name the distance with --distance.")
    columns = Columns(table)
    north, east = (columns.take(Variable(str(axis.name)))[1].values[order] for axis in axes)
    fixed = (np.abs(north) <= 90) & (np.abs(east) <= 360) & ((north != 0) | (east != 0))
    if not fixed.any():
        raise InputError("No position is in decimal degrees. Name the distance with --distance.")
    lost = np.zeros(len(order), bool)
    lost[fixed] = _stray_places(on_globe(north[fixed], east[fixed]))
    fixed &= ~lost
    distance = np.full(len(order), np.nan)
    distance[fixed] = along_track(north[fixed], east[fixed], clock is not None)
    if clock is None:
        return pd.Series(distance).ffill().to_numpy(), lost
    return np.where(fixed, distance, np.interp(clock, clock[fixed], distance[fixed])), lost


def _stray_places(points: np.ndarray) -> np.ndarray:
    """A station counts once, however many samples it has."""
    places, own = np.unique(
        np.nan_to_num(points, nan=np.nanmedian(points)), axis=0, return_inverse=True
    )
    if len(places) < 5:
        return np.zeros(len(points), bool)
    return _far(np.linalg.norm(places - np.median(places, axis=0), axis=1), 30)[own]


def _strays(values: np.ndarray, times: float) -> np.ndarray:
    known = np.isfinite(values)
    return (
        _far(np.abs(values - np.median(values[known])), times)
        if known.sum() > 10
        else known & False
    )


def _far(offsets: np.ndarray, times: float) -> np.ndarray:
    """Those that are `times` further out than all but the furthest one, or one in 500."""
    ordered = np.sort(offsets[np.isfinite(offsets)])
    return offsets > (times * ordered[-1 - max(1, len(ordered) // 500)] or np.inf)
