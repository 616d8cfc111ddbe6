"""The tied-weight autoencoder of Plonus et al. (2021)."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Float

WIDTH = 100


class Autoencoder(nnx.Module):
    """Features to 100 units to 2, and back through the same weights."""

    def __init__(self, features: int, rng: np.random.Generator, starts: int) -> None:
        def glorot(*shape: int) -> nnx.Param:
            limit = np.sqrt(6 / sum(shape))
            return nnx.Param(rng.uniform(-limit, limit, (starts, *shape)).astype(np.float32))

        def zeros(size: int) -> nnx.Param:
            return nnx.Param(np.zeros((starts, size), np.float32))

        self.outer, self.inner = glorot(features, WIDTH), glorot(WIDTH, 2)
        self.hidden_bias, self.code_bias = zeros(WIDTH), zeros(2)
        self.return_bias, self.output_bias = zeros(WIDTH), zeros(features)

    def lean_on(self, components: Float[np.ndarray, "features 2"]) -> None:
        """Start near these principal components, so that the starts find the same arrangement."""
        inner = np.linalg.qr(self.inner[...])[0]
        self.outer = nnx.Param((0.3 * self.outer[...] + components @ inner.mT).astype(np.float32))
        self.inner = nnx.Param(inner)

    def encode(self, cells: Float[Array, "cells features"]) -> Float[Array, "cells 2"]:
        hidden = jnp.tanh(cells @ self.outer[...] + self.hidden_bias[...])
        return hidden @ self.inner[...] + self.code_bias[...]

    def __call__(self, cells: Float[Array, "cells features"]) -> Float[Array, "cells features"]:
        hidden = jnp.tanh(self.encode(cells) @ self.inner[...].T + self.return_bias[...])
        return hidden @ self.outer[...].T + self.output_bias[...]


def encoded(
    weights: dict[str, np.ndarray], cells: np.ndarray
) -> Float[np.ndarray, "starts cells 2"]:
    """In blocks of one shape, so that a cell's code does not depend on its company."""
    graph, state = nnx.split(Autoencoder(cells.shape[1], np.random.default_rng(0), 1))
    nnx.replace_by_pure_dict(state, weights)
    blocks = np.resize(cells.astype(np.float32), (-(-len(cells) // 2048), 2048, cells.shape[1]))
    return np.hstack([_encode(graph, state, block) for block in blocks])[:, : len(cells)].astype(
        float
    )


@partial(jax.jit, static_argnums=0)
@partial(jax.vmap, in_axes=(None, 0, None))
def _encode(graph: nnx.GraphDef, weights: nnx.State, cells: Array) -> Array:
    with jax.default_matmul_precision("highest"):
        return nnx.merge(graph, weights).encode(cells)
