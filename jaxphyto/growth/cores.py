"""XLA runs a loop of small steps on one CPU core, so each core gets its own cells."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from jaxphyto.core.workers import CORES, mapped

_CELLS_PER_CORE = 1000


def on_every_core(simulate: Callable[[Any], Any], drivers: Any) -> Any:
    """`simulate(drivers)`, for trees of arrays whose second axis holds independent cells."""
    first_day, x64 = jax.tree.leaves(drivers)[0][:1], jax.enable_x64.value
    cells = first_day.shape[1]
    parts = int(np.clip(first_day.size // _CELLS_PER_CORE, 1, min(cells, CORES)))
    width = -(-cells // parts)

    def run(part: int) -> Any:
        first = min(part * width, cells - width)  # the last overlaps, so that all are one shape
        with jax.enable_x64(x64):
            results = simulate(jax.tree.map(lambda each: each[:, first : first + width], drivers))
        return jax.tree.map(lambda each: np.asarray(each)[:, part * width - first :], results)

    results = list(mapped(run, range(parts)))
    return jax.tree.map(lambda *each: jax.device_put(np.hstack(each)), *results)
