"""Bring columns of any magnitude and skew to numbers of order one."""

from typing import NamedTuple, Self

import numpy as np

CURVE_POINTS = 100


class Scaler(NamedTuple):
    """(asinh(x / knee) - centre) / spread for each column. An infinite knee skips the asinh."""

    knee: np.ndarray
    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def standard(cls, columns: np.ndarray) -> Self:
        """Mean 0 and standard deviation 1."""
        return cls._linear(columns.mean(axis=0), columns.std(axis=0))

    @classmethod
    def min_max(cls, columns: np.ndarray) -> Self:
        """From -1 to 1."""
        low, high = columns.min(axis=0), columns.max(axis=0)
        return cls._linear((high + low) / 2, (high - low) / 2)

    @classmethod
    def unskewing(cls, columns: np.ndarray) -> Self:
        """Standardised after an asinh, which spreads out the low values where growth responds."""
        knee = np.array([_knee(column) for column in columns.T])
        return cls.standard(np.arcsinh(columns / knee))._replace(knee=knee)

    @classmethod
    def _linear(cls, centre: np.ndarray, spread: np.ndarray) -> Self:
        constant = spread <= 1e-12 * np.abs(centre)
        return cls(np.full_like(centre, np.inf), centre, np.where(constant, np.inf, spread))

    def apply(self, columns: np.ndarray) -> np.ndarray:
        bent = np.where(np.isfinite(self.knee), np.arcsinh(columns / self.knee), columns)
        return (bent - self.centre) / self.spread

    def undo(self, scaled: np.ndarray) -> np.ndarray:
        """The inverse of `apply`, for a scaler without an asinh."""
        return self.undo_spread(scaled) + self.centre

    def undo_spread(self, scaled: np.ndarray) -> np.ndarray:
        """A difference or a standard deviation in the column's own units."""
        return scaled * np.where(np.isfinite(self.spread), self.spread, 0)


def is_skewed(values: np.ndarray) -> bool:
    """Whether even steps over the range would crowd many rows into the first few."""
    return bool(values.min() > 0 and np.percentile(values, 25) < 0.07 * values.max())


def span(values: np.ndarray, points: int, even: bool = False) -> np.ndarray:
    """Steps over the range of `values`: in equal ratios if they are skewed, unless `even`."""
    space = np.geomspace if is_skewed(values) and not even else np.linspace
    return space(values.min(), values.max(), points)


def _knee(column: np.ndarray) -> float:
    """Where the asinh turns from linear to logarithmic."""
    sizes = np.sort(np.abs(column[column != 0]))
    if not sizes.size:
        return 1.0
    quartile, median, top = sizes[(np.array([0.25, 0.5, 0.99]) * sizes.size).astype(int)]
    if np.mean(column < 0) > 0.05 and np.mean(column > 0) > 0.05:
        return 4 * median  # zero is no special place in such a column: only draw in its outliers
    # The more skewed, the nearer to a logarithm, in which Liebig's switch is a flat plane.
    return quartile * max(median / top, 0.02)
