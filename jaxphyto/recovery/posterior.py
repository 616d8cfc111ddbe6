"""The posterior of a recovered law's constants.

Errors are Gaussian with the fit's weights, and their variance is integrated out under Jeffreys'
prior. Where errors are unequal or shared, the rows count for as much less as the intervals found.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Array
from numpyro.distributions import Distribution, biject_to

from jaxphyto.core.errors import InputError
from jaxphyto.core.limits import require_within
from jaxphyto.core.progress import progress
from jaxphyto.fitting.nuts import convergence, nuts
from jaxphyto.recovery.intervals import ROUNDING
from jaxphyto.recovery.law import Law
from jaxphyto.recovery.priors import checked_priors, default_prior
from jaxphyto.recovery.search import Fit

_ROWS_PER_CALL = 2**11  # chains in a call wait for the one with the longest path


@dataclass(frozen=True, repr=False)
class Posterior:
    """Draws from the posterior, and their summary.

    Attributes:
        summary: For each group and constant: `mean`, `median`, `lower` and `upper` (95%),
            `r_hat` and `ess`, and whether the data alone `identified` it.
        draws: Each constant by `group` (its row of `Recovery.fit`), `chain` and `draw`.
        notes: Whether the sampler can be trusted, in sentences.
    """

    summary: pd.DataFrame
    draws: xr.Dataset
    notes: list[str]

    def __repr__(self) -> str:
        return "\n".join([self.summary.to_string(index=False, max_rows=30), *self.notes])


def sample_posterior(
    fits: Sequence[Fit],
    constants: pd.DataFrame,
    by: list[str],
    priors: Mapping[str, Any],
    draws: int,
    chains: int,
    seed: int,
) -> Posterior:
    """`constants` is the table of the same fits."""
    if draws < 20 or chains < 2:
        raise InputError("A posterior needs at least 2 chains of 20 draws.")
    law, names = fits[0].problems.law, list(fits[0].problems.law.reported)
    checked = checked_priors(law, fits[0].problems.free, priors)
    require_within("draws in all", chains * draws * len(constants))
    samples = np.full((chains, draws, len(constants) // len(names), len(names)), np.nan)
    divergences = 0
    with progress("Sampling", chains * sum(len(fit.x) for fit in fits)) as advance:
        for number, fit in enumerate(fits):
            key = jax.random.fold_in(jax.random.key(seed), number)
            values, diverged = _sample_pack(fit, checked, draws, chains, key, advance)
            samples[:, :, fit.pack.groups] = values.transpose(1, 2, 0, 3)
            divergences += int(diverged.sum())

    flat = samples.reshape(chains, draws, -1)
    lower, median, upper = np.quantile(flat, [0.025, 0.5, 0.975], axis=(0, 1))
    r_hat, ess = convergence(flat)
    summary = constants[[*by, "parameter"]].assign(
        mean=flat.mean(axis=(0, 1)),
        median=median,
        lower=lower,
        upper=upper,
        units=constants.units,
        r_hat=r_hat,
        ess=ess,
        identified=constants.identified,
    )
    described = {name: f"{type(prior).__name__}, set by you" for name, prior in checked.items()}
    summary["prior"] = [described.get(name, "") for name in summary.parameter]
    clash = (summary.upper < constants.lower) | (summary.lower > constants.upper)
    arrays = {
        name: (("chain", "draw", "group"), samples[..., i], {"units": constants.units[i]})
        for i, name in enumerate(names)
    }
    return Posterior(summary, xr.Dataset(arrays), _notes(summary, divergences, clash))


def _notes(summary: pd.DataFrame, divergences: int, clash: pd.Series) -> list[str]:
    r_hat, ess = summary.r_hat.max(), summary.ess.min()
    sound = r_hat < 1.05 and ess > 100 and not divergences
    notes = [
        f"The posterior's largest R-hat is {r_hat:.3f}, its least effective sample size "
        f"{ess:.0f}, and {divergences} steps diverged."
        + ("" if sound else " Do not rely on it: take more draws, or set narrower priors.")
    ]
    if clash.any():
        notes.append(
            f"The posterior of {', '.join(summary.parameter[clash].unique())} lies outside what "
            "the data alone allow: a prior overrules them. Check its units."
        )
    if not summary.identified.all():
        notes.append("Where a constant is not identified, its posterior is mostly its prior.")
    return notes


def _sample_pack(
    fit: Fit, priors: Mapping[str, Distribution], draws: int, chains: int, key: Array, advance: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Draws of shape (groups, chains, draws, reported), and their divergences."""
    problems, spread = fit.problems, fit.uncertainty()
    informed = (problems.free > 0) & (spread.half_width < np.log(30))
    inflation = np.max(
        spread.noise / np.maximum(spread.plain_noise, 1e-300), axis=1, where=informed, initial=1
    )
    rows = np.maximum(fit.pack.sizes / inflation, problems.free.sum() + 1)
    jacobian = np.nan_to_num(
        fit.linearized[:, :-1] / problems.rates_at(fit.values)[..., None].clip(1e-150)
    )
    precision = jacobian @ jacobian.mT * (rows / (fit.cost + ROUNDING))[:, None, None]
    arrays = problems.stacked, problems.reference, fit.values, precision, rows

    @jax.jit
    @jax.vmap
    def run(key: Array, *own: Array) -> tuple[Array, Array]:
        return _chain(problems.law, problems.free, priors, draws, key, *own)

    count = len(fit.x) * chains
    size = int(np.clip(_ROWS_PER_CALL // fit.pack.rows.shape[1], 1, count))
    keys, parts = jax.random.split(key, count), []
    for first in range(0, count, size):
        jobs = np.minimum(np.arange(first, first + size), count - 1)
        parts.append(jax.device_get(run(keys[jobs], *(array[jobs // chains] for array in arrays))))
        advance(size)
    values, diverged = (np.concatenate(each)[:count] for each in zip(*parts, strict=True))
    return values.reshape(len(fit.x), chains, draws, -1), diverged


def _chain(
    law: Law,
    free: np.ndarray,
    given: Mapping[str, Distribution],
    draws: int,
    key: Array,
    data: Array,
    reference: Array,
    best: Array,
    precision: Array,
    rows: Array,
) -> tuple[Array, Array]:
    """One chain, in coordinates that a Gaussian approximation makes round."""
    index = np.flatnonzero(free)
    declared = list(law.declared.items())
    priors = [
        given.get(declared[i][0]) or default_prior(declared[i][1], reference[i]) for i in index
    ]
    maps = [biject_to(prior.support) for prior in priors]

    def values_at(u: Array) -> Array:
        return best.at[index].set(
            jnp.stack([to_value(each) for to_value, each in zip(maps, u, strict=True)])
        )

    # The likelihood's approximation is centred on the best fit, if the prior allows that.
    guess_key, start_key, chain_key = jax.random.split(key, 3)
    guesses = jnp.stack(
        [m.inv(p.sample(guess_key, (200,))) for m, p in zip(maps, priors, strict=True)]
    )
    optimum = jnp.stack([m.inv(best[i]) for m, i in zip(maps, index, strict=True)])
    allowed = jnp.isfinite(optimum) & jnp.stack(
        [p.support(best[i]) for p, i in zip(priors, index, strict=True)]
    )
    optimum = jnp.where(allowed, optimum, guesses.mean(axis=1))
    slopes = jax.jvp(values_at, (optimum,), (allowed * 1.0,))[1][index]
    from_data, from_prior = (
        slopes[:, None] * precision[np.ix_(index, index)] * slopes,
        1 / guesses.var(axis=1),
    )
    covariance = jnp.linalg.inv(from_data * (1 + 1e-12 * np.eye(len(index))) + jnp.diag(from_prior))
    centre = optimum + covariance @ (from_prior * (guesses.mean(axis=1) - optimum))
    root = jnp.linalg.cholesky(covariance)

    def potential(z: Array) -> Array:
        u = centre + root @ z
        values = values_at(u)
        log_prior = sum(
            prior.log_prob(values[i]) + to_value.log_abs_det_jacobian(each, values[i])
            for prior, to_value, each, i in zip(priors, maps, u, index, strict=True)
        )
        return rows / 2 * jnp.log(jnp.sum(law.residuals(values, data) ** 2) + ROUNDING) - log_prior

    def reported(z: Array) -> Array:
        values = values_at(centre + root @ z)
        derived = [each.function(law.named(values)) for each in law.derived.values()]
        return jnp.append(values, jnp.array(derived))

    points, diverged = nuts(
        potential, 1.5 * jax.random.normal(start_key, centre.shape), chain_key, draws
    )
    return jax.vmap(reported)(points), diverged
