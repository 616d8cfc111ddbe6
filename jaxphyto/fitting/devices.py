"""Where compiled work runs, and in which precision."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, PartitionSpec


def full_precision() -> AbstractContextManager:
    """Float64 in this thread, but not on a TPU, which has no fast one, nor if told otherwise."""
    usual = "float32" if jax.default_backend() == "tpu" else "float64"
    return jax.enable_x64(os.environ.get("JAXPHYTO_PRECISION", usual) != "float32")


def sharded(function: Callable[..., Any], split: Any, *shared: Any) -> Any:
    """`function(split, *shared)` under `jit`, with each device taking a share of the first axis.

    That axis must be one of independent jobs, in `split` and in the result. Jobs are repeated to
    fill the last device.
    """
    if (devices := jax.local_device_count()) == 1:
        return function(split, *shared)
    jobs = len(jax.tree.leaves(split)[0])
    filled = np.arange(jobs + -jobs % devices) % jobs
    own, whole = PartitionSpec("jobs"), PartitionSpec()
    on_each = jax.shard_map(
        function,
        mesh=Mesh(np.array(jax.local_devices()), "jobs"),
        in_specs=(own, *[whole] * len(shared)),
        out_specs=own,
        check_vma=False,
    )
    results = on_each(jax.tree.map(lambda each: jnp.asarray(each)[filled], split), *shared)
    return jax.tree.map(lambda each: each[:jobs], results)


def on_device(number: int) -> AbstractContextManager:
    """For jobs whose shapes differ, which take the devices in turn."""
    return jax.default_device(jax.local_devices()[number % jax.local_device_count()])
