"""The constants that Holder and Gnanadesikan (2021, Eq. 4) read off a sensitivity curve."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxphyto.fitting.compiling import quick_jit
from jaxphyto.fitting.least_squares import least_squares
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
    with jax.enable_x64(True):
        logarithms, cost = map(np.asarray, _fit(x, y))
    r2 = 1 - cost / (y.shape[1] * y.var(axis=1) + 1e-300)
    sound = (values[:, 0] > -0.1 * x_unit) & (np.abs(logarithms[:, 1]) < _FAR) & (r2 > 0)
    scale, half_saturation = np.exp(np.where(sound, logarithms.T, np.nan)) * [y_unit, x_unit]
    return scale, half_saturation, np.where(sound, r2, np.nan)


@quick_jit
@jax.vmap
def _fit(x: Array, y: Array) -> tuple[Array, Array]:
    def residuals(logarithms: Array) -> Array:
        scale, half_saturation = jnp.exp(logarithms)
        return scale * nutrient_limitation(x, half_saturation) - y

    starts = np.column_stack([np.zeros_like(_STARTS), _STARTS])
    found = jax.vmap(lambda start: least_squares(residuals, start, np.ones(2)))(starts)
    return found.x[found.cost.argmin()], found.cost.min()
