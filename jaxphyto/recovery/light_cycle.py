"""Which light cycles the data allow to be fitted."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import xarray as xr

from jaxphyto.core.errors import InputError, require_choice
from jaxphyto.core.variables import Variable
from jaxphyto.labelled.daylight import DAY_LENGTH, LIGHT_TREND, calendar_of
from jaxphyto.labelled.samples import Samples, take_samples


class Cycles(NamedTuple):
    """The rows to fit, the cycles to try, and whether each row is a mean of several days."""

    samples: Samples
    names: tuple[str, ...]
    cloudy: bool


def light_cycles(
    data: xr.Dataset, wanted: Sequence[Variable], level: float | None, asked: str
) -> Cycles:
    """Both are tried by default where there is a latitude, and steps from a day to a month."""
    require_choice("light_cycle", asked, ("auto", "steady", "diurnal"))
    samples = take_samples(data, wanted, level)
    light = next((each.light for each in wanted if each.light), None)
    if asked == "diurnal" and not light:
        raise InputError("A diurnal light cycle needs light, and a built-in law.")
    if asked == "steady" or not light:
        return Cycles(samples, ("steady",), False)
    try:
        step = calendar_of(data).step
        trend = [] if step < 1.5 else [replace(LIGHT_TREND, light=light)]
        dated = take_samples(data, [*wanted, DAY_LENGTH, *trend], level)
        if step < 0.9:
            raise InputError("Its time steps are shorter than a day.")
        if dated.used.size != samples.used.size:
            raise InputError("The variables do not run along its latitude and time.")
        if asked == "diurnal":
            return Cycles(dated, ("diurnal",), bool(trend))
        if not step <= 32:
            raise InputError("It has one time step, or steps longer than a month.")
        if len(dated) < len(samples):
            raise InputError("Some rows have no latitude or no date.")
        return Cycles(dated, ("steady", "diurnal"), bool(trend))
    except InputError as error:
        if asked == "diurnal":
            raise InputError(
                f"A diurnal light cycle needs dated means of whole days. {error}"
            ) from None
        samples.notes.append(
            f"Light is taken as steady. {error} If the data are means of whole days under the sun, "
            "the scale and the light constant come out too low."
        )
        return Cycles(samples, ("steady",), False)
