"""The conditions at which models are asked for a response, and whether data lie near them."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float
from scipy.spatial import KDTree

from jaxphyto.fitting.scaling import CURVE_POINTS, Scaler, span

SURFACE_POINTS = 40
_NEIGHBOURS = 5
_NEAR = 0.3  # standard deviations of the scaled predictors


def curve_conditions(
    x: np.ndarray, percentiles: Sequence[float], even: bool = False
) -> Float[np.ndarray, "predictors percentiles points predictors"]:
    """Each predictor from its least to its greatest value, with the others at a percentile.

    Steps are in equal ratios for a skewed predictor, unless they are to be `even`.
    """
    held = np.percentile(x, percentiles, axis=0)
    conditions = np.tile(held[:, None], (x.shape[1], 1, CURVE_POINTS, 1))
    for column, own in enumerate(conditions):
        own[..., column] = span(x[:, column], CURVE_POINTS, even)
    return conditions


def surface_conditions(
    x: np.ndarray, pair: tuple[int, int]
) -> tuple[Float[np.ndarray, "points points predictors"], Float[np.ndarray, "points points"]]:
    """Two predictors over their ranges with the others at their medians, and the rows per cell."""
    axes = [span(x[:, column], SURFACE_POINTS) for column in pair]
    conditions = np.tile(np.median(x, axis=0), (SURFACE_POINTS, SURFACE_POINTS, 1))
    conditions[..., list(pair)] = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    edges = [np.concatenate([axis[:1], (axis[1:] + axis[:-1]) / 2, axis[-1:]]) for axis in axes]
    return conditions, np.histogram2d(x[:, pair[0]], x[:, pair[1]], edges)[0]


class Support:
    """Whether conditions have five training rows nearby.

    Nearby is within 0.3 standard deviations of the scaled predictors or, for sparse data, within
    the distance at which 95% of the training rows have five neighbours themselves.
    """

    def __init__(self, x: np.ndarray) -> None:
        self._scaler = Scaler.unskewing(x)
        scaled = self._scaler.apply(x)
        self._tree = KDTree(scaled)
        own, _ = self._tree.query(scaled[:: len(x) // 2000 + 1], [_NEIGHBOURS + 1])
        self._radius = max(_NEAR, float(np.quantile(own, 0.95)))

    def __call__(self, conditions: np.ndarray) -> np.ndarray:
        distance, _ = self._tree.query(self._scaler.apply(conditions), [_NEIGHBOURS])
        return distance[..., 0] <= self._radius
