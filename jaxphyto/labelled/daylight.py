"""What the calendar says about light: the length of the day, and the trend within a time step."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from jaxphyto.core.errors import InputError
from jaxphyto.core.variables import Variable
from jaxphyto.labelled.axes import find_axis, find_like, find_position, find_time
from jaxphyto.labelled.names import units_of

DAY_LENGTH = Variable("day_length", "h", nonnegative=True, derived=True)
LIGHT_TREND = Variable("light_trend", derived=True)
_MONTH = 365 / 12
GIVEN_TREND, _DAYS, _SEASON = (
    "_light_trend",
    "_days",
    "_season",
)  # what a block is told of the whole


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
    if _DAYS in data:
        return Calendar(data[_DAYS], data[_SEASON], data[_DAYS].attrs["step"])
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


def sources_of_day_length(data: xr.Dataset) -> list[xr.DataArray]:
    """The data's own `day_length`, or else its seasons and its latitude."""
    if (given := find_like(data, DAY_LENGTH.name)) is not None:
        return [given]
    if (latitude := find_axis(data, "latitude", set(data.dims), scalar=True)) is None:
        raise InputError("The data has no latitude: add a variable lat, or day_length in hours.")
    if np.abs(latitude).max() > 90:
        raise InputError(f"The latitude {latitude.name} is not in degrees from -90 to 90.")
    return [calendar_of(data).season, latitude]


def day_lengths(data: xr.Dataset) -> xr.DataArray:
    """The mean hours of daylight over each time step."""
    if len(sources := sources_of_day_length(data)) == 1:
        return sources[0]
    from jaxphyto.fitting.chunking import elementwise
    from jaxphyto.growth.sunlight import day_length

    (season, latitude), step = xr.broadcast(*sources), calendar_of(data).step
    offsets = np.linspace(-0.4, 0.4, 5) * np.nan_to_num(step)
    hours = elementwise(
        day_length, latitude.values[..., None], 365 * season.values[..., None] + offsets
    )
    return xr.DataArray(hours.mean(axis=-1), season.coords, season.dims, attrs={"units": "h"})


def light_trends(data: xr.Dataset, light: xr.DataArray) -> xr.DataArray:
    """The coefficient of variation that the seasons give light within each time step.

    It comes from the steps before and after at the same place, and is zero without them.
    """
    try:
        days, _, step = calendar_of(data)
    except InputError:
        return xr.zeros_like(light)
    if days.ndim and not set(days.dims) & set(light.dims):
        return xr.zeros_like(light)
    if has_own_time_axis(data, days, light):
        order, axis = days.values.argsort(), light.get_axis_num(days.dims[0])
        means = np.moveaxis(light.values, axis, 0)[order]
        gaps = np.diff(days.values[order]).reshape(-1, *[1] * (light.ndim - 1)) / step
        return light.copy(data=np.moveaxis(_of_ramps(means, gaps)[order.argsort()], 0, axis))
    light, *keys = xr.broadcast(light, *find_position(data, light.dims), days)
    keys = [xr.zeros_like(light), *keys]  # so that data without places has one
    grouped = pd.Series(light.values.ravel()).groupby(
        [k.values.ravel() for k in keys], dropna=False
    )
    means = grouped.mean()  # sorted by place, then time
    *place, when = (means.index.get_level_values(n).to_numpy(float) for n in range(len(keys)))
    gaps = np.where((np.diff(place) == 0).all(axis=0), np.diff(when) / step, np.nan)
    return light.copy(data=_of_ramps(means.to_numpy(), gaps)[grouped.ngroup()].reshape(light.shape))


def has_own_time_axis(data: xr.Dataset, days: xr.DataArray, array: xr.DataArray) -> bool:
    """Whether distinct times run along an axis of `array` that its positions do not."""
    across = {dim for axis in find_position(data, array.dims) for dim in axis.dims}
    own = days.ndim == 1 and days.dims[0] in set(array.dims) - across
    return own and pd.Index(days.values).is_unique


def notes_on_trends(data: xr.Dataset) -> list[str]:
    try:
        days, _, step = calendar_of(data)
    except InputError:
        return []
    gaps = np.diff(np.unique(days.values))
    if len(gaps) and not (gaps >= 1.5 * step).any():
        return []
    return [
        "The light's trend within a time step comes from the steps on either side. Some are "
        "missing, which changes the values next to them."
    ]


def _of_ramps(means: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """Along the first axis, for the `gaps` between successive means in time steps."""
    slopes = np.diff(means, axis=0) / np.where(gaps < 1.5, gaps, np.nan)
    edge = np.full_like(means[:1], np.nan)
    before, after = np.concatenate([edge, slopes]), np.concatenate([slopes, edge])
    with np.errstate(divide="ignore", invalid="ignore"):
        slope = (np.fmin(before, after) + np.fmax(before, after)) / 2  # of those that are known
        return np.nan_to_num(np.abs(slope) / np.sqrt(12) / means).clip(0, 1)


def with_calendar(data: xr.Dataset) -> xr.Dataset:
    """So that any block of it has the steps of the whole."""
    try:
        days, season, step = calendar_of(data)
    except InputError:
        return data
    whole = xr.Variable(days.dims, days.values, {"step": step})
    return data.assign({_DAYS: whole, _SEASON: (season.dims, season.values)})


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
