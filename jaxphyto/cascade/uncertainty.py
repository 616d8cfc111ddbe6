"""Intervals from the whole cascade's held-out errors, and sites unlike any that it saw."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import nnls
from scipy.spatial import KDTree
from scipy.special import ndtri, stdtrit

from jaxphyto.cascade.columns import Column

LEVEL = 0.9
_MARGIN = 0.05  # of a predictor's range


class Interval(NamedTuple):
    """Errors, in units of a width that runs straight from the least prediction to the greatest."""

    ends: np.ndarray
    widths: np.ndarray
    quantiles: np.ndarray

    @classmethod
    def calibrated(cls, predicted: np.ndarray, observed: np.ndarray, groups: int | None) -> Self:
        """From predictions that saw neither their rows nor the true upstream values."""
        errors, ends = observed - predicted, np.array([predicted.min(), predicted.max()])
        along = np.interp(predicted, ends, [0, 1])
        widths = nnls(np.column_stack([1 - along, along]), np.abs(errors))[0]
        widths = np.maximum(widths, 0.2 * np.abs(errors).mean() + 1e-12)
        sides = [(1 - LEVEL) / 2, (1 + LEVEL) / 2]
        # Weibull's ranks are those at which a new error falls outside as often as promised.
        quantiles = np.quantile(
            errors / np.interp(predicted, ends, widths), sides, method="weibull"
        )
        if groups:  # rows of one site are not independent, so widen as Student would for the sites
            quantiles *= stdtrit(groups - 1, sides[1]) / ndtri(sides[1]) * np.sqrt(1 + 1 / groups)
        return cls(ends, widths, np.array([min(quantiles[0], 0), max(quantiles[1], 0)]))

    def around(self, predicted: np.ndarray) -> np.ndarray:
        return predicted + self.quantiles[:, None] * np.interp(predicted, self.ends, self.widths)


def unfamiliar(
    x: np.ndarray, known: np.ndarray, columns: Sequence[Column], weights: np.ndarray
) -> dict[str, np.ndarray]:
    """Which rows of `x` are unlike the distinct rows `known`, by reason."""
    reasons, low, high = {}, known.min(axis=0), known.max(axis=0)
    for column, values, least, most in zip(columns, x.T, low, high, strict=True):
        if column.levels:
            reasons[f"a new category of {column.name}"] = values == len(column.categories)
        else:
            margin = _MARGIN * (most - least)
            outside = (values < least - margin) | (values > most + margin)
            reasons[f"{column.name} out of range"] = outside

    def spaced(rows: np.ndarray) -> np.ndarray:
        """Numbers count by their range and importance. Categories are left to the check above."""
        numeric = np.array([not each.levels for each in columns]) & (high > low)
        return np.column_stack(
            [(rows * weights)[:, numeric] / (high - low)[numeric], np.zeros(len(rows))]
        )

    tree = KDTree(np.unique(spaced(known), axis=0))
    reach = max(1.5 * np.quantile(tree.query(tree.data, 2)[0][:, 1].clip(0, 1e9), 0.99), 0.1)
    far = tree.query(spaced(x), workers=-1)[0] > reach
    return reasons | {"a new combination of values": far & ~np.any(list(reasons.values()), axis=0)}
