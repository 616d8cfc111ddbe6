"""The two compiled kernels of an ensemble: a training step, and the members' outputs."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxphyto.fitting.chunking import in_chunks
from jaxphyto.fitting.compiling import quick_jit
from jaxphyto.fitting.devices import sharded
from jaxphyto.response.network import Network, dot
from jaxphyto.response.recipes import Recipe

_JACOBIAN_ENTRIES = 2**27  # held at once; more members than fit take turns
_CHUNK = 4096  # rows in each call for outputs, so that one compilation serves any data


class Learner(NamedTuple):
    """What one member carries from step to step."""

    weights: Float[Array, " size"]
    damping: Float[Array, ""]
    curvature: Float[Array, "size size"]


class Batch(NamedTuple):
    """Rows to learn from. The last row of `x` is ones."""

    x: Float[Array, "inputs+1 rows"]
    y: Float[Array, " rows"]
    root_weight: Float[Array, " rows"]


class Restraint(NamedTuple):
    """What holds a step back.

    Attributes:
        retention: The share of earlier batches' curvature that is kept, which stops a small
            batch from undoing what they taught.
        decay: The penalty on squared weights, which keeps curves smooth where data are sparse.
    """

    retention: Float[Array, ""]
    decay: Float[Array, ""]


def step(
    network: Network, recipe: Recipe, learner: Learner, batch: Batch, restraint: Restraint
) -> Learner:
    """Try one Levenberg-Marquardt step, and keep it if it lowers the cost on the batch."""
    retention, decay = restraint
    weights, damping, curvature = learner
    jacobian = network.jacobian(weights, batch.x, batch.root_weight)
    curvature = dot(jacobian, jacobian.T) + retention * curvature
    damped = curvature + (damping + decay) * np.eye(network.size, dtype=weights.dtype)
    factor = jax.lax.linalg.cholesky(damped, symmetrize_input=False)

    def refine(move: Array, _: None) -> tuple[Array, tuple[Array, Array]]:
        """From no move this gives the plain step; from that, one that also follows the bend."""
        errors = (network.output(weights + move, batch.x) - batch.y) * batch.root_weight
        pull = dot(jacobian, dot(move, jacobian) - errors) - decay * weights
        cost = dot(errors, errors) + decay * dot(weights + move, weights + move)
        return jax.scipy.linalg.cho_solve((factor, True), pull), (move, cost)

    _, (moves, costs) = jax.lax.scan(refine, jnp.zeros_like(weights), length=2 + recipe.bends)
    better = costs[-1] < costs[0]  # a failed factorisation gives NaN, and so a bad step
    damping *= jnp.where(better, recipe.relax, recipe.tighten)
    return Learner(
        jax.lax.select(better, weights + moves[-1], weights),
        jax.lax.max(damping, recipe.least_damping * costs[0] + 1e-20),
        curvature,
    )


@partial(quick_jit, static_argnums=(0, 1))
def step_members(
    network: Network, recipe: Recipe, learners: Learner, batches: Batch, restraint: Restraint
) -> Learner:
    """`step` for every member, each on its own batch."""
    together = max(1, _JACOBIAN_ENTRIES // (batches.y.shape[1] * network.size))
    if jax.default_backend() == "cpu" and jax.local_device_count() > 1:
        together = 1  # batches of LAPACK that run at once can deadlock the threads that they share

    def on_one_device(members: tuple[Learner, Batch], restraint: Restraint) -> Learner:
        def one(member: tuple[Learner, Batch]) -> Learner:
            return step(network, recipe, *member, restraint)

        if together >= len(members[1].y):
            return jax.vmap(one)(members)
        return jax.lax.map(one, members, batch_size=together)

    return sharded(on_one_device, (learners, batches), restraint)


@partial(jax.jit, static_argnums=0)
def _chunk_outputs(network: Network, weights: Array, x: Array) -> Array:
    return sharded(jax.vmap(network.output, (0, None)), weights, x)


def member_outputs(network: Network, weights: np.ndarray | Array, x: np.ndarray) -> np.ndarray:
    """Every member's output for inputs `x` of shape (inputs, rows)."""
    with_ones = np.pad(x, [(0, 1), (0, 0)], constant_values=1)
    with jax.enable_x64(x.dtype == np.float64):
        return in_chunks(partial(_chunk_outputs, network, weights), with_ones, _CHUNK)
