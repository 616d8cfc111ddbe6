"""Compilation of the small kernels that take longer to compile than to run."""

from functools import partial

import jax

# In JAX 0.10, XLA's older CPU code generator compiles these in about half the time.
_OPTIONS = {"xla_cpu_use_fusion_emitters": False} if jax.__version_info__ < (0, 11) else {}
quick_jit = partial(jax.jit, compiler_options=_OPTIONS)
