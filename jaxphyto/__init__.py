"""Differentiable models of phytoplankton growth, fitted to your own data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

# Names load on first use, so that `jaxphyto --help` does not wait for JAX.
_HOMES = {
    "CascadeForest": "cascade.model",
    "Constant": "recovery.law",
    "Forecaster": "forecast.forecaster",
    "HabitatModel": "habitats.model",
    "InputError": "core.errors",
    "Law": "recovery.law",
    "Light": "core.variables",
    "NeuralEnsemble": "response.ensemble",
    "compare": "labelled.compare",
    "explain": "response.explain",
    "inspect": "labelled.overview",
    "load": "io.models",
    "predict": "labelled.predict",
    "predict_to": "io.streaming",
    "read": "io.reader",
    "recover": "recovery.recover",
    "save": "io.models",
}
_MODULES = ("forecast", "growth", "synthetic")
__all__ = [*_HOMES, *_MODULES]

if TYPE_CHECKING:
    from jaxphyto import forecast as forecast
    from jaxphyto import growth as growth
    from jaxphyto import synthetic as synthetic
    from jaxphyto.cascade.model import CascadeForest as CascadeForest
    from jaxphyto.core.errors import InputError as InputError
    from jaxphyto.core.variables import Light as Light
    from jaxphyto.forecast.forecaster import Forecaster as Forecaster
    from jaxphyto.habitats.model import HabitatModel as HabitatModel
    from jaxphyto.io.models import load as load
    from jaxphyto.io.models import save as save
    from jaxphyto.io.reader import read as read
    from jaxphyto.io.streaming import predict_to as predict_to
    from jaxphyto.labelled.compare import compare as compare
    from jaxphyto.labelled.overview import inspect as inspect
    from jaxphyto.labelled.predict import predict as predict
    from jaxphyto.recovery.law import Constant as Constant
    from jaxphyto.recovery.law import Law as Law
    from jaxphyto.recovery.recover import recover as recover
    from jaxphyto.response.ensemble import NeuralEnsemble as NeuralEnsemble
    from jaxphyto.response.explain import explain as explain


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"jaxphyto.{name}")
    if name in _HOMES:
        return getattr(import_module(f"jaxphyto.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'jaxphyto' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
