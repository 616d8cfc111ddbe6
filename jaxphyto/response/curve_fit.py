"""The constants that Holder and Gnanadesikan (2021, Eq. 4) read off a sensitivity curve."""

import numpy as np
from jaxtyping import Array, Float

from jaxphyto.fitting.devices import full_precision
from jaxphyto.fitting.least_squares import least_squares, linearize
from jaxphyto.growth import nutrient_limitation

_STARTS = np.log([0.003, 0.05, 1.0])  # half-saturations, as shares of the greatest value
_FAR = np.log(
    1e6
)  # a half-saturation beyond this factor from that value is a flat or straight line


def fit_monod(
    values: Float[np.ndarray, "curves points"], responses: Float[np.ndarray, "curves points"]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each curve's scale and K in scale * x / (K + x), and the R2 of that fit.

    They are NaN for a predictor that goes below zero, or a curve that does not rise and bend.
    """
    x_unit, y_unit = (np.abs(each).max(axis=1) + 1e-300 for each in (values, responses))
    x, y = np.maximum(values, 0) / x_unit[:, None], responses / y_unit[:, None]
    with full_precision():
        logarithms, cost = _fit(x, y)
    r2 = 1 - cost / (y.shape[1] * y.var(axis=1) + 1e-300)
    sound = (values[:, 0] > -0.1 * x_unit) & (np.abs(logarithms[:, 1]) < _FAR) & (r2 > 0)
    scale, half_saturation = np.exp(np.where(sound, logarithms.T, np.nan)) * [y_unit, x_unit]
    return scale, half_saturation, np.where(sound, r2, np.nan)


def _residuals(constants: Array, curve: Array) -> Array:
    return constants[0] * nutrient_limitation(curve[0], constants[1]) - curve[1]


def _fit(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The logarithms of each curve's constants from the best start, and its sum of squares."""
    data = np.repeat(np.stack([x, y], axis=1), len(_STARTS), axis=0)
    starts = np.column_stack([np.zeros(len(data)), np.tile(_STARTS, len(x))])

    def moments_at(jobs: np.ndarray, logarithms: np.ndarray) -> np.ndarray:
        values = np.ones_like(starts)  # finished curves keep their place, and so the shape stays
        values[jobs] = np.exp(logarithms)
        return np.asarray(linearize(_residuals, values, values, data)[0])[jobs]

    found = least_squares(moments_at, starts, max_steps=100)
    best = found.cost.reshape(len(x), -1).argmin(axis=1) + len(_STARTS) * np.arange(len(x))
    return found.x[best], found.cost[best]
