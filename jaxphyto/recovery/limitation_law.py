"""The built-in law, `growth.GrowthLaw`, described for fitting."""

from dataclasses import dataclass
from functools import cache, partial

from jaxtyping import Array

from jaxphyto.growth import Colimitation, GrowthLaw
from jaxphyto.recovery.law import Constant, Derived, Law, Values


@dataclass(frozen=True)
class Limitation:
    """Which variables limit the target, and how. This is all that a saved model needs."""

    target: str
    nutrients: tuple[str, ...]
    light: str | None
    loss: bool
    colimitation: Colimitation

    def growth_law(self, constants: Values) -> GrowthLaw:
        return GrowthLaw(
            scale=constants["scale"],
            half_saturations={name: constants[f"k_{name}"] for name in self.nutrients},
            light_scale=constants[f"k_{self.light}"] if self.light else None,
            loss=constants["loss"] if self.loss else 0.0,
            colimitation=self.colimitation,
        )

    @property
    def law(self) -> Law:
        return _law(self)

    def _evaluate(self, constants: Values, drivers: Values) -> Array:
        return self.growth_law(constants)(drivers, drivers[self.light] if self.light else None)

    def _break_even(self, driver: str, constants: Values) -> Array:
        law = self.growth_law(constants)
        return law.break_even_light() if driver == self.light else law.break_even_nutrient(driver)


@cache  # one Law for equal descriptions, so that their compiled kernels are reused
def _law(form: Limitation) -> Law:
    constants = {"scale": Constant(form.target, (0.8, 5), meaning="value when nothing limits")}
    for name in form.nutrients:
        constants[f"k_{name}"] = Constant(name, meaning="half-saturation constant")
    if form.light:
        meaning = "light scale, half-saturated at 0.693 of it"
        constants[f"k_{form.light}"] = Constant(form.light, meaning=meaning)
    drivers = (*form.nutrients, *([form.light] if form.light else []))
    derived = {}
    if form.loss:
        constants["loss"] = Constant(form.target, (0.03, 0.5), meaning="subtracted loss")
        for name in drivers:
            derived[f"r_star_{name}"] = Derived(
                partial(form._break_even, name), name, "break-even level, if nothing else limits"
            )
    switches = form.colimitation == "liebig" and len(form.nutrients) > 1
    return Law(form._evaluate, drivers, constants, drivers, derived, switches)
