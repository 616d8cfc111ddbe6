"""Curve fits as SciPy's users write them: one start each, and no intervals."""

import numpy as np
from scipy.optimize import least_squares


def monod_loop(nutrient: np.ndarray, rates: np.ndarray, method: str) -> np.ndarray:
    """The scale and half-saturation of each row of `rates`."""

    def residuals(constants, rate):
        return constants[0] * nutrient / (constants[1] + nutrient) - rate

    guess = np.median(nutrient)
    fits = [least_squares(residuals, [r.max(), guess], args=(r,), method=method) for r in rates]
    return np.array([fit.x for fit in fits])


def growth_law(drivers: np.ndarray, biomass: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Liebig's constants, from the best of `starts` for either colimitation, fitted in logs."""
    po4, fe, light = drivers
    typical = np.array([biomass.max(), *np.median(drivers, axis=1)])

    def residuals(logarithms, combine):
        scale, k_po4, k_fe, k_light = typical * np.exp(logarithms)
        nutrients = combine(po4 / (k_po4 + po4), fe / (k_fe + fe))
        return (scale * nutrients * -np.expm1(-light / k_light) - biomass) / typical[0]

    fits = [
        least_squares(residuals, start, args=(combine,), method="lm")
        for combine in (np.minimum, np.multiply)
        for start in starts
    ]
    return typical * np.exp(min(fits, key=lambda fit: fit.cost).x)
