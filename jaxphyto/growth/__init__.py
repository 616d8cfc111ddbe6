"""Growth laws as pure JAX functions. They follow their inputs' dtype and take any units."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from jaxphyto.growth.daily import mean_light_limitation
from jaxphyto.growth.hours import Conditions
from jaxphyto.growth.light import VISIBLE_FRACTION, mixed_layer_light
from jaxphyto.growth.limitation import (
    COLIMITATIONS,
    Colimitation,
    colimit,
    light_limitation,
    nutrient_limitation,
)
from jaxphyto.growth.sunlight import day_length, diurnal_light, hourly_light

if TYPE_CHECKING:
    from jaxphyto.growth.bling import Bling
    from jaxphyto.growth.bling_time import mean_bling, simulate_bling
    from jaxphyto.growth.law import GrowthLaw

# These need Equinox, which the commands that only work out light do not.
_LATER = {
    "Bling": "bling",
    "GrowthLaw": "law",
    "mean_bling": "bling_time",
    "simulate_bling": "bling_time",
}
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


def __getattr__(name: str) -> Any:
    if name not in _LATER:
        raise AttributeError(f"module 'jaxphyto.growth' has no attribute {name!r}")
    return getattr(import_module(f"jaxphyto.growth.{_LATER[name]}"), name)
