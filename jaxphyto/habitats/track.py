"""The path of an instrument: distance along it, and the profiles that it falls into."""

import numpy as np
from scipy.signal import find_peaks

_EARTH_RADIUS = 6371.0088  # km
_LEAST_MOVE = 1 / 300  # of the track's extent: shorter moves may be the jitter of a ship on station
_LEAST_TURN = 0.1  # of the depth range: shorter reversals are waves, or a wait at the surface


def along_track(latitude: np.ndarray, longitude: np.ndarray, timed: bool) -> np.ndarray:
    """Kilometres from the first sample. Unless `timed`, rows that leap about are put in line."""
    north, east = np.radians(latitude), np.radians(longitude)
    around = np.cos(north) * np.cos(east), np.cos(north) * np.sin(east)
    points = _EARTH_RADIUS * np.column_stack([*around, np.sin(north)])
    centred = points - points.mean(axis=0)
    axis = np.linalg.eigh(centred.T @ centred)[1][:, -1]
    line = centred @ axis * np.sign(axis[np.abs(axis).argmax()])
    order = np.arange(len(line)) if timed or _in_sequence(line) else line.argsort(kind="stable")

    distance, start, travelled, step = np.empty(len(line)), 0, 0.0, _LEAST_MOVE * np.ptp(line)
    points, reach = points[order], 64
    while start < len(points):
        moved = np.linalg.norm(points[start : start + reach] - points[start], axis=1)
        if moved.max() <= step and start + reach < len(points):
            reach *= 2
            continue
        stop = int((moved > step).argmax()) or len(moved)
        distance[order[start : start + stop]] = travelled + moved[:stop]
        start, travelled = start + stop, travelled + moved[min(stop, len(moved) - 1)]
    return distance


def profiles(distance: np.ndarray, depth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's cast, or its dive or climb, numbered along the track; and where each is."""
    order = np.arange(len(depth)) if _in_sequence(distance) else np.lexsort((depth, distance))
    least = _LEAST_TURN * np.ptp(depth)
    places, place = np.unique(distance, return_inverse=True)
    if np.median(_extents(depth, place)[place]) > least or len(places) == 1:
        return place, places

    turns = [find_peaks(sign * depth[order], prominence=least)[0] for sign in (1, -1)]
    run = np.searchsorted(np.sort(np.concatenate(turns)), np.arange(len(depth)))
    whole = _extents(depth[order], run) > least / 2
    run = np.minimum(np.cumsum(whole) - whole, max(whole.sum() - 1, 0))[run]  # scraps join the next
    middles = np.bincount(run, distance[order]) / np.bincount(run)
    return middles.argsort().argsort()[run][order.argsort()], np.sort(middles)


def _extents(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    high, low = np.full(groups.max() + 1, -np.inf), np.full(groups.max() + 1, np.inf)
    np.maximum.at(high, groups, values)
    np.minimum.at(low, groups, values)
    return high - low


def _in_sequence(distance: np.ndarray) -> bool:
    """Whether the rows could be in the order of sampling: they leap in one direction at most."""
    steps = np.diff(distance) / (np.ptp(distance) or 1)
    return bool(
        min((steps > 0.1).sum(), (steps < -0.1).sum()) == 0 and np.mean(np.abs(steps) > 0.3) < 0.2
    )
