"""Fit the constants in jaxphyto/forecast/design.py by gradient descent on five real records.

The loss is the hindcast's CRPS, RMSE and interval score, each over a null's. Besides each whole
record it uses the later half, weekly samples, a copy clipped at zero and a noisy copy.
"""

from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pandas as pd
from scipy.special import ndtri

from jaxphyto.forecast import bank, design
from jaxphyto.forecast.default import seasons
from jaxphyto.forecast.ensemble import padded, typical_size
from jaxphyto.forecast.nulls import Nulls

LAKES = Path(__file__).parents[2] / "shared/data/lakes"
LEADS, EPOCHS = np.array([1, 3, 7, 14]), 25
STAY = 2e-4  # the penalty on each squared log of a change
LEVELS = np.r_[0.025, 0.975, (np.arange(21) + 0.5) / 21]
WEIGHTS = np.array([[1.5, 1, 1, 1], [1, 0.4, 0.4, 0.4], [0.2, 0.15, 0.15, 0.15]])


def records():
    def read(name):
        return pd.read_csv(LAKES / name, index_col=0, parse_dates=True)

    neon = read("neon_aquatics_targets.csv").query("variable == 'chla'")
    found = [neon[neon.site_id == site].observation for site in ("BARC", "CRAM", "BLWA")]
    found += [read("fcr_daily.csv").chla_ugL["2020-09":], read("bvr_daily.csv").chla_ugL]
    rng = np.random.default_rng(0)
    for whole in (each.dropna() for each in found):
        fouling = rng.normal(0, 0.25, 500) + (rng.random(500) < 0.04) * rng.exponential(1.2, 500)
        yield 1.0, whole
        yield 0.5, whole.iloc[len(whole) // 2 :]
        yield 0.4, whole.asfreq("D").iloc[::7].dropna()
        yield 0.25, (whole.iloc[:700] - whole.iloc[:700].quantile(0.15)).clip(lower=0)
        yield 0.25, whole.iloc[-500:] * np.exp(fouling)


def losses(quantiles, mean, later, used):
    errors = later[..., None] - quantiles
    pinball = 2 * jnp.maximum(LEVELS * errors, (LEVELS - 1) * errors)
    each = pinball[..., 2:].mean(-1), (later - mean) ** 2, pinball[..., :2].mean(-1)
    crps, squares, interval = ((used * loss).sum(0) + 1e-9 for loss in each)
    return jnp.stack([crps, jnp.sqrt(squares), interval])


def case(record):
    values = record.asfreq("D").to_numpy()
    length = next(each for each in (700, 1250, 2050) if each >= len(values))
    values, days = padded(values / typical_size(values), length, np.nan), np.arange(length)
    later = padded(values, length + 14, np.nan)[days[:, None] + LEADS]
    begun = np.cumsum(np.isfinite(values)) >= min(40, len(record) // 5)
    used = np.isfinite(later + values[:, None]) & begun[:, None]
    nulls, later = Nulls(values), np.nan_to_num(later)
    walk = np.moveaxis(np.quantile(nulls.persistence(days, LEADS), LEVELS, axis=-1), 0, -1)
    return values, later, used, losses(walk, nulls.last(days)[:, None], later, used)


def loss(free, first, weight, values, later, used, null):
    habits, constants = jax.tree.map(jnp.exp, free)
    filters, regressors = design.filters(habits, constants), seasons(len(values) + 14)
    logs = jnp.log(jnp.nan_to_num(values) + constants["knee"]) + 0 * values
    beliefs = bank.assimilate(filters, bank.first_belief(filters, 0), logs, regressors[:-14])[1]
    ahead = regressors[np.arange(len(values))[:, None] + np.arange(1, 15)]
    mean, *parts, _ = jax.vmap(bank.outlook, (None, 0, 0))(filters, beliefs, ahead)
    mean, spread = (
        each[:, LEADS - 1, None] for each in (mean, jnp.sqrt(sum(parts)).clip(0, design.WIDEST))
    )
    highest = jax.lax.cummax(jnp.nan_to_num(logs, nan=-9))[:, None, None]
    errors = design.long_tailed(ndtri(LEVELS))
    quantiles = design.amounts(mean + spread * errors, highest, constants)
    ratios = losses(quantiles, quantiles[..., 2:].mean(-1), later, used) / null
    moved = optax.tree.norm(optax.tree.sub(free, first), squared=True)
    return weight * jnp.sum(WEIGHTS * jnp.log((ratios + 0.5) / 1.5)) + STAY * moved


def main():
    cases = [(weight, *case(record)) for weight, record in records()]
    tables = design.HABITS, design.CONSTANTS
    free = first = [{name: np.log(value) for name, value in each.items()} for each in tables]
    adam = optax.adam(optax.linear_schedule(0.04, 0, EPOCHS * len(cases)), b2=0.99)
    state, slope, rng = adam.init(free), jax.jit(jax.value_and_grad(loss)), np.random.default_rng(0)
    for epoch in range(EPOCHS):
        total = 0
        for index in rng.permutation(len(cases)):
            value, gradient = slope(free, first, *cases[index])
            change, state = adam.update(gradient, state)
            free, total = optax.apply_updates(free, change), total + value
        print(f"epoch {epoch + 1}: {total:.3f}", flush=True)
    for name, logs in (free[0] | free[1]).items():
        print(name, ", ".join(f"{value:.2g}" for value in np.exp(np.ravel(logs))))


if __name__ == "__main__":
    main()
