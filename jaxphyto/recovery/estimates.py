"""From a fit to what may be said about each constant."""

from enum import IntEnum
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from jaxphyto.fitting.compiling import quick_jit
from jaxphyto.recovery.identifiability import one_sided_limits, probe, tolerated_cost
from jaxphyto.recovery.intervals import Uncertainty, uncertainty
from jaxphyto.recovery.law import Law
from jaxphyto.recovery.search import Fit, best_of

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
        spread = uncertainty(fit.problems.pack, np.nan_to_num(fit.linearized), contrasts)
        probes = probe(fit, spread.covariance)
        costs = probes.cost.reshape(len(fit.x), -1)
        if not attempts_left or not (costs.min(axis=1) < fit.cost * (1 - 1e-4) - 1e-20).any():
            break
        lowest = probes.x.reshape(*costs.shape, -1)[np.arange(len(costs)), costs.argmin(axis=1)]
        fit = best_of(fit.problems, np.stack([fit.x, lowest]))

    size = len(fit.problems.free)
    tolerated, half_width = tolerated_cost(fit, spread), spread.half_width[:, :size]
    below, above = np.moveaxis(probes.cost <= tolerated[..., None], -1, 0)
    cases = {
        Status.FIXED: np.broadcast_to(fit.problems.free == 0, below.shape),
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
    lower, upper = map(fit.problems.values_at, np.moveaxis(ends, -1, 0))
    own = Estimates(np.where(status <= Status.FIXED, fit.values, np.nan), lower, upper, status)
    derived = _derived(logarithms, contrasts[:, size:], spread, status)
    return fit, Estimates(*map(np.hstack, zip(own, derived, strict=True)))


def _contrasts(fit: Fit) -> tuple[np.ndarray, np.ndarray]:
    """The derived quantities' logarithms, and the gradient by `x` of all that is reported."""
    groups, size = fit.x.shape
    own = np.broadcast_to(np.eye(size), (groups, size, size))
    if not fit.problems.law.derived:
        return np.empty((groups, 0)), own
    logarithms, gradients = map(np.asarray, _derive(fit.problems.law, fit.values))
    gradients = gradients * fit.problems.rates_at(fit.values)[:, None]
    gradients = np.where(np.isfinite(logarithms)[..., None], np.nan_to_num(gradients), 0)
    return logarithms, np.hstack([own, gradients * fit.problems.free])


@partial(quick_jit, static_argnums=0)
def _derive(law: Law, values: Array) -> tuple[Array, Array]:
    def logarithms(values: Array) -> Array:
        return jnp.log(
            jnp.stack([each.function(law.named(values)) for each in law.derived.values()])
        )

    return jax.vmap(logarithms)(values), jax.vmap(jax.jacfwd(logarithms))(values)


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
