"""The built-in laws, described for fitting. A description is all that a saved model needs."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from functools import cache, partial
from typing import Any, ClassVar

import jax.numpy as jnp
from jaxtyping import Array

from jaxphyto.growth import Bling, Conditions, GrowthLaw, mean_bling
from jaxphyto.growth.bling import CARBON_PER_PHOSPHORUS
from jaxphyto.labelled.daylight import DAY_LENGTH, LIGHT_TREND
from jaxphyto.recovery.law import Constant, Derived, Law, Values

# BLING's constants that are held at their published values unless a user frees or fixes them.
_ALWAYS_FITTED = "phosphate_half_saturation", "iron_half_saturation", "biomass_scale"
BLING_EXTRAS = {field.name: field for field in fields(Bling) if field.name not in _ALWAYS_FITTED}
_CLOUD_SPREAD = Constant(
    between=(0.1, 0.5),
    spread=True,
    meaning="coefficient of variation of daily light",
    if_smaller="variation from day to day does not show",
)


@dataclass(frozen=True)
class Form(ABC):
    """Which variables limit the target, and how.

    Attributes:
        variant: One of the two rival ways, such as Liebig's, that `choice` names.
        diurnal: Whether light is a mean of whole days, over which the law is integrated.
        cloudy: Whether those are several days, with a fitted spread of cloudiness.
    """

    choice: ClassVar[str]

    target: str
    nutrients: tuple[str, ...]
    light: str | None
    variant: Any
    diurnal: bool
    cloudy: bool

    @property
    def law(self) -> Law:
        return _law(self)

    @abstractmethod
    def _build(self) -> Law: ...

    def _half_saturations(self) -> dict[str, Constant]:
        return {
            f"k_{name}": self._driver_constant(name, "half-saturation constant")
            for name in self.nutrients
        }

    def _driver_constant(self, name: str, meaning: str) -> Constant:
        alone = len(self.nutrients) + bool(self.light) == 1
        doubt = "" if alone else ", or cannot be told from another driver"
        return Constant(
            name,
            meaning=meaning,
            if_smaller=f"{name} never measurably limits{doubt}",
            if_larger=f"the response to {name} never saturates",
        )

    def _with_light_cycle(
        self, drivers: list[str], constants: dict[str, Constant]
    ) -> tuple[list[str], dict[str, Constant]]:
        if self.cloudy:
            clouds = {"cloud_spread": _CLOUD_SPREAD}
            return [*drivers, DAY_LENGTH.name, LIGHT_TREND.name], constants | clouds
        return [*drivers, DAY_LENGTH.name] if self.diurnal else drivers, constants

    def _spread_of_light(self, constants: Values, drivers: Values) -> Any:
        """Clouds and the season's trend both make one day differ from the mean."""
        if not self.cloudy:
            return 0.0
        return jnp.sqrt(constants["cloud_spread"] ** 2 + drivers[LIGHT_TREND.name] ** 2)


@cache  # one Law for equal descriptions, so that their compiled kernels are reused
def _law(form: Form) -> Law:
    return replace(form._build(), _form=form)


@dataclass(frozen=True)
class Limitation(Form):
    """`growth.GrowthLaw`."""

    choice: ClassVar[str] = "colimitation"

    loss: bool

    def _build(self) -> Law:
        never = "the response never saturates"
        scale = Constant(
            self.target, (0.8, 5), meaning="value when nothing limits", if_larger=never
        )
        constants, amounts = {"scale": scale, **self._half_saturations()}, list(self.nutrients)
        if self.light:
            meaning = "light scale, half-saturated at 0.693 of it"
            constants[f"k_{self.light}"] = self._driver_constant(self.light, meaning)
            amounts.append(self.light)
        derived = {}
        if self.loss:
            none = "the loss cannot be told from zero"
            constants["loss"] = Constant(
                self.target, (0.03, 0.5), meaning="subtracted loss", if_smaller=none
            )
            meaning = "break-even level, if nothing else limits"
            derived = {
                f"r_star_{name}": Derived(partial(self._break_even, name), name, meaning)
                for name in amounts
            }
        switches = self.variant == "liebig" and len(self.nutrients) > 1
        return Law(
            self._evaluate, *self._with_light_cycle(amounts, constants), amounts, derived, switches
        )

    def _growth_law(self, constants: Values, spread: Any = 0.0) -> GrowthLaw:
        return GrowthLaw(
            scale=constants["scale"],
            half_saturations={name: constants[f"k_{name}"] for name in self.nutrients},
            light_scale=constants[f"k_{self.light}"] if self.light else None,
            loss=constants.get("loss", 0.0),
            colimitation=self.variant,
            cloud_spread=spread,
        )

    def _evaluate(self, constants: Values, drivers: Values) -> Array:
        light = drivers[self.light] if self.light else None
        law = self._growth_law(constants, self._spread_of_light(constants, drivers))
        return law(drivers, light, drivers[DAY_LENGTH.name] if self.diurnal else None)

    def _break_even(self, driver: str, constants: Values) -> Array:
        law = self._growth_law(constants)
        return law.break_even_light() if driver == self.light else law.break_even_nutrient(driver)


@dataclass(frozen=True)
class BlingForm(Form):
    """`growth.Bling`. The nutrients are phosphate, then iron.

    Attributes:
        extras: Those of `BLING_EXTRAS` that are constants of the law.
    """

    choice: ClassVar[str] = "smoothing"

    temperature: str
    chlorophyll: bool
    extras: tuple[str, ...]

    def _build(self) -> Law:
        if self.chlorophyll:
            scale = Constant(
                self.target,
                (5, 200),
                units="{} per gChl gC-1",
                meaning="small cells' carbon, at growth equal to grazing",
            )
        else:
            scale = Constant(
                self.target, (0.1, 3), meaning="small cells, at growth equal to grazing"
            )
        constants = {"scale": scale, **self._half_saturations()}
        for name in self.extras:
            published: Any = BLING_EXTRAS[name].default
            units = BLING_EXTRAS[name].metadata["units"]
            constants[name] = Constant(between=(published / 2, published * 2), units=units)
        amounts = [*self.nutrients, str(self.light)]
        drivers, constants = self._with_light_cycle([*amounts, self.temperature], constants)
        return Law(self._evaluate, drivers, constants, amounts, switches=True)

    def _evaluate(self, constants: Values, drivers: Values) -> Array:
        phosphate, iron = self.nutrients
        scale = constants["scale"] / (CARBON_PER_PHOSPHORUS if self.chlorophyll else 1)
        extras = {name: constants[name] for name in self.extras}
        bling = Bling(constants[f"k_{phosphate}"], constants[f"k_{iron}"], scale, **extras)
        conditions = Conditions(
            *(drivers[str(name)] for name in (phosphate, iron, self.temperature, self.light))
        )
        if self.diurnal:
            clouds = self._spread_of_light(constants, drivers)
            plankton = mean_bling(bling, conditions, drivers[DAY_LENGTH.name], clouds, self.variant)
        else:
            plankton = bling.steady(conditions)
        return plankton.chlorophyll if self.chlorophyll else plankton.biomass


FORMS = {"limitation": Limitation, "bling": BlingForm}


def law_of(form: Form | Law) -> Law:
    return form if isinstance(form, Law) else form.law
