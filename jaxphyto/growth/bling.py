"""The phytoplankton of BLING (Galbraith et al. 2010): its constants and instantaneous rates."""

from typing import Any, Literal, NamedTuple, get_args

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike

from jaxphyto.growth.hours import Conditions
from jaxphyto.growth.limitation import light_limitation, nutrient_limitation

# "source" smooths the biomass that each moment's growth supports, as BLING's code does.
# "paper" smooths the growth rate first, as Eq. 8 of Holder and Gnanadesikan (2021) does.
Smoothing = Literal["source", "paper"]
SMOOTHINGS: tuple[Smoothing, ...] = get_args(Smoothing)

CARBON_PER_PHOSPHORUS = 106 * 12.011e6  # ug C per mol P
_SECONDS_PER_DAY = 86400


def _constant(value: float, units: str) -> Any:
    return eqx.field(default=value, metadata={"units": units})


class Physiology(NamedTuple):
    """How cells stand at one moment.

    Attributes:
        growth_rate, grazing_rate: Per day.
        light_scale: The I_k of 1 - exp(-I / I_k), in W/m2.
        chlorophyll_to_carbon: In g Chl per g C, after Geider et al. (1997).
    """

    growth_rate: Array
    grazing_rate: Array
    nutrient_limitation: Array
    iron_limitation: Array
    light_limitation: Array
    light_scale: Array
    chlorophyll_to_carbon: Array


class Plankton(NamedTuple):
    """Biomass in mol P/kg, all of it and that of small and of large cells; chlorophyll in ug/kg."""

    biomass: Array
    small: Array
    large: Array
    chlorophyll: Array


class Bling(eqx.Module):
    """BLING's constants, at their published values. Rates are per day, and those at 0 degC."""

    phosphate_half_saturation: ArrayLike = _constant(1e-7, "mol kg-1")
    iron_half_saturation: ArrayLike = _constant(1.6e-10, "mol kg-1")
    biomass_scale: ArrayLike = _constant(1.7436e-8, "mol P kg-1")
    max_growth_rate: ArrayLike = _constant(1e-5 * _SECONDS_PER_DAY, "day-1")
    grazing_rate: ArrayLike = _constant(0.19, "day-1")
    temperature_sensitivity: ArrayLike = _constant(0.063, "degC-1")
    starved_slope: ArrayLike = _constant(
        0.4e-5 * 4.5998 * _SECONDS_PER_DAY, "gC gChl-1 m2 W-1 day-1"
    )
    replete_slope: ArrayLike = _constant(
        1.6e-5 * 4.5998 * _SECONDS_PER_DAY, "gC gChl-1 m2 W-1 day-1"
    )
    starved_chlorophyll_to_carbon: ArrayLike = _constant(0.01, "gChl gC-1")
    replete_chlorophyll_to_carbon: ArrayLike = _constant(0.04, "gChl gC-1")
    light_memory_rate: ArrayLike = _constant(1.0, "day-1")
    biomass_adjustment_rate: ArrayLike = _constant(0.5, "day-1")

    def physiology(self, conditions: Conditions, remembered_light: ArrayLike) -> Physiology:
        """Rates in `conditions`, for cells that are adapted to `remembered_light`."""
        warmth = jnp.exp(self.temperature_sensitivity * conditions.temperature)
        iron = nutrient_limitation(conditions.iron, self.iron_half_saturation)
        phosphate = nutrient_limitation(conditions.phosphate, self.phosphate_half_saturation)
        nutrients = jnp.minimum(phosphate, iron)
        saturated_rate = self.max_growth_rate * warmth * nutrients

        # Iron-starved cells harvest light less well, and can hold less chlorophyll.
        slope = (1 - iron) * self.starved_slope + iron * self.replete_slope
        ceiling = (1 - iron) * self.starved_chlorophyll_to_carbon
        ceiling += iron * self.replete_chlorophyll_to_carbon
        # The last term keeps 0 / 0 away from starved cells in the dark.
        light_scale = saturated_rate / (slope * ceiling) + remembered_light / 2 + 1e-12
        light = light_limitation(conditions.light, light_scale)
        return Physiology(
            growth_rate=saturated_rate * light,
            grazing_rate=warmth * self.grazing_rate,
            nutrient_limitation=nutrients,
            iron_limitation=iron,
            light_limitation=light,
            light_scale=light_scale,
            chlorophyll_to_carbon=saturated_rate / (slope * light_scale),
        )

    def plankton(self, small: Array, large: Array, chlorophyll_to_carbon: Array) -> Plankton:
        """From small and large cells in multiples of the biomass scale.

        In balance these are x and x ** 3, where x is the growth rate over the grazing rate.
        """
        small, large = small * self.biomass_scale, large * self.biomass_scale
        chlorophyll = CARBON_PER_PHOSPHORUS * chlorophyll_to_carbon * (small + large)
        return Plankton(small + large, small, large, chlorophyll)

    def steady(self, conditions: Conditions) -> Plankton:
        """The balance that is reached under unchanging conditions."""
        cells = self.physiology(conditions, conditions.light)
        x = cells.growth_rate / cells.grazing_rate
        return self.plankton(x, x**3, cells.chlorophyll_to_carbon)
