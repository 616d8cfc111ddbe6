"""What the calendar says about light: the length of the day, and the trend within a time step."""

import re
from typing import NamedTuple

import jax
import numpy as np
import pandas as pd
import xarray as xr

from jaxphyto.core.errors import InputError
from jaxphyto.core.variables import Variable
from jaxphyto.growth import day_length
from jaxphyto.labelled.axes import find_axis, find_like, find_position, find_time
from jaxphyto.labelled.names import units_of

DAY_LENGTH = Variable("day_length", "h", nonnegative=True, derived=True)
LIGHT_TREND = Variable("light_trend", derived=True)
_MONTH = 365 / 12


class Calendar(NamedTuple):
    """The time steps of some data.

    Attributes:
        days: When each is, counted from any origin.
        season: The middle of each, as a share of its year.
        step: Their length in days. NaN if there is only one to go by.
    """

    days: xr.DataArray
    season: xr.DataArray
    step: float


def calendar_of(data: xr.Dataset) -> Calendar:
    """From dates on any calendar, or else from a day of the year or a month."""
    if (time := find_time(data)) is not None:
        return _from_dates(data, time)
    month, day = (
        find_like(data, "months?"),
        find_like(data, "doy|day_?of_?year|year_?day|julian_?day"),
    )
    if month is not None and not (month.isin(range(1, 13)) | month.isnull()).all():
        month = None
    if day is None and month is not None and (of_month := find_like(data, "day")) is not None:
        day = (_MONTH * (month - 1) + of_month).round()
    if day is not None and day.min() >= 0 and day.max() <= 367:
        hour = find_like(data, "hours?")
        days = day if hour is None else day + hour / 24
        return Calendar(days, (day - 0.5) / 365, _usual_step(data, days))
    count = find_like(data, "months?|time")
    if count is not None and (start := re.match(r"months? since +\d+-(\d+)", units_of(count))):
        season = (count // 1 + int(start[1]) - 0.5) / 12 % 1
        return Calendar(_MONTH * count, season, _usual_step(data, _MONTH * count))
    if month is not None:
        return Calendar(_MONTH * month, (month - 0.5) / 12, _MONTH)
    raise InputError("The data has no dates, no day of the year and no month from 1 to 12.")


def day_lengths(data: xr.Dataset) -> xr.DataArray:
    """The data's own `day_length`, or the mean hours of daylight over each time step."""
    if (given := find_like(data, DAY_LENGTH.name)) is not None:
        return given
    if (latitude := find_axis(data, "latitude", set(data.dims), scalar=True)) is None:
        raise InputError("The data has no latitude: add a variable lat, or day_length in hours.")
    if np.abs(latitude).max() > 90:
        raise InputError(f"The latitude {latitude.name} is not in degrees from -90 to 90.")
    _, season, step = calendar_of(data)
    season, latitude = xr.broadcast(season, latitude)
    offsets = np.linspace(-0.4, 0.4, 5) * np.nan_to_num(step)
    with jax.enable_x64(True):
        hours = jax.jit(day_length)(
            latitude.values[..., None], 365 * season.values[..., None] + offsets
        )
    return (
        season.copy(data=np.mean(np.asarray(hours), axis=-1)).drop_attrs().assign_attrs(units="h")
    )


def light_trends(data: xr.Dataset, light: xr.DataArray) -> xr.DataArray:
    """The coefficient of variation that the seasons give light within each time step.

    It comes from the steps before and after at the same place, and is zero without them.
    """
    try:
        days, _, step = calendar_of(data)
    except InputError:
        return xr.zeros_like(light)
    light, *keys = xr.broadcast(light, *find_position(data, light.dims), days)
    keys = [xr.zeros_like(light), *keys]  # so that data without places has one
    grouped = pd.Series(light.values.ravel()).groupby(
        [key.values.ravel() for key in keys], dropna=False
    )
    means = grouped.mean()  # sorted by place, then time
    *place, when = (
        means.index.get_level_values(level).to_numpy(float) for level in range(len(keys))
    )
    gap = np.diff(when) / step
    adjacent = (np.diff(place) == 0).all(axis=0) & (gap < 1.5)
    slopes = np.diff(means) / np.where(adjacent, gap, np.nan)
    slope = pd.DataFrame(
        {"before": np.append(np.nan, slopes), "after": np.append(slopes, np.nan)}
    ).mean(axis=1)
    trend = (slope.abs() / np.sqrt(12) / means.to_numpy()).fillna(0).clip(0, 1)  # that of a ramp
    return light.copy(data=trend.to_numpy()[grouped.ngroup()].reshape(light.shape))


def _from_dates(data: xr.Dataset, time: xr.DataArray) -> Calendar:
    def days_in(dates: xr.DataArray) -> xr.DataArray:
        return dates.dt.dayofyear - 1 + dates.dt.hour / 24 + dates.dt.minute / 1440

    def elapsed(dates: xr.DataArray) -> np.ndarray:
        return ((dates.dt.year - time.dt.year.min()) * year.mean() + days_in(dates)).values

    year = time.dt.days_in_year
    days = time.copy(data=elapsed(time))
    if (bounds := data.get((time.encoding | time.attrs).get("bounds"))) is not None and hasattr(
        bounds, "dt"
    ):
        start, end = (bounds.isel({bounds.dims[-1]: side}) for side in (0, 1))
        step = float(np.median(elapsed(end) - elapsed(start)))
        return Calendar(days, (days_in(start) + step / 2) / year, step)
    step = _usual_step(data, days)
    if 27 <= step <= 32:  # a month's stamp may stand anywhere in it
        return Calendar(
            days, (time.dt.dayofyear - time.dt.day + time.dt.days_in_month / 2) / year, step
        )
    return Calendar(days, (time.dt.dayofyear - 0.5) / year, step)


def _usual_step(data: xr.Dataset, days: xr.DataArray) -> float:
    """The median gap between successive times at one place or, failing that, anywhere."""
    *places, times = (a.values.ravel() for a in xr.broadcast(*find_position(data, days.dims), days))
    for keys in ([times, *places], [times]):
        gaps, *moves = np.diff(np.array(keys)[:, np.lexsort(keys)])
        if (gaps := gaps[(gaps > 0) & ~np.any(moves, axis=0)]).size:
            return float(np.median(gaps))
    return np.nan
