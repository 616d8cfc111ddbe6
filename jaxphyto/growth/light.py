"""From light at the surface to the light that mixed cells see."""

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike

VISIBLE_FRACTION = 0.43  # of total shortwave radiation


def mixed_layer_light(surface: ArrayLike, depth: ArrayLike, attenuation: ArrayLike = 0.04) -> Array:
    """The mean of exponentially fading light over a layer, in the units of `surface`.

    `depth` is in metres and `attenuation` per metre.
    """
    thickness = jnp.multiply(attenuation, depth)
    thin = thickness < 1e-3
    # The series avoids 0 / 0; replacing first keeps that NaN out of the gradient too.
    safe = jnp.where(thin, 1.0, thickness)
    series = 1 - thickness / 2 + thickness**2 / 6 - thickness**3 / 24
    return jnp.multiply(surface, jnp.where(thin, series, -jnp.expm1(-safe) / safe))
