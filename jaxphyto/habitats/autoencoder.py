"""The tied-weight autoencoder of Plonus et al. (2021)."""

from functools import partial
from typing import cast

import jax
import jax.numpy as jnp
import numpy as np
from flax import linen
from jaxtyping import Array, Float

from jaxphyto.fitting.chunking import in_chunks

WIDTH = 100
Weights = dict[str, np.ndarray]


class Autoencoder(linen.Module):
    """Features to 100 units to 2, and back through the same weights."""

    @linen.compact
    def __call__(
        self, cells: Float[Array, "cells features"]
    ) -> tuple[Float[Array, "cells 2"], Float[Array, "cells features"]]:
        """The cells' codes, and the cells as restored from those."""
        shapes = _shapes(cells.shape[1]).items()
        own = {name: self.param(name, linen.initializers.zeros, shape) for name, shape in shapes}
        hidden = jnp.tanh(cells @ own["outer"] + own["hidden_bias"])
        codes = hidden @ own["inner"] + own["code_bias"]
        hidden = jnp.tanh(codes @ own["inner"].T + own["return_bias"])
        return codes, hidden @ own["outer"].T + own["output_bias"]


def applied(weights: Weights, cells: Array) -> tuple[Array, Array]:
    codes, restored = Autoencoder().apply({"params": weights}, cells)
    return codes, cast(Array, restored)


def first_weights(
    features: int, starts: int, rng: np.random.Generator, guide: np.ndarray | None = None
) -> Weights:
    """Glorot's, along a first axis of starts. Made in NumPy, which needs no compiling.

    With a `guide` of two principal components they lean on those, so that the starts find the same
    arrangement.
    """
    weights = {}
    for name, shape in _shapes(features).items():
        limit, all_starts = np.sqrt(6 / sum(shape)), (starts, *shape)
        drawn = np.zeros(all_starts) if "bias" in name else rng.uniform(-limit, limit, all_starts)
        weights[name] = drawn.astype(np.float32)
    if guide is not None:
        weights["inner"] = np.linalg.qr(weights["inner"])[0]
        weights["outer"] = (0.3 * weights["outer"] + guide @ weights["inner"].mT).astype(np.float32)
    return weights


def encoded(weights: Weights, cells: np.ndarray) -> Float[np.ndarray, "starts cells 2"]:
    """In blocks of one shape, so that a cell's code does not depend on its company."""
    return in_chunks(partial(_encode, weights), cells.T.astype(np.float32), 2048).mT.astype(float)


def _shapes(features: int) -> dict[str, tuple[int, ...]]:
    biases = {"hidden": WIDTH, "code": 2, "return": WIDTH, "output": features}
    matrices = {"outer": (features, WIDTH), "inner": (WIDTH, 2)}
    return {**matrices, **{f"{name}_bias": (size,) for name, size in biases.items()}}


@jax.jit
@partial(jax.vmap, in_axes=(0, None))
def _encode(weights: Weights, cells: Array) -> Array:
    with jax.default_matmul_precision("highest"):
        return applied(weights, cells.T)[0].T
