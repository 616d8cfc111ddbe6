"""Exact silhouettes of many labellings, from one pass over the distances."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from jaxphyto.fitting.compiling import quick_jit

_CHUNK, _ROWS = 32, 512


def silhouettes(
    points: Float[np.ndarray, "points axes"], labellings: Int[np.ndarray, "labellings points"]
) -> Float[np.ndarray, " labellings"]:
    """The mean over points, with every label a cluster. NaN for a labelling with only one.

    Points that share their label in every labelling are summed in chunks first, so that the cost
    of the distances is paid once.
    """
    own = np.array([np.unique(each, return_inverse=True)[1] for each in labellings])
    kinds = np.zeros(len(points), int)
    for labels in own:
        kinds = np.unique(kinds * (labels.max() + 1) + labels, return_inverse=True)[1]
    order, sizes = kinds.argsort(kind="stable"), np.bincount(kinds)
    chunks = -(-sizes // _CHUNK)
    shifts = _CHUNK * (chunks.cumsum() - chunks) - (sizes.cumsum() - sizes)
    slots = np.full(_CHUNK * chunks.sum(), -1)
    slots[np.arange(len(points)) + shifts[kinds[order]]] = order
    slots = slots.reshape(-1, _CHUNK).T

    counts = own.max(axis=1) + 1
    firsts = counts.cumsum() - counts
    clusters = own + firsts[:, None]  # numbered through all the labellings
    members = np.zeros((slots.shape[1], counts.sum()), np.float32)
    members[np.arange(len(members)), clusters[:, slots[0]]] = 1
    sizes = np.bincount(clusters.ravel())

    scaled = ((points - points.mean(axis=0)) / (points.std() or 1)).astype(np.float32)
    fixed = jax.device_put((scaled.T[:, slots], (slots >= 0).astype(np.float32), members))
    total = np.zeros(len(own))
    for start in range(0, len(points), _ROWS):
        mine = clusters[:, start : start + _ROWS].T
        block = np.resize(scaled[start : start + _ROWS], (_ROWS, points.shape[1]))
        sums = np.asarray(_summed_distances(block, *fixed))[: len(mine)]
        within = np.take_along_axis(sums, mine, 1) / np.maximum(sizes[mine] - 1, 1)
        means = sums / sizes
        np.put_along_axis(means, mine, np.finfo(np.float32).max, 1)
        nearest = np.minimum.reduceat(means, firsts, axis=1)
        widths = (nearest - within) / np.maximum(np.maximum(nearest, within), 1e-30)
        total += np.where(sizes[mine] > 1, widths, 0).sum(axis=0)
    return np.where(counts > 1, total / len(points), np.nan)


@quick_jit
def _summed_distances(block: Array, chunked: Array, used: Array, members: Array) -> Array:
    def distances(slot: int) -> Array:
        squares = sum(
            (own[:, None] - others[slot]) ** 2 for own, others in zip(block.T, chunked, strict=True)
        )
        return jnp.sqrt(squares) * used[slot]

    return jnp.matmul(sum(map(distances, range(_CHUNK))), members, precision="highest")
