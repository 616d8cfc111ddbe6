"""How plankton are spread within each habitat, from the raw samples."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Plankton(NamedTuple):
    """By taxon and habitat.

    Attributes:
        indices: The mean density and the indices of aggregation.
        abundance: The share of samples in each class of density, from `density` up to twice that.
    """

    indices: pd.DataFrame
    abundance: pd.DataFrame
    units: dict[str, str]
    notes: list[str]


def lloyd(counts: np.ndarray, volumes: np.ndarray | float = 1.0) -> tuple[float, float]:
    """Mean crowding and patchiness. Unequal volumes scatter counts too, which is divided out."""
    if len(counts) < 2 or not (mean := counts.mean()) > 0:
        return np.nan, np.nan
    unevenness = np.mean(np.square(volumes)) / np.mean(volumes) ** 2
    crowding = (mean + counts.var(ddof=1) / mean - 1) / unevenness
    return crowding, crowding / mean


def bez(densities: np.ndarray, sizes: np.ndarray | float = 1.0) -> float:
    """The index of aggregation of Bez (2000), for densities in cells of the given sizes."""
    total = np.sum(sizes * densities)
    return float(np.sum(sizes * densities**2) / total**2) if total > 0 else np.nan


def indices(densities: np.ndarray, volumes: np.ndarray | None) -> dict[str, float]:
    """`bez_over_even` is 1 for an even spread, and so can be compared between habitats."""
    sizes = np.ones(len(densities)) if volumes is None else volumes
    row = {"samples": len(densities), "mean": float(np.average(densities, weights=sizes))}
    row |= {"bez": bez(densities, sizes), "bez_over_even": bez(densities, sizes) * sizes.sum()}
    if volumes is not None:
        crowding, patchiness = lloyd(densities * volumes, volumes)
        sound = 1 if crowding > -1e-9 else np.nan  # true counts cannot give less than zero
        row |= {"mean_crowding": sound * abs(crowding), "patchiness": sound * abs(patchiness)}
    return row


def abundance(densities: pd.Series, keys: pd.DataFrame) -> pd.DataFrame:
    """Classes that double. Zero is a class of its own."""
    classes = (2 ** np.floor(np.log2(densities.where(densities > 0)))).fillna(0)
    rows = keys.loc[densities.index].assign(density=classes)
    shares = rows.groupby(list(keys)).density.value_counts(normalize=True)
    return shares.sort_index().rename("share").reset_index()
