"""Priors for a law's constants."""

from collections.abc import Mapping
from typing import Any

import jax
import numpy as np
import numpyro.distributions as dist

from jaxphyto.core.errors import InputError
from jaxphyto.recovery.law import Constant, Law

_Z95 = 1.959964


def checked_priors(
    law: Law, free: np.ndarray, priors: Mapping[str, Any]
) -> dict[str, dist.Distribution]:
    """The user's priors as distributions, by the constants' own names."""
    checked = {}
    for given, prior in priors.items():
        name = law.constant_called(given)
        constant = law.declared[name]
        if not free[list(law.constants).index(name)]:
            raise InputError(f"{name} is held fixed, so it cannot have a prior.")
        if not isinstance(prior, dist.Distribution):
            low, high = prior if np.shape(prior) == (2,) else (np.nan, np.nan)
            if not (-np.inf if constant.signed else 0) < low < high < np.inf:
                raise InputError(
                    f"The prior of {name} must be a distribution, or low and high values above 0."
                )
            prior = _between(low, high, constant)
        elif prior.shape() or not (
            constant.signed or (prior.sample(jax.random.key(0), (1000,)) >= 0).all()
        ):
            raise InputError(
                f"The prior of {name} must be of one positive number, as a LogNormal is."
            )
        checked[name] = prior
    return checked


def default_prior(constant: Constant, reference: Any) -> dist.Distribution:
    """Wide: 95% lies within a hundredfold of the constant's reference value."""
    if constant.signed:
        low, high = constant.between
        return dist.Normal(reference * (low + high) / (2 * (high - low)), reference)
    if constant.spread:
        return dist.Uniform(0.0, 1.0)
    return dist.LogNormal(jax.numpy.log(reference), np.log(100) / _Z95)


def _between(low: float, high: float, constant: Constant) -> dist.Distribution:
    if constant.signed:
        return dist.Normal((low + high) / 2, (high - low) / (2 * _Z95))
    return dist.LogNormal(np.log(low * high) / 2, np.log(high / low) / (2 * _Z95))
