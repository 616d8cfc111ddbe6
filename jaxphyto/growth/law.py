"""Biomass or growth rate as a scale times its limitations."""

from collections.abc import Mapping

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike

from jaxphyto.growth.daily import mean_light_limitation
from jaxphyto.growth.limitation import Colimitation, colimit, light_limitation, nutrient_limitation


class GrowthLaw(eqx.Module):
    """scale * colimit(nutrient limitations) * light limitation - loss.

    This is Eq. 1 of Holder and Gnanadesikan (2021), for any number of nutrients.

    Attributes:
        scale: Biomass or growth rate when nothing limits.
        half_saturations: Each nutrient's half-saturation constant by name, in its own units.
        light_scale: K in 1 - exp(-I / K), in the units of light. None if light does not limit.
        loss: A subtracted loss, in the units of `scale`.
        colimitation: "liebig" or "multiplicative".
        cloud_spread: The coefficient of variation of daily light, for means over several days.
    """

    scale: ArrayLike
    half_saturations: Mapping[str, ArrayLike] = eqx.field(default_factory=dict)
    light_scale: ArrayLike | None = None
    loss: ArrayLike = 0.0
    colimitation: Colimitation = eqx.field(default="liebig", static=True)
    cloud_spread: ArrayLike = 0.0

    def __call__(
        self,
        nutrients: Mapping[str, ArrayLike] | None = None,
        light: ArrayLike | None = None,
        day_length: ArrayLike | None = None,
    ) -> Array:
        """With a `day_length` in hours, `light` is a daily mean, and so is the result."""
        if (light is None) != (self.light_scale is None):
            raise TypeError("Give light to a law with a light_scale, and to no other.")
        growth = jnp.asarray(self.scale)
        if self.half_saturations:
            limitations = self.nutrient_limitations(nutrients or {})
            growth *= colimit(list(limitations.values()), self.colimitation)
        if light is not None and self.light_scale is not None:
            if day_length is None:
                growth *= light_limitation(light, self.light_scale)
            else:
                growth *= mean_light_limitation(
                    light, self.light_scale, day_length, self.cloud_spread
                )
        return growth - self.loss

    def nutrient_limitations(self, nutrients: Mapping[str, ArrayLike]) -> dict[str, Array]:
        """Each nutrient's own limitation term. The smallest is the limiting one."""
        return {
            name: nutrient_limitation(nutrients[name], half_saturation)
            for name, half_saturation in self.half_saturations.items()
        }

    def break_even_nutrient(self, name: str) -> Array:
        """R*: the level of one nutrient at which growth equals loss, when nothing else limits."""
        return (
            jnp.divide(self.loss, jnp.subtract(self.scale, self.loss)) * self.half_saturations[name]
        )

    def break_even_light(self) -> Array:
        """The light at which growth equals loss, when no nutrient limits."""
        if self.light_scale is None:
            raise TypeError("This law has no light_scale.")
        return -jnp.log1p(-jnp.divide(self.loss, self.scale)) * self.light_scale
