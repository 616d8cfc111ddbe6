"""The named ways to train an ensemble. Both run the same code."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jaxphyto.fitting.scaling import Scaler
from jaxphyto.response.network import Network, nguyen_widrow_start, small_start


class Recipe(NamedTuple):
    """Everything about training except the network's shape.

    Attributes:
        split: The shares of rows that each member trains and validates on.
        batch: Rows in each step, or None for all of them.
        damping: The first damping, on the sum of squared errors.
        least_damping: Its floor, as a share of that sum, which keeps units from saturating.
        relax, tighten: What damping is multiplied by after a good and a bad step.
        bends: Corrections of each step for the bend of the valley (geodesic acceleration).
        decay: The penalty on squared weights, as a share of the mean squared error.
        patience: Checks without a better validation error before a member stops.
        progress: The share by which the validation error must fall to count as better.
    """

    scale_inputs: Callable[[np.ndarray], Scaler]
    scale_target: Callable[[np.ndarray], Scaler]
    start: Callable[[Network, np.random.Generator], np.ndarray]
    dtype: type
    split: tuple[float, float]
    batch: int | None
    damping: float
    least_damping: float
    relax: float
    tighten: float
    bends: int
    decay: float
    patience: int
    progress: float


RECIPES = {
    "default": Recipe(
        scale_inputs=Scaler.unskewing,
        scale_target=Scaler.standard,
        start=small_start,
        dtype=np.float32,
        split=(0.85, 0.15),
        batch=384,
        damping=1.0,
        least_damping=0.03,
        relax=0.6,
        tighten=4.0,
        bends=1,
        decay=1.0,
        patience=8,
        progress=0.02,
    ),
    # MATLAB's trainlm, as Holder and Gnanadesikan (2021) used it.
    "paper": Recipe(
        scale_inputs=Scaler.min_max,
        scale_target=Scaler.min_max,
        start=nguyen_widrow_start,
        dtype=np.float64,
        split=(0.70, 0.15),
        batch=None,
        damping=1e-3,
        least_damping=0.0,
        relax=0.1,
        tighten=10.0,
        bends=0,
        decay=0.0,
        patience=6,
        progress=0.0,
    ),
}
