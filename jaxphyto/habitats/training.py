"""Train several starts of the autoencoder at once."""

from functools import partial
from operator import itemgetter
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array

from jaxphyto.core.progress import progress
from jaxphyto.core.workers import CORES, mapped
from jaxphyto.fitting.devices import sharded
from jaxphyto.fitting.splits import random_split
from jaxphyto.habitats.autoencoder import Weights, applied, first_weights

BATCH, EPOCHS, VALIDATION = 38, 15, 0.13
_LOWEST_RATE, _HIGHEST_RATE = 5e-8, 5e-3
_TOOTH = 3  # epochs
_MOST_VALIDATED = 4096


class Trained(NamedTuple):
    """`weights` has a first axis of starts, and the losses are by epoch and start."""

    weights: dict[str, np.ndarray]
    training: np.ndarray
    validation: np.ndarray
    rates: np.ndarray


def loss(restored: Array, cells: Array, importance: Array) -> Array:
    """The sum of each feature's RMSE over the batch, so that no feature is neglected."""
    return importance @ jnp.sqrt(jnp.mean((restored - cells) ** 2, axis=0) + 1e-12)


def sawtooth(epochs: np.ndarray) -> np.ndarray:
    """The learning rate: it starts at the paper's, and each tooth is lower than the last."""
    tooth, within = np.divmod(epochs, _TOOTH)
    rise_and_fall = np.minimum(within / 0.2, (_TOOTH - within) / (_TOOTH - 0.2))
    return _LOWEST_RATE + _HIGHEST_RATE * 0.7**tooth * rise_and_fall


def trained(
    cells: np.ndarray,
    importance: np.ndarray,
    starts: int,
    batches: int | None,
    seed: int,
    guide: np.ndarray | None = None,
) -> Trained:
    """An epoch is `batches` batches, or by default one pass. `guide` goes to `first_weights`."""
    rng, cells = np.random.default_rng(seed), cells.astype(np.float32)
    held = random_split(len(cells), VALIDATION, rng)
    training, validation = cells[~held], rng.permutation(cells[held])[:_MOST_VALIDATED]
    batches = batches or -(-len(training) // BATCH)
    weights = first_weights(cells.shape[1], starts, rng, guide)
    rates = sawtooth(np.arange(EPOCHS * batches) / batches).reshape(EPOCHS, -1)
    # XLA runs a loop of small steps on one CPU core, so each core gets its share of the starts.
    one_cpu = jax.default_backend() == "cpu" and jax.local_device_count() == 1
    parts = np.gcd(starts, CORES) if one_cpu else 1
    shares = (jax.tree.map(itemgetter(own), weights) for own in np.split(np.arange(starts), parts))
    states, losses = [(each, _first_moments(each)) for each in shares], []
    with progress("Training autoencoders", EPOCHS) as advance:
        for own_rates in rates.astype(np.float32):
            rows = np.resize(rng.permutation(len(training)), (batches, BATCH))
            data = training[rows], own_rates, validation, importance.astype(np.float32)
            results = list(mapped(partial(_finished_epoch, data), states))
            states = [state for state, _ in results]
            losses.append(np.hstack([own for _, own in results]))
            advance(1)
    arrays = jax.tree.map(lambda *own: np.concatenate(own), *(each[0] for each in states))
    training_losses, validation_losses = np.swapaxes(losses, 0, 1)
    return Trained(arrays, training_losses, validation_losses, rates)


def _first_moments(weights: Weights) -> optax.ScaleByAdamState:
    """Made in NumPy, since every array that JAX made here would be compiled for."""
    shapes = jax.eval_shape(jax.vmap(optax.scale_by_adam().init), weights)
    return jax.tree.map(lambda each: np.zeros(each.shape, each.dtype), shapes)


def _finished_epoch(data: tuple, state: tuple) -> tuple[tuple, list]:
    state, *losses = _epochs(state, data)
    return state, jax.device_get(losses)


@jax.jit
def _epochs(states: tuple, data: tuple) -> tuple[tuple, Array, Array]:
    return sharded(jax.vmap(_epoch, (0, None, None, None, None)), states, *data)


def _epoch(
    state: tuple,
    batches: Array,
    rates: Array,
    validation: Array,
    importance: Array,
) -> tuple[tuple, Array, Array]:
    def error(weights: Weights, cells: Array) -> Array:
        return loss(applied(weights, cells)[1], cells, importance)

    def step(state: tuple, row: tuple[Array, Array]) -> tuple[tuple, Array]:
        (weights, moments), (batch, rate) = state, row
        value, slope = jax.value_and_grad(error)(weights, batch)
        change, moments = optax.scale_by_adam().update(slope, moments)
        return (optax.tree.add_scale(weights, -rate, change), moments), value

    state, values = jax.lax.scan(step, state, (batches, rates))
    return state, values.mean(), error(state[0], validation)
