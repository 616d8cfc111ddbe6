"""The path of an instrument: distance along it, and the profiles that it falls into."""

import numpy as np
from scipy.signal import find_peaks

from jaxphyto.fitting.blocks import on_globe

_LEAST_MOVE = 1 / 300  # of the track's extent: shorter moves may be the jitter of a ship on station
_LEAST_TURN = 0.15  # of the range of log depths: less is a wave, or a wait at the surface


def along_track(latitude: np.ndarray, longitude: np.ndarray, timed: bool) -> np.ndarray:
    """Kilometres from the first sample. Rows that leap about are placed on a straight line."""
    points = on_globe(latitude, longitude)
    centred = points - points.mean(axis=0)
    axis = np.linalg.eigh(centred.T @ centred)[1][:, -1]
    line = centred @ axis
    if _leaps(line) > (6 if timed else 1.05):  # a ship may well turn back, if the clock says so
        from_end = line - line.min()
        return from_end if from_end[0] <= from_end.max() / 2 else from_end.max() - from_end

    distance, start, travelled, step = np.empty(len(line)), 0, 0.0, _LEAST_MOVE * np.ptp(line)
    reach = 64
    while start < len(points):
        moved = np.linalg.norm(points[start : start + reach] - points[start], axis=1)
        if moved.max() <= step and start + reach < len(points):
            reach *= 2
            continue
        stop = int((moved > step).argmax()) or len(moved)
        distance[start : start + stop] = travelled + moved[:stop]
        start, travelled = start + stop, travelled + moved[min(stop, len(moved) - 1)]
    return distance


def profiles(distance: np.ndarray, depth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's cast, or its dive or climb, numbered along the track; and where each is."""
    order = np.arange(len(depth)) if _leaps(distance) <= 1.05 else np.lexsort((depth, distance))
    depth = np.log(10 + depth.clip(0))  # so that a shelf's dives count beside the open sea's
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


def _leaps(distance: np.ndarray) -> float:
    """How many times over the rows cross the whole track in long jumps."""
    steps = np.abs(np.diff(distance)) / (np.ptp(distance) or 1)
    return float(steps[steps > 0.1].sum())
