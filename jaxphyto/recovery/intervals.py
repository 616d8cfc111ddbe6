"""Standard errors that allow for unequal noise, and for neighbours that share errors.

This is the sandwich estimator with the degrees of freedom of Bell and McCaffrey (2002): those of
the rows or blocks that really inform each estimate. Rows' residuals are scaled up for their
leverage (HC2). Blocks get the larger correction that equals leaving each out in turn (CR3), which
also makes up for the errors that adjacent blocks share along their borders.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from jaxphyto.recovery.packing import BLOCKS, Pack

ROUNDING = 1e-12  # the share of a sum of squares that rounding in float32 files can make up
_NULL = 1e-13  # of the largest eigenvalue: smaller ones are rounding error
_PINNED = 1 - 1e-6  # a leverage beyond which a residual says nothing about its own noise
_INVERSE_FREEDOMS = np.linspace(1e-9, 1, 200)
_LOG_QUANTILES = np.log(stdtrit(1 / _INVERSE_FREEDOMS, 0.975))


class Uncertainty(NamedTuple):
    """For each group and each contrast (a linear combination of `x`).

    Attributes:
        half_width: Half of the 95% interval. Infinite if the data say nothing.
        quantile: Student's t for that interval.
        noise: The variance of independent, equal errors that would give the same interval.
        plain_noise: The residual variance of each group, as a column.
        covariance: Among the contrasts.
        inverse_curvature: The inverse of J'J, of shape (groups, constants, constants).
    """

    half_width: np.ndarray
    quantile: np.ndarray
    noise: np.ndarray
    plain_noise: np.ndarray
    covariance: np.ndarray
    inverse_curvature: np.ndarray


def uncertainty(pack: Pack, linearized: np.ndarray, contrasts: np.ndarray) -> Uncertainty:
    """`linearized` is as in `Fit`; `contrasts` has the shape (groups, contrasts, constants)."""
    jacobian, residuals = linearized[:, :-1], linearized[:, -1:]
    strengths, directions = np.linalg.eigh(jacobian @ jacobian.mT)
    floor = _NULL * strengths[:, -1:] + 1e-100
    seen = strengths > floor
    whitener = directions * (seen / np.sqrt(np.maximum(strengths, floor)))[:, None]
    basis, loading = whitener.mT @ jacobian, contrasts @ whitener
    unseen = np.square(contrasts @ directions * ~seen[:, None]).sum(axis=-1) > 1e-6

    informs = jacobian.any(axis=1, keepdims=True)  # blanks without nutrient say nothing
    rank = seen.sum(axis=1, keepdims=True)
    counted = np.where((informs.sum(axis=-1) > rank)[..., None], informs, pack.real[:, None])
    plain_noise = np.square(residuals * counted).sum(axis=-1) / (counted.sum(axis=-1) - rank)
    unbiased, cautious = _corrected_for_leverage(pack, basis)
    unit_variance = np.square(loading).sum(axis=-1)
    expected, freedom = _moments(pack, basis, loading @ unbiased)
    # What the pinned rows or blocks cannot tell about themselves is taken from the others.
    pulls = pack.block_sums(loading @ cautious * residuals)
    variance = np.square(pulls).sum(axis=-1)
    variance += plain_noise * np.maximum(unit_variance - expected, 0)

    quantile = student_quantile(freedom)
    noise = np.maximum(variance / np.maximum(unit_variance, 1e-300), plain_noise)
    inverse = (directions / np.maximum(strengths, floor)[:, None]) @ directions.mT
    half_width = np.where(unseen, np.inf, quantile * np.sqrt(variance))
    return Uncertainty(half_width, quantile, noise, plain_noise, pulls @ pulls.mT, inverse)


def student_quantile(freedom: np.ndarray) -> np.ndarray:
    """The 97.5% point of Student's t, interpolated because thousands of exact ones are slow."""
    return np.exp(np.interp(1 / np.maximum(freedom, 1), _INVERSE_FREEDOMS, _LOG_QUANTILES))


def _corrected_for_leverage(pack: Pack, basis: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The orthonormal `basis` times (1 - leverage) ** -0.5, and with the power -1 for blocks."""

    def correction(leverage: np.ndarray) -> np.ndarray:
        return (leverage < _PINNED) / np.sqrt(1 - np.minimum(leverage, _PINNED))

    if pack.blocks is None:
        corrected = basis * correction(np.square(basis).sum(axis=1, keepdims=True))
        return corrected, corrected
    corrected = np.zeros((2, *basis.shape))
    for block in range(BLOCKS):
        part = basis * (pack.blocks == block)[:, None]
        leverages, axes = np.linalg.eigh(part @ part.mT)
        once = (axes * correction(leverages)[:, None]) @ axes.mT
        corrected += np.stack([once, once @ once]) @ part
    return corrected[0], corrected[1]


def _moments(pack: Pack, basis: np.ndarray, influence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The variance estimate's mean under unit noise, and its Satterthwaite degrees of freedom."""
    means, freedoms = [], []
    for own in np.split(influence, influence.shape[1], axis=1):
        diagonal = pack.block_sums(own * own)[:, 0]
        overlap = pack.block_sums(own * basis)
        absorbed = np.square(overlap).sum(axis=1)
        means.append((diagonal - absorbed).sum(axis=-1))
        square = (diagonal * (diagonal - 2 * absorbed)).sum(axis=-1)
        square += np.square(overlap @ overlap.mT).sum(axis=(1, 2))
        freedoms.append(means[-1] ** 2 / np.maximum(square, 1e-300))
    return np.column_stack(means), np.column_stack(freedoms)
