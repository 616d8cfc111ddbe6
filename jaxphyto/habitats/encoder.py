"""From scaled features to points in a plane: by autoencoders, or by PCA."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import orthogonal_procrustes

_BATCHES = 200  # in an epoch of the default, which needs no more however many cells there are


class Encoder(NamedTuple):
    """Codes are a linear map of the starts' codes side by side or, without `weights`, of the cells.

    They are centred, with a root mean square radius of 1, so that epsilons have a meaning.
    """

    weights: dict[str, np.ndarray]
    matrix: np.ndarray
    offset: np.ndarray

    def __call__(self, cells: np.ndarray) -> np.ndarray:
        return _side_by_side(self.weights, cells) @ self.matrix + self.offset


def principal(cells: np.ndarray) -> tuple[Encoder, float]:
    """By PCA, and its sum of each feature's RMSE."""
    components, centred = _components(cells), cells - cells.mean(axis=0)
    error = (centred - centred @ components @ components.T).std(axis=0).sum()
    return _normalised({}, components, cells), float(error)


def learned(
    cells: np.ndarray, importance: np.ndarray, starts: int, as_paper: bool, seed: int
) -> tuple[Encoder, pd.DataFrame]:
    """The best start as the paper keeps it, or the mean of all once aligned; and their history."""
    from jaxphyto.habitats.training import trained

    guide, batches = (None, None) if as_paper else (_components(cells), _BATCHES)
    run = trained(cells, importance, starts, batches, seed, guide)
    best = int(run.validation[-1].argmin())
    kept = [best] if as_paper else list(range(starts))
    weights = {name: each[kept] for name, each in run.weights.items()}
    codes = _side_by_side(weights, evenly(cells, 8192))
    own = np.hsplit(codes - codes.mean(axis=0), len(kept))
    turns = [orthogonal_procrustes(each, own[kept.index(best)])[0] / each.std() for each in own]
    epoch, start = np.indices(run.training.shape).reshape(2, -1)
    history = {"epoch": epoch + 1, "start": start + 1, "kept": np.isin(start, kept)}
    history |= {"training": run.training.ravel(), "validation": run.validation.ravel()}
    history["learning_rate"] = run.rates.mean(axis=1)[epoch]
    return _normalised(weights, np.vstack(turns), codes), pd.DataFrame(history)


def evenly(rows: np.ndarray, most: int) -> np.ndarray:
    """At most so many, spread over them all. Unlike a fixed stride, this follows no grid line."""
    if len(rows) <= most:
        return rows
    within = np.arange(most) * (np.sqrt(5) - 1) / 2 % 1
    return rows[((np.arange(most) + within) * len(rows) / most).astype(int)]


def _side_by_side(weights: dict[str, np.ndarray], cells: np.ndarray) -> np.ndarray:
    if not weights:
        return cells
    from jaxphyto.habitats.autoencoder import encoded

    return np.hstack(list(encoded(weights, cells)))


def _components(cells: np.ndarray) -> np.ndarray:
    vectors = np.linalg.eigh(np.atleast_2d(np.cov(cells.T)))[1]
    return np.pad(vectors[:, ::-1], ((0, 0), (0, 1)))[:, :2]


def _normalised(weights: dict[str, np.ndarray], matrix: np.ndarray, inputs: np.ndarray) -> Encoder:
    matrix = matrix / np.sqrt((inputs @ matrix).var(axis=0).sum())
    return Encoder(weights, matrix, -inputs.mean(axis=0) @ matrix)
