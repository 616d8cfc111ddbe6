"""Limitation terms: the fraction of the fastest growth that a resource allows."""

from collections.abc import Sequence
from functools import reduce
from typing import Literal, get_args

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike

from jaxphyto.core.errors import require_choice

Colimitation = Literal["liebig", "multiplicative"]
COLIMITATIONS: tuple[Colimitation, ...] = get_args(Colimitation)


def nutrient_limitation(concentration: ArrayLike, half_saturation: ArrayLike) -> Array:
    """Monod's N / (K + N), for N >= 0 and K > 0 (Holder and Gnanadesikan 2021, Eq. 2)."""
    return jnp.divide(concentration, jnp.add(half_saturation, concentration))


def light_limitation(irradiance: ArrayLike, light_scale: ArrayLike) -> Array:
    """1 - exp(-I / K), for I >= 0 and K > 0 (Eq. 3). It is half-saturated at K ln 2."""
    return -jnp.expm1(-jnp.divide(irradiance, light_scale))


def colimit(limitations: Sequence[Array], colimitation: Colimitation = "liebig") -> Array:
    """Combine nutrient limitations: the scarcest alone (Liebig), or their product."""
    require_choice("colimitation", colimitation, COLIMITATIONS)
    if colimitation == "liebig":
        return reduce(jnp.minimum, limitations)
    return reduce(jnp.multiply, limitations)
