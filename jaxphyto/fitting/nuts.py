"""NumPyro's No-U-Turn sampler as a pure function, to be vmapped over chains and problems."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jaxtyping import Array, Bool, Float
from numpyro.diagnostics import effective_sample_size, split_gelman_rubin
from numpyro.infer.hmc import hmc
from scipy.special import ndtri
from scipy.stats import rankdata


def nuts(
    potential: Callable[[Array], Array], start: Float[Array, " size"], key: Array, draws: int
) -> tuple[Float[Array, "draws size"], Bool[Array, " draws"]]:
    """One chain after a warm-up of half its length, and which of its steps diverged."""
    begin, advance = hmc(potential, algo="NUTS")
    state = begin(
        start,
        draws // 2,
        step_size=0.5,
        dense_mass=True,
        max_tree_depth=8,
        target_accept_prob=0.85,
        rng_key=key,
    )

    def one(state: tuple, _: None) -> tuple:
        moved = advance(state)
        return moved, (moved.z, moved.diverging)

    path: Any = jax.lax.scan(one, state, length=draws // 2 + draws)[1]
    return path[0][-draws:], path[1][-draws:]


def convergence(samples: Float[np.ndarray, "chains draws *rest"]) -> tuple[np.ndarray, np.ndarray]:
    """Split R-hat and the effective sample size, on ranks so that heavy tails hide nothing."""
    pooled = samples.reshape(-1, *samples.shape[2:])
    normal = ndtri((rankdata(pooled, axis=0) - 0.5) / len(pooled)).reshape(samples.shape)
    with np.errstate(invalid="ignore", divide="ignore"):  # a held constant has neither
        return split_gelman_rubin(normal), effective_sample_size(normal)
