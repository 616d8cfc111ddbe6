"""From a fit to what may be said about each constant."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from jaxphyto.recovery import kernels
from jaxphyto.recovery.identifiability import one_sided_limits, probe, tolerated_cost
from jaxphyto.recovery.intervals import Uncertainty, uncertainty
from jaxphyto.recovery.search import Fit

_WIDEST = np.log(1000) / 2  # an interval that spans a thousandfold range says nothing


class Status(IntEnum):
    IDENTIFIED = 0
    FIXED = 1
    OPEN_BELOW = 2
    OPEN_ABOVE = 3
    OPEN = 4
    TOO_WIDE = 5
    DEPENDS = 6
    UNDEFINED = 7
    NOT_CONVERGED = 8
    NOT_FITTED = 9


class Estimates(NamedTuple):
    """For each group: the law's constants, then its derived quantities."""

    value: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    status: np.ndarray


def estimate(fit: Fit) -> tuple[Fit, Estimates]:
    """Intervals and identifiability. The fit comes back too, since probing may improve it."""
    for attempts_left in (2, 1, 0):
        logarithms, contrasts = _contrasts(fit)
        spread = uncertainty(fit.pack, np.nan_to_num(fit.linearized), contrasts)
        probes = probe(fit, spread.covariance)
        costs = probes.cost.reshape(len(fit.x), -1)
        if not attempts_left or not (costs.min(axis=1) < fit.cost * (1 - 1e-4) - 1e-20).any():
            break
        lowest = probes.x.reshape(*costs.shape, -1)[np.arange(len(costs)), costs.argmin(axis=1)]
        fit = fit.restarted(np.stack([fit.x, lowest]))

    size = len(fit.free)
    tolerated, half_width = tolerated_cost(fit, spread), spread.half_width[:, :size]
    below, above = np.moveaxis(probes.cost <= tolerated[..., None], -1, 0)
    cases = {
        Status.FIXED: np.broadcast_to(fit.free == 0, below.shape),
        Status.OPEN: below & above,
        Status.OPEN_BELOW: below,
        Status.OPEN_ABOVE: above,
        Status.NOT_CONVERGED: np.broadcast_to(~fit.converged[:, None], below.shape),
        Status.TOO_WIDE: ~(half_width < _WIDEST),
    }
    status = np.select(list(cases.values()), list(cases), Status.IDENTIFIED)
    half_width = np.where(status == Status.IDENTIFIED, half_width, 0)
    ends = np.where(
        (status <= Status.FIXED)[..., None],
        np.stack([fit.x - half_width, fit.x + half_width], axis=-1),
        one_sided_limits(fit, spread.covariance, probes, tolerated),
    )
    lower, upper = (
        kernels.values_at(fit.law, end, fit.problems.reference) for end in np.moveaxis(ends, -1, 0)
    )
    own = Estimates(np.where(status <= Status.FIXED, fit.values, np.nan), lower, upper, status)
    derived = _derived(logarithms, contrasts[:, size:], spread, status)
    return fit, Estimates(*map(np.hstack, zip(own, derived, strict=True)))


def _contrasts(fit: Fit) -> tuple[np.ndarray, np.ndarray]:
    """The derived quantities' logarithms, and the gradient by `x` of all that is reported."""
    groups, size = fit.x.shape
    own = np.broadcast_to(np.eye(size), (groups, size, size))
    if not fit.law.derived:
        return np.empty((groups, 0)), own
    logarithms, gradients = map(np.asarray, kernels.derive(fit.law, fit.problems.reference, fit.x))
    gradients = np.where(np.isfinite(logarithms)[..., None], np.nan_to_num(gradients), 0)
    return logarithms, np.hstack([own, gradients * fit.free])


def _derived(
    logarithms: np.ndarray, gradients: np.ndarray, spread: Uncertainty, own_status: np.ndarray
) -> Estimates:
    """By the delta method."""
    half_width = spread.half_width[:, own_status.shape[1] :]
    depends = ((gradients != 0) & (own_status > Status.FIXED)[:, None]).any(axis=-1)
    cases = {
        Status.UNDEFINED: ~np.isfinite(logarithms),
        Status.DEPENDS: depends,
        Status.TOO_WIDE: ~(half_width < _WIDEST),
    }
    status = np.select(list(cases.values()), list(cases), Status.IDENTIFIED)
    known = np.where(status == Status.IDENTIFIED, logarithms, np.nan)
    return Estimates(np.exp(known), np.exp(known - half_width), np.exp(known + half_width), status)
