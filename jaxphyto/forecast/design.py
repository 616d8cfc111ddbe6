"""The default model's constants, which benchmarks/design_forecast.py fits, and what they shape."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from jaxphyto.forecast.bank import Habits

# A column for each filter, from smooth records that keep their trend to noisy ones.
HABITS = {
    "trend_days": (1.9, 1.6, 0.7, 2, 0.77, 1.1, 0.99, 1),
    "fast_days": (2.5, 14, 3, 3.3, 12, 2.1, 18, 2.5),
    "trend_noise": (3.9, 0.35, 0.42, 0.1, 0.096, 0.094, 0.03, 0.029),
    "slow_noise": (0.83, 1.9, 1, 1.6, 0.47, 1, 2.2, 0.77),
    "sensor_noise": (0.047, 0.045, 0.52, 0.26, 0.32, 2.5, 6.1, 7.4),
    "spike": (0.0012, 0.00092, 0.0028, 0.00055, 0.0049, 0.011, 0.045, 0.05),
    "reaction": (0.15, 0.11, 0.4, 0.12, 0.17, 0.16, 0.039, 0.096),
}
CONSTANTS = {
    "slow_days": 58,
    "calm_days": 12,
    "memory_days": 77,
    "trust": 4.7,
    "knee": 0.24,  # of the typical size: added before the log, so that zeros are ordinary values
    "damping": 0.13,  # of what members exceed the highest value so far by, in logs
}
_MOST_EXCESS = 1.6  # fivefold
WIDEST = 1.2  # standard deviation of the logs


def filters(habits: Mapping[str, Any] = HABITS, constants: Mapping[str, Any] = CONSTANTS) -> Habits:
    ones = np.ones(len(HABITS["spike"]))
    return Habits(*(ones * {**constants, **habits}[name] for name in Habits._fields))


def long_tailed(normals: np.ndarray) -> np.ndarray:
    """Errors in standard deviations, from normal quantiles. Falls are sharper than rises."""
    return normals * np.exp(0.05 * normals**2 - 0.02 * normals)


def damped(logs: Any, highest: Any, constants: Mapping[str, Any] = CONSTANTS) -> Any:
    """Drawn in above the highest value so far, or one spike would make the mean astronomical."""
    excess = (logs - highest).clip(0)
    fading = _exp(-2 * (1 - constants["damping"]) * excess / _MOST_EXCESS)
    return logs - excess + _MOST_EXCESS * (1 - fading) / (1 + fading)


def amounts(logs: Any, highest: Any, constants: Mapping[str, Any] = CONSTANTS) -> Any:
    """From logs, back to multiples of the typical size."""
    return (_exp(damped(logs, highest, constants)) - constants["knee"]).clip(0)


def _exp(values: Any) -> Any:
    """By NumPy for forecasts, and by JAX when the constants are fitted."""
    return values.__array_namespace__().exp(values)
