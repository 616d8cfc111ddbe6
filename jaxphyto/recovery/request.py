"""Check what `recover` was asked to fit, and turn it into variables and candidate laws."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import jax
import numpy as np

from jaxphyto.core.errors import InputError, require_choice
from jaxphyto.core.variables import Light, Variable
from jaxphyto.growth import COLIMITATIONS
from jaxphyto.growth.bling import SMOOTHINGS
from jaxphyto.recovery.forms import BLING_EXTRAS, FORMS, BlingForm, Form, Limitation
from jaxphyto.recovery.law import Law

_HINTS = {
    "loss": " It is a constant only when a loss is fitted.",
    "cloud_spread": " It is a constant only of a diurnal fit to means of several days.",
}


@dataclass(frozen=True)
class Request:
    """The arguments of `recover` that decide the law."""

    target: str
    nutrients: list[str]
    light: str | Light | None
    temperature: str | None
    law: str | Law
    loss: bool
    colimitation: str
    smoothing: str
    target_kind: str
    fix: Mapping[str, float]
    free: list[str]

    def __post_init__(self) -> None:
        require_choice("colimitation", self.colimitation, ("auto", *COLIMITATIONS))
        require_choice("smoothing", self.smoothing, ("auto", *SMOOTHINGS))
        require_choice("target_kind", self.target_kind, ("auto", "biomass", "chlorophyll"))
        if self.law != "bling" and (
            self.temperature or self.free or {self.smoothing, self.target_kind} != {"auto"}
        ):
            raise InputError("A temperature, and BLING's other settings, need --law bling.")
        if isinstance(self.law, Law):
            if self.nutrients or self.light or self.loss:
                raise InputError("Give your own law, or nutrients, light and loss, but not both.")
            _check_own_law(self.law, self.target)
            return
        require_choice("law", self.law, FORMS)
        if not self.nutrients and not self.light:
            raise InputError("Name at least one nutrient, or light, for the target to respond to.")
        if self.law == "bling":
            if len(self.nutrients) != 2 or not self.light or not self.temperature:
                raise InputError(
                    "BLING needs two nutrients (phosphate and iron), light and temperature."
                )
            if self.loss or self.colimitation == "multiplicative":
                raise InputError("BLING has its own grazing, and Liebig's colimitation only.")
            for name in self.free:
                require_choice("A freed constant", name, BLING_EXTRAS)

    @property
    def variant(self) -> str:
        """The colimitation or smoothing that was asked for, or "auto"."""
        return self.smoothing if self.law == "bling" else self.colimitation

    def drivers(self) -> list[Variable]:
        if isinstance(self.law, Law):
            return [
                Variable(name, nonnegative=name in self.law.amounts) for name in self.law.drivers
            ]
        drivers = [Variable(name, nonnegative=True) for name in self.nutrients]
        lights = [Variable.for_light(self.light)] if self.light else []
        if self.law == "bling":  # BLING's held constants are in these units
            return [
                *drivers,
                replace(lights[0], units="W m-2"),
                Variable(str(self.temperature), "degC"),
            ]
        return drivers + lights

    def forms(self, target: Variable, diurnal: bool, cloudy: bool) -> Sequence[Form | Law]:
        """The law under one light cycle: both its variants, where they differ."""
        if isinstance(self.law, Law):
            return [self.law]
        light = Variable.for_light(self.light).name if self.light else None
        if self.law != "bling":
            kinds = COLIMITATIONS if len(self.nutrients) > 1 else COLIMITATIONS[:1]
            return [
                Limitation(
                    self.target, tuple(self.nutrients), light, kind, diurnal, cloudy, self.loss
                )
                for kind in kinds
            ]
        iron_last = sorted(self.nutrients, key=lambda name: bool(re.search("fe|iron", name, re.I)))
        if re.search("po4|phos|no3|nitr|sil", iron_last[1], re.I):
            raise InputError(f"One of BLING's nutrients must be iron, and {iron_last[1]} is not.")
        named_so = bool(re.search("chl", f"{target.name} {target.units}", re.I))
        chlorophyll = named_so if self.target_kind == "auto" else self.target_kind == "chlorophyll"
        extras = tuple(
            name for name in BLING_EXTRAS if name in (*self.free, *map(str.lower, self.fix))
        )
        return [
            BlingForm(
                self.target,
                tuple(iron_last),
                light,
                order,
                diurnal,
                cloudy,
                str(self.temperature),
                chlorophyll,
                extras,
            )
            for order in (SMOOTHINGS if diurnal else SMOOTHINGS[:1])
        ]

    def fixed(self, law: Law) -> dict[str, float]:
        """The constants to hold, by their own names, checked against the fullest law."""
        others = f" BLING can also fix: {', '.join(BLING_EXTRAS)}." if self.law == "bling" else ""
        fixed = {
            law.constant_called(name, _HINTS.get(name, others)): value
            for name, value in self.fix.items()
        }
        for name, value in fixed.items():
            constant = law.declared[name]
            if constant.spread and not 0 <= value <= 1:
                raise InputError(f"{name} cannot be fixed at {value}: it must be from 0 to 1.")
            if not (np.isfinite(value) and (value > 0 or constant.signed or constant.spread)):
                raise InputError(
                    f"{name} cannot be fixed at {value}: it must be a positive number."
                )
        if set(law.constants) - {"cloud_spread"} <= set(fixed):
            raise InputError(
                "Every constant is fixed, so nothing is left to fit. Free at least one."
            )
        return fixed


def _check_own_law(law: Law, target: str) -> None:
    """Refuse a law whose parts do not match, before it is compiled."""
    if isinstance(law.drivers, str) or not law.drivers or not law.constants:
        raise InputError("A law needs a list of drivers and at least one constant.")
    for name, constant in law.declared.items():
        if constant.like not in (None, target, *law.drivers):
            raise InputError(
                f"The constant {name} is like {constant.like!r}, which is neither the target nor "
                "one of the law's drivers."
            )
    constants, drivers = dict.fromkeys(law.constants, 1.0), dict.fromkeys(law.drivers, np.ones(3))
    try:
        shape = jax.eval_shape(law.function, constants, drivers).shape
    except KeyError as error:
        raise InputError(f"The law uses {error}: add it to its constants or drivers.") from error
    except jax.errors.JAXTypeError as error:
        raise InputError(
            "The law cannot be differentiated. Write it with jax.numpy in place of numpy or "
            "math, and with jnp.where in place of if."
        ) from error
    if shape != (3,):
        raise InputError("The law must return one value for each row of its drivers.")
