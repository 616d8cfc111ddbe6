"""Which light cycles the data allow to be fitted."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import xarray as xr

from jaxphyto.core.errors import AmbiguousError, InputError, require_choice
from jaxphyto.core.variables import Variable
from jaxphyto.labelled.axes import find_like, find_position
from jaxphyto.labelled.daylight import (
    DAY_LENGTH,
    LIGHT_TREND,
    calendar_of,
    sources_of_day_length,
)
from jaxphyto.labelled.samples import Samples, grid_of
from jaxphyto.labelled.sampling import Sampling

_OVERRULE = ", but --light-cycle diurnal fits the daily cycle all the same."


class Cycles(NamedTuple):
    """The rows to fit, the cycles to try, and whether each row is a mean of several days."""

    samples: Samples
    names: tuple[str, ...]
    cloudy: bool


def light_cycles(
    data: xr.Dataset,
    wanted: Sequence[Variable],
    level: float | None,
    asked: str,
    sampling: Sampling,
) -> Cycles:
    """Both are tried by default where there is a latitude, and steps from a day to a month."""
    require_choice("light_cycle", asked, ("auto", "steady", "diurnal"))
    plain = cache(lambda: sampling.take(data, wanted, level))
    light = next((each.light for each in wanted if each.light), None)
    if asked == "diurnal" and not light:
        raise InputError("A diurnal light cycle needs light, and a built-in law.")
    if asked == "steady" or not light:
        return Cycles(plain(), ("steady",), False)
    try:
        step, note = _step_of(data)
        hours = sources_of_day_length(data)
        if not (obstacle := _obstacle(hours, grid_of(data, wanted, level)[0], step, asked)):
            trend = [] if step < 1.5 else [replace(LIGHT_TREND, light=light, level=level)]
            dated = sampling.take(data, [*wanted, DAY_LENGTH, *trend], level)
            if (
                asked == "diurnal"
                or all(each.notnull().all() for each in hours)
                or 2 * len(dated) >= len(plain())
            ):
                dated.notes.append(note)
                names = ("steady", "diurnal") if asked == "auto" else (asked,)
                return Cycles(dated, names, bool(trend))
            obstacle = f"Most rows have no latitude or no date{_OVERRULE}"
    except InputError as error:
        if isinstance(error, AmbiguousError) and find_position(data, data.dims):
            raise
        obstacle = str(error)
    samples = plain()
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


def _obstacle(hours: list[xr.DataArray], grid: xr.DataArray, step: float, asked: str) -> str:
    """Why the daily cycle cannot be fitted or, unless the user insisted, should not be."""
    if any(size > 1 and dim not in grid.dims for each in hours for dim, size in each.sizes.items()):
        return "The variables do not run along the data's latitude and time."
    if asked == "diurnal" or 0.9 <= step <= 32:
        return ""
    return f"The data's time steps are not between a day and a month{_OVERRULE}"
