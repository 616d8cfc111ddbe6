"""The compiled kernels. Each takes a batch of fitting problems of one padded length.

Searches move in `x`: the logarithm of a constant over its reference value, or for a signed
constant the plain ratio. So `x` is of order one whatever the units.
"""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxphyto.fitting.compiling import quick_jit
from jaxphyto.fitting.least_squares import Solution, least_squares, linearize
from jaxphyto.recovery.law import Law


class Problem(NamedTuple):
    """One group's data. Padding has a weight of zero."""

    drivers: Float[np.ndarray, "*groups drivers rows"]
    target: Float[np.ndarray, "*groups rows"]
    weight: Float[np.ndarray, "*groups rows"]
    reference: Float[np.ndarray, "*groups constants"]


def signed(law: Law) -> np.ndarray:
    return np.array([constant.signed for constant in law.declared.values()])


def values_at(law: Law, x: Any, reference: Any, xp: Any = np) -> Any:
    """The constants that `x` stands for, computed by the array module `xp`."""
    if not (linear := signed(law)).any():
        return reference * xp.exp(x)
    return reference * xp.where(linear, x, xp.exp(xp.where(linear, 0, x)))


def evaluate(law: Law, constants: Array, drivers: Any) -> Array:
    """The law for constants and drivers that are stacked in their declared order."""
    return law.function(
        dict(zip(law.constants, constants, strict=True)),
        dict(zip(law.drivers, drivers, strict=True)),
    )


def _residuals(law: Law, problem: Problem, x: Array) -> Array:
    constants = values_at(law, x, problem.reference, jnp)
    return (evaluate(law, constants, problem.drivers) - problem.target) * problem.weight


@partial(quick_jit, static_argnums=0)
def solve(law: Law, problems: Problem, starts: Array, free: Array, tolerance: Array) -> Solution:
    """Minimise each problem from its start."""

    def one(problem: Problem, start: Array, free: Array, tolerance: Array) -> Solution:
        return least_squares(partial(_residuals, law, problem), start, free, tolerance)

    return jax.vmap(one)(problems, starts, free, tolerance)


@partial(quick_jit, static_argnums=0)
def slopes(law: Law, problems: Problem, x: Array, free: Array) -> Array:
    """Each problem's Jacobian and residuals at `x`, of shape (constants + 1, rows)."""
    return jax.vmap(lambda p, x, free: linearize(partial(_residuals, law, p), x, free))(
        problems, x, free
    )


@partial(quick_jit, static_argnums=0)
def derive(law: Law, reference: Array, x: Array) -> tuple[Array, Array]:
    """The logarithms of the law's derived quantities, and their gradients by `x`."""

    def logarithms(x: Array, reference: Array) -> Array:
        constants = dict(zip(law.constants, values_at(law, x, reference, jnp), strict=True))
        return jnp.log(jnp.stack([each.function(constants) for each in law.derived.values()]))

    return jax.vmap(logarithms)(x, reference), jax.vmap(jax.jacfwd(logarithms))(x, reference)
