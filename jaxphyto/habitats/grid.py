"""From scattered samples to cells of distance by depth, without extrapolating.

Values are binned within each profile, and interpolated along each level between neighbouring
profiles that both reach it. Cells under a short profile or the sea floor stay empty.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from jaxphyto.core.limits import require_within
from jaxphyto.habitats.track import profiles

_USUAL_CELLS = 2_000_000
_PAPER_WIDTH, _PAPER_SPACING = 0.025, 0.3  # km: its cells, and about its distance between profiles
_WIDEST_GAP = 5  # times the spacing of profiles nearby
_TALLEST_GAP = 0.4  # of a profile's length


class Grid(NamedTuple):
    """Fields by depth, distance and variable.

    Attributes:
        cells: Each sample's level and column.
        coherence: For each variable, the correlation between neighbouring measurements.
    """

    distance: np.ndarray
    depth: np.ndarray
    steps: tuple[float, float]
    fields: np.ndarray
    cells: tuple[np.ndarray, np.ndarray]
    coherence: np.ndarray
    profiles: int


def gridded(
    distance: np.ndarray, depth: np.ndarray, values: np.ndarray, steps: tuple[float, float]
) -> Grid:
    """`values` has a column for each variable, with NaN in its gaps. `steps` are a cell's sides."""
    (profile, middles), (width, height) = profiles(distance, depth), steps
    cells = (np.ptp(distance) / width + 1) * (np.ptp(depth) / height + 1)
    require_within("cells in a transect", cells, "Take larger ones with --resolution.")
    (column, along), (level, down) = _binned(distance, width), _binned(depth, height)

    table = pd.DataFrame(np.column_stack([distance, values])).groupby([profile, level]).median()
    binned = np.full((len(middles), len(down), table.shape[1]), np.nan)
    binned[tuple(table.index.to_frame().to_numpy().T)] = table
    sampled = np.isfinite(binned[..., 0])
    reached = (sampled.cumsum(axis=1) > 0) & (sampled[:, ::-1].cumsum(axis=1)[:, ::-1] > 0)
    filled = _down_profiles(binned, reached.sum(axis=1))

    gaps = pd.Series(np.diff(middles))
    usual = (
        gaps.where(_between_stations(gaps))
        .rolling(7, min_periods=1, center=True)
        .median()
        .fillna(width)
    )
    widest = _WIDEST_GAP * np.r_[usual, 0]
    fields = np.full((len(down), len(along), values.shape[1]), np.nan)
    for row, (places, *variables) in enumerate(filled.transpose(1, 2, 0)):
        misses = np.cumsum(~reached[:, row])
        for number, own in enumerate(variables):
            known = np.flatnonzero(np.isfinite(own))
            if not len(known):
                continue
            at = np.maximum.accumulate(places[known])
            joined = (np.diff(misses[known]) == 0) & (np.diff(at) <= widest[known[:-1]])
            inside = np.r_[False, joined, False][np.searchsorted(at, along)]
            inside[np.rint((at - along[0]) / width).astype(int)] = True
            fields[row, inside, number] = np.interp(along[inside], at, own[known])
    # A sample's own cell is no extrapolation, though its profile crosses the level elsewhere.
    own = fields[level, column]
    fields[level, column] = np.where(np.isnan(own), filled[profile, level, 1:], own)
    coherence = np.array([_coherence(each) for each in np.moveaxis(binned[..., 1:], -1, 0)])
    return Grid(along, down, (width, height), fields, (level, column), coherence, len(middles))


def gradient(field: np.ndarray, axis: int, step: float) -> np.ndarray:
    """The change from the cell before, over its distance. A first cell takes that of the next."""
    backward, forward = (
        np.diff(field, axis=axis, prepend=np.nan),
        np.diff(field, axis=axis, append=np.nan),
    )
    alone = np.where(np.isfinite(field), 0, np.nan)
    return (
        np.where(np.isfinite(backward), backward, np.where(np.isfinite(forward), forward, alone))
        / step
    )


def resolution(distance: np.ndarray, depth: np.ndarray, in_km: bool) -> tuple[float, float]:
    """The paper's 25 m by 1 m where profiles are close, or else a quarter of their spacing."""
    profile, middles = profiles(distance, depth)
    order = np.lexsort((depth, profile))
    drops = np.diff(depth[order])[np.diff(profile[order]) == 0]
    drop = np.median(drops[drops > 0]) if (drops > 0).any() else np.ptp(depth)
    height = _round(max(drop, min(1, np.ptp(depth) / 20), np.ptp(depth) / 500))

    gaps = np.diff(middles)
    if not gaps.sum():
        return _round(max(np.ptp(distance), _PAPER_WIDTH)), height
    spacing = np.median(gaps[_between_stations(gaps)])
    width = _round(spacing / 4)
    if in_km and spacing <= _PAPER_SPACING:
        width = min(_PAPER_WIDTH, _round(np.ptp(distance) / 20))
    fewest = np.ptp(distance) * np.ptp(depth) / height / _USUAL_CELLS
    return (width if width > fewest else _round(2 * fewest)), height


def _between_stations(gaps: np.ndarray | pd.Series) -> np.ndarray | pd.Series:
    """As against those between casts at one."""
    return gaps > 0.03 * gaps.mean()


def _round(size: float) -> float:
    """The nearest of 1, 2, 5, 10 and so on."""
    choices = 10 ** np.floor(np.log10(size)) * np.array([1, 2, 5, 10])
    return float(choices[np.abs(np.log(choices / size)).argmin()])


def _binned(values: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray]:
    """Each value's cell, and the cells' centres."""
    cells = np.floor(values / step + 0.5).astype(int)
    return cells - cells.min(), step * np.arange(cells.min(), cells.max() + 1)


def _down_profiles(binned: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Interpolated between each profile's samples. Only its place is carried over a tall gap."""
    levels, known = np.arange(binned.shape[1])[:, None], np.isfinite(binned)
    above = np.maximum.accumulate(np.where(known, levels, 0), axis=1)
    below = np.minimum.accumulate(np.where(known, levels, levels[-1])[:, ::-1], axis=1)[:, ::-1]
    upper, lower = (np.take_along_axis(binned, each, axis=1) for each in (above, below))
    filled = upper + (lower - upper) * (levels - above) / np.maximum(below - above, 1)
    # Bottles are few, and all their gaps are tall.
    tallest = lengths * np.maximum(_TALLEST_GAP, 3 / known[..., 0].sum(axis=1))
    filled[..., 1:][(below - above > tallest[:, None, None])[..., 1:]] = np.nan
    return filled


def _coherence(binned: np.ndarray) -> float:
    """Down profiles or across them. It is near 0 for a sensor's noise alone."""
    if not np.isfinite(binned).any():
        return 0.0
    clipped, found = binned.clip(*np.nanpercentile(binned, [0.5, 99.5])), []
    for values in (clipped[np.isfinite(clipped)], clipped.T[np.isfinite(clipped.T)]):
        values = values - values.mean() if np.ptp(values) else 0 * values
        found.append(values[1:] @ values[:-1] / (values @ values or 1))
    return max(found)
