"""Growth laws as pure JAX functions. They follow their inputs' dtype and take any units."""

from jaxphyto.growth.bling import Bling
from jaxphyto.growth.bling_time import mean_bling, simulate_bling
from jaxphyto.growth.daily import mean_light_limitation
from jaxphyto.growth.hours import Conditions
from jaxphyto.growth.law import GrowthLaw
from jaxphyto.growth.light import VISIBLE_FRACTION, mixed_layer_light
from jaxphyto.growth.limitation import (
    COLIMITATIONS,
    Colimitation,
    colimit,
    light_limitation,
    nutrient_limitation,
)
from jaxphyto.growth.sunlight import day_length, diurnal_light, hourly_light

__all__ = [
    "COLIMITATIONS",
    "VISIBLE_FRACTION",
    "Bling",
    "Colimitation",
    "Conditions",
    "GrowthLaw",
    "colimit",
    "day_length",
    "diurnal_light",
    "hourly_light",
    "light_limitation",
    "mean_bling",
    "mean_light_limitation",
    "mixed_layer_light",
    "nutrient_limitation",
    "simulate_bling",
]
