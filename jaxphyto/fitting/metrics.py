"""Scores of a fit."""

import numpy as np


def scores(
    observed: np.ndarray, predicted: np.ndarray, groups: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """R2 (the share of variance explained) and RMSE in each group. R2 is NaN for no variance."""
    groups = np.zeros(len(observed), int) if groups is None else groups
    counts = np.bincount(groups)
    anomalies = observed - (np.bincount(groups, observed) / counts)[groups]
    error = np.bincount(groups, (observed - predicted) ** 2)
    variance = np.bincount(groups, anomalies**2)
    return 1 - error / np.where(variance > 0, variance, np.nan), np.sqrt(error / counts)


def verdict(r2: np.ndarray) -> np.ndarray:
    """One word for each R2."""
    return np.select([r2 >= 0.8, r2 >= 0.5], ["good", "moderate"], "poor")
