"""Growth laws as pure JAX functions. They follow their inputs' dtype and take any units."""

from jaxphyto.growth.law import GrowthLaw
from jaxphyto.growth.light import VISIBLE_FRACTION, mixed_layer_light
from jaxphyto.growth.limitation import (
    COLIMITATIONS,
    Colimitation,
    colimit,
    light_limitation,
    nutrient_limitation,
)

__all__ = [
    "COLIMITATIONS",
    "VISIBLE_FRACTION",
    "Colimitation",
    "GrowthLaw",
    "colimit",
    "light_limitation",
    "mixed_layer_light",
    "nutrient_limitation",
]
