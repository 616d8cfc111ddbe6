"""How a cell gets its habitat, once those are known."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

MOST_HABITATS = 20


class Landmarks(NamedTuple):
    """Points with their habitats. A cell takes that of the nearest, less the point's `reach`."""

    points: np.ndarray
    habitats: np.ndarray
    reach: np.ndarray

    def __call__(self, points: np.ndarray) -> np.ndarray:
        # Without a reach the landmarks are many, and with one they are few enough to try them all.
        if not self.reach.any():
            return self.habitats[KDTree(self.points).query(points, workers=-1)[1]]
        return self.habitats[(cdist(points, self.points) - self.reach).argmin(axis=1)]
