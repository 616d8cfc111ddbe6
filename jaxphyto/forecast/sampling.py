"""The paper's model in NumPyro, and its posterior by NUTS."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from jax.flatten_util import ravel_pytree
from jaxtyping import Array
from numpyro.infer.util import constrain_fn, potential_energy

from jaxphyto.core.errors import InputError
from jaxphyto.core.workers import mapped
from jaxphyto.fitting.compiling import quick_jit
from jaxphyto.fitting.devices import full_precision
from jaxphyto.fitting.nuts import nuts
from jaxphyto.forecast import kalman
from jaxphyto.forecast.ensemble import BLOCK, MEMBERS, padded
from jaxphyto.forecast.sequential import COEFFICIENT_SD, SIGMA_RANGE, Draws

CHAINS, DRAWS = 4, 600


def paper_model(steps: kalman.Steps, sigma_obs: float | None = None) -> None:
    """Eqs. 2 to 5. The priors are in units of the data's root mean squares, so any unit will do."""
    size = jnp.sqrt(jnp.nanmean(jnp.square(steps.observed)))
    real = jnp.greater(steps.elapsed, 0).at[0].set(True)[:, None]  # `sampled` adds idle steps
    driver_sizes = jnp.sqrt(jnp.mean(jnp.square(steps.drivers), axis=0, where=real))
    slope_sizes = size / jnp.where(driver_sizes > 0, driver_sizes, 1)
    noise = dist.Uniform(SIGMA_RANGE[0] * size, SIGMA_RANGE[1] * size)

    intercept = numpyro.sample("intercept", dist.Normal(0, COEFFICIENT_SD * size))
    ar = numpyro.sample("ar", dist.Normal(0, COEFFICIENT_SD))
    slopes = numpyro.sample("slopes", dist.Normal(0, COEFFICIENT_SD * slope_sizes).to_event(1))
    sigma_add = numpyro.sample("sigma_add", noise)
    sensor = numpyro.sample("sigma_obs", noise) if sigma_obs is None else sigma_obs
    numpyro.factor("data", kalman.log_likelihood(steps, intercept, ar, slopes, sigma_add, sensor))


def sampled(
    model: Callable, steps: kalman.Steps, sigma_obs: float | None, guess: Draws, seed: int
) -> tuple[dict[str, np.ndarray], int]:
    """Each site's chains of draws, and how many diverged. `guess` only sets the starting scales."""
    block = BLOCK if model is paper_model else 1  # idle steps let sites share compiled code
    length = -(-len(steps.observed) // block) * block
    fills = zip(steps, (np.nan, 0, 0), strict=True)
    steps = kalman.Steps(*(padded(np.asarray(each), length, fill) for each, fill in fills))
    shapes = jax.eval_shape(partial(_latent_sites, model, sigma_obs), steps)
    rng, guessed = np.random.default_rng(seed), guess._asdict()
    values = {name: np.full((MEMBERS, *each.shape), np.nan) for name, each in shapes.items()}
    values |= {
        name: own.T
        for name, own in guessed.items()
        if name in values and own.T.shape == values[name].shape
    }
    free = np.asarray(_unconstrained(model, sigma_obs, steps, values))
    free = np.where(np.isfinite(free), free, rng.standard_normal(free.shape))
    root = np.linalg.cholesky(np.corrcoef(free.T) + 1e-9 * np.eye(free.shape[1]))
    root = free.std(axis=0)[:, None] * root
    starts = rng.uniform(-1, 1, (CHAINS, len(root)))
    shared = steps, free.mean(axis=0), root, seed
    each = [jax.device_put((*shared, start, number)) for number, start in enumerate(starts)]
    # XLA fuses the filter's loop only while that is scalar, so each chain gets a thread.
    compiled = _chain.lower(model, sigma_obs, *each[0]).compile()

    def chain(arguments: tuple) -> Any:
        with full_precision():
            return jax.device_get(compiled(*arguments))

    chains, diverged = jax.tree.map(lambda *own: np.stack(own), *mapped(chain, each))
    return chains, int(np.sum(diverged))


def as_draws(
    chains: dict[str, np.ndarray], steps: kalman.Steps, sigma_obs: float | None, normals: np.ndarray
) -> Draws:
    """An evenly thinned sample, with the last state drawn to match."""
    fixed = {} if sigma_obs is None else {"sigma_obs": np.full((CHAINS, DRAWS), sigma_obs)}
    sites = fixed | chains
    if absent := [name for name in Draws._fields[:-1] if name not in sites]:
        raise InputError(
            f"The model has no site {absent[0]!r}. Forecasts follow Eq. 2, so give each of its "
            "parameters with numpyro.sample or numpyro.deterministic."
        )
    chain, draw = np.divmod(np.linspace(0, CHAINS * DRAWS - 1, MEMBERS).astype(int), DRAWS)
    thinned = (sites[name][chain, draw].T for name in Draws._fields[:-1])
    intercept, ar, slopes, sigma_add, sensor = thinned
    columns, variance, *_ = jax.device_get(_filtered(steps, kalman.Dynamics(ar, sigma_add, sensor)))
    mean = columns[0] + intercept * columns[1] + (slopes * columns[2:]).sum(axis=0)
    return Draws(intercept, ar, slopes, sigma_add, sensor, mean + np.sqrt(variance) * normals)


_filtered = quick_jit(kalman.filtered)


def _trace(model: Callable, sigma_obs: float | None, steps: kalman.Steps) -> dict[str, Any]:
    trace = numpyro.handlers.trace(numpyro.handlers.seed(model, 0)).get_trace(steps, sigma_obs)
    return {n: s for n, s in trace.items() if s["type"] == "sample" and not s["is_observed"]}


def _latent_sites(model: Callable, sigma_obs: float | None, steps: kalman.Steps) -> dict:
    return {name: site["value"] for name, site in _trace(model, sigma_obs, steps).items()}


@partial(quick_jit, static_argnums=(0, 1))
def _unconstrained(
    model: Callable, sigma_obs: float | None, steps: kalman.Steps, values: dict
) -> Array:
    sites = _trace(model, sigma_obs, steps)
    free = {n: dist.biject_to(site["fn"].support).inv(values[n]) for n, site in sites.items()}
    return jax.vmap(lambda one: ravel_pytree(one)[0])(free)


@partial(jax.jit, static_argnums=(0, 1))
def _chain(
    model: Callable,
    sigma_obs: float | None,
    steps: kalman.Steps,
    centre: Array,
    root: Array,
    seed: Array,
    start: Array,
    number: Array,
) -> tuple[dict[str, Array], Array]:
    """NUTS in coordinates where the guess is a standard normal, so that its steps are long."""
    unravel = ravel_pytree(_latent_sites(model, sigma_obs, steps))[1]
    call: tuple[Any, tuple, dict] = model, (steps, sigma_obs), {}

    key = jax.random.split(jax.random.key(seed), CHAINS)[number]
    path, diverged = nuts(
        lambda z: potential_energy(*call, unravel(centre + root @ z)), start, key, DRAWS
    )
    return jax.vmap(lambda z: constrain_fn(*call, unravel(centre + root @ z), True))(path), diverged
