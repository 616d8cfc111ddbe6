"""From a fit to what may be said about each constant."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import partial
from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from jaxphyto.fitting.compiling import quick_jit
from jaxphyto.recovery.identifiability import closed_ends, probe, tolerated_cost
from jaxphyto.recovery.intervals import Uncertainty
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
    RIVALLED = 6
    DEPENDS = 7
    UNDEFINED = 8
    NOT_CONVERGED = 9
    NOT_FITTED = 10


class Estimates(NamedTuple):
    """For each group: the law's constants, then its derived quantities.

    Attributes:
        best: The constants of the best fit, identified or not.
        covariance: Their covariance.
    """

    value: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    status: np.ndarray
    best: np.ndarray
    covariance: np.ndarray

    @classmethod
    def for_all(cls, results: Sequence[tuple[Fit, Self]], groups: int) -> Self:
        """From those of each pack. Groups that are in none are not fitted."""
        whole = cls(*(np.full((groups, *part.shape[1:]), np.nan) for part in results[0][1]))
        whole = whole._replace(status=np.full(whole.status.shape, Status.NOT_FITTED))
        for fit, parts in results:
            for column, part in zip(whole, parts, strict=True):
                column[fit.pack.groups] = part
        return whole

    def widened(self, names: Iterable[str], rival: Self, rival_names: Iterable[str]) -> Self:
        """With intervals that also hold those of a law that fits as well."""
        value, lower, upper, status = (each.copy() for each in self[:4])
        theirs = {name: column for column, name in enumerate(rival_names)}
        for own, other in [(i, theirs[name]) for i, name in enumerate(names) if name in theirs]:
            lower[:, own] = np.minimum(lower[:, own], rival.lower[:, other])
            upper[:, own] = np.maximum(upper[:, own], rival.upper[:, other])
            lost = (status[:, own] == Status.IDENTIFIED) & (rival.status[:, other] > Status.FIXED)
            status[lost, own], value[lost, own] = Status.RIVALLED, np.nan
        return self._replace(value=value, lower=lower, upper=upper, status=status)


def estimate(fit: Fit) -> tuple[Fit, Estimates]:
    """Intervals and identifiability. The fit comes back too, since probing may improve it."""
    for attempts_left in (2, 1, 0):
        logarithms, gradients = _derived_logarithms(fit)
        spread = fit.uncertainty(gradients)
        probes = probe(fit, spread)
        costs = probes.cost.reshape(len(fit.x), -1)
        if not attempts_left or not (costs.min(axis=1) < fit.cost * (1 - 1e-4) - 1e-20).any():
            break
        lowest = probes.x.reshape(*costs.shape, -1)[np.arange(len(costs)), costs.argmin(axis=1)]
        fit = best_of(fit.problems, np.stack([fit.x, lowest]))

    size, tolerated = len(fit.problems.free), tolerated_cost(fit, spread)
    half_width, is_open = spread.half_width[:, :size], probes.cost <= tolerated
    below, above = np.moveaxis(is_open, -1, 0)
    cases = {
        Status.FIXED: np.broadcast_to(fit.problems.free == 0, below.shape),
        Status.OPEN: below & above,
        Status.OPEN_BELOW: below,
        Status.OPEN_ABOVE: above,
        Status.NOT_CONVERGED: np.broadcast_to(~fit.converged[:, None], below.shape),
        Status.TOO_WIDE: ~(half_width < _WIDEST),
    }
    status = np.select(list(cases.values()), list(cases), Status.IDENTIFIED)
    known, half_width = status <= Status.FIXED, np.where(status == Status.IDENTIFIED, half_width, 0)

    # An identified constant may shift while an open one roams, so its interval takes that in.
    closed = closed_ends(fit, spread, probes, tolerated)
    roamed = np.where(is_open[..., None], probes.x, closed).reshape(len(fit.x), -1, size)
    ends = []
    for side, sign, extreme in ((0, -1, np.fmin), (1, 1, np.fmax)):
        wald = extreme(fit.x + sign * half_width, extreme.reduce(roamed, axis=1))
        limit = np.diagonal(closed[:, :, side], axis1=1, axis2=2)
        ends.append(np.where(known, wald, np.where(np.isnan(limit), sign * np.inf, limit)))
    lower, upper = map(fit.problems.values_at, ends)

    own = np.where(known, fit.values, np.nan), lower, upper, status
    derived = _derived(logarithms, gradients, spread, status)
    value, lower, upper, status = map(np.hstack, zip(own, derived, strict=True))
    rates = fit.problems.rates_at(fit.values)
    covariance = rates[..., None] * spread.covariance[:, :size, :size] * rates[:, None]
    return fit, Estimates(value, lower, upper, status, fit.values, covariance)


def _derived_logarithms(fit: Fit) -> tuple[np.ndarray, np.ndarray]:
    """The derived quantities' logarithms, and their gradients by `x`."""
    groups, size = fit.x.shape
    if not fit.problems.law.derived:
        return np.empty((groups, 0)), np.empty((groups, 0, size))
    logarithms, gradients = map(np.asarray, _derive(fit.problems.law, fit.values))
    gradients = gradients * fit.problems.rates_at(fit.values)[:, None]
    gradients = np.where(np.isfinite(logarithms)[..., None], np.nan_to_num(gradients), 0)
    return logarithms, gradients * fit.problems.free


@partial(quick_jit, static_argnums=0)
def _derive(law: Law, values: Array) -> tuple[Array, Array]:
    def logarithms(values: Array) -> Array:
        return jnp.log(
            jnp.stack([each.function(law.named(values)) for each in law.derived.values()])
        )

    return jax.vmap(logarithms)(values), jax.vmap(jax.jacfwd(logarithms))(values)


def _derived(
    logarithms: np.ndarray, gradients: np.ndarray, spread: Uncertainty, own_status: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Their values, ends and status, by the delta method."""
    half_width = spread.half_width[:, own_status.shape[1] :]
    depends = ((gradients != 0) & (own_status > Status.FIXED)[:, None]).any(axis=-1)
    cases = {
        Status.UNDEFINED: ~np.isfinite(logarithms),
        Status.DEPENDS: depends,
        Status.TOO_WIDE: ~(half_width < _WIDEST),
    }
    status = np.select(list(cases.values()), list(cases), Status.IDENTIFIED)
    known = np.where(status == Status.IDENTIFIED, logarithms, np.nan)
    return np.exp(known), np.exp(known - half_width), np.exp(known + half_width), status
