"""Kernels on data of any length, compiled for one length only."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np

from jaxphyto.fitting.devices import full_precision


def in_chunks(kernel: Callable[[Any], Any], arrays: Any, size: int) -> np.ndarray:
    """`kernel` along the last axis of a tree of arrays. Chunks of one size compile once."""
    rows = jax.tree.leaves(arrays)[0].shape[-1]

    def chunk(start: int, array: np.ndarray) -> np.ndarray:
        part = array[..., start : start + size]
        spare = [(0, 0)] * (array.ndim - 1) + [(0, size - part.shape[-1])]
        return np.pad(part, spare, "edge") if spare[-1][1] else part

    parts = [kernel(jax.tree.map(partial(chunk, start), arrays)) for start in range(0, rows, size)]
    return np.concatenate(parts, axis=-1)[..., :rows]


def elementwise(function: Callable[..., Any], *arguments: Any) -> np.ndarray:
    """A JAX function of arrays that broadcast, compiled once whatever their shape."""
    arrays = np.broadcast_arrays(*(np.asarray(each, float) for each in arguments))
    with full_precision():
        kernel = partial(_applied, function)
        return in_chunks(kernel, [each.ravel() for each in arrays], 2**15).reshape(arrays[0].shape)


@partial(jax.jit, static_argnums=0)
def _applied(function: Callable[..., Any], arguments: list) -> Any:
    return function(*arguments)
