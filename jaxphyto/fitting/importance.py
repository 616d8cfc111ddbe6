"""How much each predictor matters to any fitted model, and in which direction."""

from collections.abc import Callable

import numpy as np

Predict = Callable[[np.ndarray], np.ndarray]


def permutation_importance(
    predict: Predict, x: np.ndarray, y: np.ndarray, rng: np.random.Generator, repeats: int = 5
) -> np.ndarray:
    """The fall in R2 when one predictor is shuffled, of shape (predictors, repeats)."""
    shuffled = np.tile(x, (x.shape[1], repeats, 1, 1))
    for column, copies in enumerate(shuffled):
        copies[..., column] = rng.permuted(copies[..., column], axis=1)
    errors = (predict(shuffled.reshape(-1, x.shape[1])).reshape(-1, repeats, len(y)) - y) ** 2
    return (errors.mean(axis=-1) - np.mean((predict(x) - y) ** 2)) / np.var(y)


def accumulated_local_effect(
    predict: Predict, x: np.ndarray, column: int, bins: int = 40
) -> tuple[np.ndarray, np.ndarray]:
    """Bin edges along one predictor, and its centred effect there (Apley and Zhu 2020).

    Each row moves only across its own bin, so the model is never asked about combinations that
    correlated predictors rule out.
    """
    edges = np.unique(np.quantile(x[:, column], np.linspace(0, 1, bins + 1), method="inverted_cdf"))
    if len(edges) == 1:
        return edges, np.zeros(1)
    own = np.maximum(np.searchsorted(edges, x[:, column]) - 1, 0)
    ends = np.stack([x, x])
    ends[..., column] = edges[own], edges[own + 1]
    low, high = predict(ends.reshape(-1, x.shape[1])).reshape(2, -1)
    counts = np.bincount(own)
    effect = np.concatenate([[0], np.cumsum(np.bincount(own, high - low) / counts)])
    return edges, effect - np.average((effect[1:] + effect[:-1]) / 2, weights=counts)
