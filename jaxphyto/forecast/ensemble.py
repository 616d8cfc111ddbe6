"""What every model hands back, and the fixed draws that its members are made from."""

from typing import NamedTuple, Protocol

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy.special import ndtri

MEMBERS = 441  # the paper's 21 of weather times 21 of discharge
BLOCK = 128  # days that are worked on together, so that kernels have one shape
FEWEST = 10  # observations before a first forecast
SOURCES = ("process", "initial condition", "parameter", "observation")
PROBABILITIES = (np.arange(MEMBERS) + 0.5) / MEMBERS
NORMAL_QUANTILES = ndtri(PROBABILITIES)


class Ensemble(NamedTuple):
    """Possible observations, and their variance from each of `SOURCES` and then each driver."""

    members: Float[np.ndarray, "days leads members"]
    variances: Float[np.ndarray, "days leads sources"]


class Engine(Protocol):
    """A model at one site. Days count from the start of its record."""

    ready: Bool[np.ndarray, " record"]  # whether enough is known by each day

    def ensemble(
        self,
        days: Int[np.ndarray, " days"],
        drivers: Float[np.ndarray, "drivers days horizon members"],
    ) -> Ensemble:
        """Forecasts issued on `days`, which lie in one block, and after those of the last call."""


def even_normals(count: int, rng: np.random.Generator) -> Float[np.ndarray, "count members"]:
    """Normal draws with exact means, variances and correlations, which add little chance."""
    draws = rng.standard_normal((MEMBERS, count))
    return np.sqrt(MEMBERS) * np.linalg.qr(draws - draws.mean(axis=0))[0].T


def typical_size(observed: np.ndarray) -> float:
    """Of the first values above zero, so that it owes nothing to days after a forecast."""
    return float(np.median(observed[observed > 0][:FEWEST]))


def latest(observed: np.ndarray) -> np.ndarray:
    """For each day, the last one up to it that has a value, or -1."""
    return np.maximum.accumulate(np.where(np.isfinite(observed), np.arange(len(observed)), -1))


def padded(array: np.ndarray, length: int, value: float = 0) -> np.ndarray:
    """Lengthened along the first axis."""
    return np.concatenate([array, np.full((length - len(array), *array.shape[1:]), value)])
