"""Compact blocks of the globe, for errors that neighbours share."""

import numpy as np

MIN_SITES = 8
_EARTH_RADIUS = 6371.0088  # km


def on_globe(latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
    """Points in space, in kilometres."""
    north, east = np.radians(latitude), np.radians(longitude)
    around = np.cos(north) * np.cos(east), np.cos(north) * np.sin(east)
    return _EARTH_RADIUS * np.column_stack([*around, np.sin(north)])


def spatial_blocks(
    positions: np.ndarray, count: int, groups: np.ndarray | None = None
) -> np.ndarray:
    """Number each row's block, halving each group's sites along their longest extent.

    Rows at one site, such as its twelve months, stay together.

    Args:
        positions: Latitude and longitude in degrees, of shape (rows, 2).
        count: The most blocks in a group, a power of two.
        groups: Each row's group, numbered from 0. Every group gets its own blocks.

    Returns:
        Numbers below `count`, or -1 in groups that have fewer than `MIN_SITES` sites.
    """
    groups = np.zeros(len(positions), int) if groups is None else groups
    places, place = np.unique(positions[:, 0] + 1j * (positions[:, 1] % 360), return_inverse=True)
    sites, site = np.unique(groups * len(places) + place, return_inverse=True)
    group, degrees = sites // len(places), places[sites % len(places)]
    points = on_globe(degrees.real, degrees.imag)

    block = group
    for _ in range(count.bit_length() - 1):
        sizes = np.bincount(block)
        means = _block_sums(points, block) / np.maximum(sizes, 1)[:, None]
        longest = _block_sums((points - means[block]) ** 2, block).argmax(axis=1)
        order = np.lexsort((points[np.arange(len(sites)), longest[block]], block))
        rank = np.argsort(order) - (np.cumsum(sizes) - sizes)[block]
        block = 2 * block + (2 * rank >= sizes[block])
    return np.where(np.bincount(group)[group] >= MIN_SITES, block % count, -1)[site]


def _block_sums(values: np.ndarray, block: np.ndarray) -> np.ndarray:
    return np.column_stack([np.bincount(block, column) for column in values.T])
