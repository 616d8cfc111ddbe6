"""Which light cycles the data allow to be fitted."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import xarray as xr

from jaxphyto.core.errors import AmbiguousError, InputError, require_choice
from jaxphyto.core.variables import Variable
from jaxphyto.labelled.axes import find_like, find_position
from jaxphyto.labelled.daylight import DAY_LENGTH, LIGHT_TREND, calendar_of
from jaxphyto.labelled.samples import Samples, take_samples

_OVERRULE = ", but --light-cycle diurnal fits the daily cycle all the same."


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
        step, note = _step_of(data)
        trend = [] if step < 1.5 else [replace(LIGHT_TREND, light=light)]
        dated = take_samples(data, [*wanted, DAY_LENGTH, *trend], level)
        obstacle = _obstacle(samples, dated, step, asked == "diurnal")
    except InputError as error:
        if isinstance(error, AmbiguousError) and find_position(data, data.dims):
            raise
        obstacle = str(error)
    if not obstacle:
        dated.notes.append(note)
        return Cycles(dated, ("steady", "diurnal") if asked == "auto" else (asked,), bool(trend))
    if asked == "diurnal":
        raise InputError(f"A diurnal light cycle needs the length of the day. {obstacle}")
    samples.notes.append(
        f"Light is taken as steady. {obstacle} If the data are means of whole days under the sun, "
        "the scale and the light constant come out too low."
    )
    return Cycles(samples, ("steady",), False)


def _step_of(data: xr.Dataset) -> tuple[float, str]:
    """The days that each row is a mean of, and a note by which users can check that."""
    try:
        days, season, step = calendar_of(data)
    except InputError:
        if find_like(data, DAY_LENGTH.name) is None:
            raise
        return 1, "The daily cycle takes each row as the mean of one day."
    span = "several days" if np.isnan(step) else "one day" if step < 1.5 else f"{step:.0f} days"
    first = 365 * float(season.broadcast_like(days).values.flat[np.nanargmin(days.values)]) + 0.5
    return (
        step,
        f"The daily cycle takes rows as means of {span}, from about day {first:.0f} of the year.",
    )


def _obstacle(samples: Samples, dated: Samples, step: float, insisted: bool) -> str:
    """Why the daily cycle cannot be fitted or, unless the user insisted, should not be."""
    if dated.used.size != samples.used.size:
        return "The variables do not run along the data's latitude and time."
    if insisted:
        return ""
    if not 0.9 <= step <= 32:
        return f"The data's time steps are not between a day and a month{_OVERRULE}"
    return (
        f"Most rows have no latitude or no date{_OVERRULE}" if 2 * len(dated) < len(samples) else ""
    )
