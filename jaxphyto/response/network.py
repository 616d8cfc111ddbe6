"""One small dense network, as pure functions of a flat weight vector.

Arrays hold one row of data in each column, which keeps the long axis contiguous.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "tanh": jax.lax.tanh,
    "logistic": jax.lax.logistic,
    "inverse": jnp.reciprocal,
    "relu": jax.nn.relu,
    "linear": lambda x: x,
    "softmax": lambda x: jax.nn.softmax(x, axis=0),
    "radial_basis": lambda x: jnp.exp(-x * x),
}


def dot(a: Array, b: Array) -> Array:
    """A matrix product in full precision: a GPU's default is too coarse for normal equations."""
    return jax.lax.dot(a, b, precision="highest")


class Network(NamedTuple):
    """The shape of a network: its inputs, hidden layers and one linear output."""

    inputs: int
    hidden: tuple[int, ...]
    activation: str

    @property
    def shapes(self) -> list[tuple[int, int]]:
        """The parts of the weight vector: each layer's matrix, then the later layers' biases.

        The first layer's biases are its last column, to meet a row of ones in the inputs.
        """
        sizes = (self.inputs + 1, *self.hidden, 1)
        matrices = [(after, before) for before, after in pairwise(sizes)]
        return matrices + [(units, 1) for units in sizes[2:]]

    @property
    def size(self) -> int:
        return sum(rows * columns for rows, columns in self.shapes)

    def output(
        self, weights: Float[Array, " size"], x: Float[Array, "inputs+1 rows"]
    ) -> Float[Array, " rows"]:
        return self._forward(weights, x, None)[0]

    def jacobian(
        self,
        weights: Float[Array, " size"],
        x: Float[Array, "inputs+1 rows"],
        factor: Float[Array, " rows"],
    ) -> Float[Array, "size rows"]:
        """The derivative of `factor * output` by each weight, in each row.

        Rows are independent, so one backward pass to the layers' sums serves them all.
        """
        rows = x.shape[1]
        nudges = [np.zeros((units, rows), x.dtype) for units in (*self.hidden, 1)]
        _, pull_back, layer_inputs = jax.vjp(
            lambda nudges: self._forward(weights, x, nudges), nudges, has_aux=True
        )
        (slopes,) = pull_back(factor)
        blocks = [
            (slope[:, None] * layer_input[None]).reshape(-1, rows)
            for slope, layer_input in zip(slopes, layer_inputs, strict=True)
        ]
        return jax.lax.concatenate([*blocks, *slopes[1:]], 0)

    def _forward(
        self, weights: Array, x: Array, nudges: list[Array] | None
    ) -> tuple[Array, list[Array]]:
        parts = jax.lax.split(weights, [rows * columns for rows, columns in self.shapes])
        parts = [part.reshape(shape) for part, shape in zip(parts, self.shapes, strict=True)]
        layer_inputs = []
        for layer, matrix in enumerate(parts[: len(self.hidden) + 1]):
            layer_inputs.append(ACTIVATIONS[self.activation](x) if layer else x)
            x = dot(matrix, layer_inputs[-1])
            if layer:
                x += parts[len(self.hidden) + layer]
            if nudges is not None:
                x += nudges[layer]
        return x.reshape(-1), layer_inputs


def small_start(network: Network, rng: np.random.Generator) -> np.ndarray:
    """Weights that start the network smooth, so that it bends sharply only where data ask."""
    layers = len(network.hidden) + 1
    matrices = [rng.normal(0, 1.2 / np.sqrt(shape[1]), shape) for shape in network.shapes[:layers]]
    biases = np.zeros(sum(network.hidden[1:]) + 1)
    if network.activation == "inverse":  # its poles must start outside the data
        matrices[0][:, -1] = 1 + 5 * np.abs(matrices[0][:, :-1]).sum(axis=1)
        biases[:-1] = 5
    return np.concatenate([*(matrix.ravel() for matrix in matrices), biases])


def nguyen_widrow_start(network: Network, rng: np.random.Generator) -> np.ndarray:
    """MATLAB's start, which spreads the units' active ranges over inputs from -1 to 1."""
    matrices, biases = [], []
    for inputs, units in pairwise((network.inputs, *network.hidden)):
        length = 1.4 * units ** (1 / inputs)
        directions = rng.uniform(-1, 1, (units, inputs))
        matrices.append(length * directions / np.linalg.norm(directions, axis=1, keepdims=True))
        biases.append(length * np.linspace(-1, 1, units) * np.sign(directions[:, 0]) * (units > 1))
    first = np.column_stack([matrices[0], biases[0]])
    last, last_bias = rng.uniform(-1, 1, network.hidden[-1]), rng.uniform(-1, 1, 1)
    parts = [first, *matrices[1:], last, *biases[1:], last_bias]
    return np.concatenate([part.ravel() for part in parts])
