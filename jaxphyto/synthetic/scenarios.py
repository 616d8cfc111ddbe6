"""Scenarios 2 and 3: biomass that follows the hour's light, seen only through its means."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np
import pandas as pd
import xarray as xr

from jaxphyto import growth
from jaxphyto.core.errors import InputError
from jaxphyto.core.variables import Variable
from jaxphyto.growth import Conditions
from jaxphyto.growth.bling import Smoothing
from jaxphyto.growth.hours import hours_of, period_means
from jaxphyto.labelled.daylight import calendar_of
from jaxphyto.labelled.samples import take_samples
from jaxphyto.synthetic.surface_ocean import PAPER_LAW, UNITS

MONTHS = (31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
PERIODS = {"daily": (1,) * 365, "weekly": (7,) * 51 + (8,), "monthly": MONTHS}
_NAMES = Conditions("po4", "fe", "sst", "irr_mix")


class Year(NamedTuple):
    """Daily drivers of shape (365, cells), and where those `cells` lie on their grid."""

    days: Conditions
    day_length: np.ndarray
    cells: xr.DataArray
    note: str


def daily_year(fields: xr.Dataset, cloud_spread: float = 0.3, seed: int = 0) -> Year:
    """Daily drivers, interpolated from twelve monthly fields of po4, fe, irr_mix and sst.

    Each day's light is multiplied by log-normal cloudiness of mean 1. Gaps in light are bridged,
    and it fades out where days are under six hours long.
    """
    season = calendar_of(fields).season
    if season.shape != (12,) or np.ptp(np.diff(np.sort(season))) > 0.02:
        raise InputError("The fields need an axis of twelve months, one of each.")
    (month,) = season.dims
    fields = fields.isel({month: np.argsort(season.values)})
    thrice = xr.concat([fields.irr_mix.drop_vars(month, errors="ignore")] * 3, month)
    filled = thrice.interpolate_na(month, use_coordinate=False).isel({month: slice(12, 24)})
    unknown = xr.full_like(fields.irr_mix, 20).drop_attrs()  # Scenario 2 needs no temperature
    fields = fields.assign(irr_mix=filled.variable, sst=fields.get("sst", unknown))
    samples = take_samples(fields, [Variable(name, UNITS[name]) for name in _NAMES])
    if samples.positions is None:
        raise InputError("The fields need a latitude and a longitude.")
    cells = samples.used.all([month])

    def at_cells(values: np.ndarray) -> np.ndarray:
        return (
            samples.shaped(values, Variable(""))
            .transpose(month, *cells.dims)
            .values[:, cells.values]
        )

    noons, middles = np.arange(365) + 0.5, np.cumsum(MONTHS) - np.divide(MONTHS, 2)
    shares = np.column_stack([np.interp(noons, middles, unit, period=365) for unit in np.eye(12)])
    po4, fe, sst, light = (shares @ at_cells(samples.columns[name]) for name in _NAMES)
    latitude = at_cells(samples.positions[:, 0])[0]
    day_length = np.asarray(jax.jit(growth.day_length)(latitude, noons[:, None]))
    sigma = np.sqrt(np.log1p(cloud_spread**2))
    light *= np.random.default_rng(seed).lognormal(-(sigma**2) / 2, sigma, light.shape)
    light *= np.minimum(day_length / 6, 1)
    days = Conditions(*(each.astype(np.float32) for each in (po4, fe, sst, light)))
    note = fields.attrs.get("synthetic", "The biomass is synthetic.")
    return Year(
        days,
        day_length,
        cells,
        f"{note} Daily drivers are made from monthly ones, with random clouds.",
    )


def scenario2(year: Year, period: str = "monthly") -> xr.Dataset:
    """Daily, weekly or monthly means of the drivers, and of Eq. 1 taken hour by hour."""
    return _labelled(year, period, _scenario2_means(year.days, year.day_length, PERIODS[period]))


def scenario2_rows(year: Year, hours: int, rows: int, seed: int = 0) -> pd.DataFrame:
    """A random sample of Scenario 2's means over `hours`, which divides a day or is whole days."""
    if hours < 1 or (24 % hours and hours % 24):
        raise InputError(
            f"A span must divide a day or be whole days, and {hours} hours does neither."
        )
    rng = np.random.default_rng(seed)
    if hours >= 24:
        count, rest = divmod(365, hours // 24)
        periods = (hours // 24,) * count + (rest,) * bool(rest)
        means = _scenario2_means(year.days, year.day_length, periods)
        columns = {name: np.asarray(each[:count]).ravel() for name, each in means.items()}
    else:  # a year of hours is too much to hold, so days are drawn first
        day, cell = rng.integers(1, 364, rows), rng.integers(0, year.day_length.shape[1], rows)
        around = day + np.array([[-1], [0], [1]]), cell
        at = hours_of(Conditions(*(each[around] for each in year.days)), year.day_length[around], 1)
        hourly = _eq1(jax.vmap(at)(jax.numpy.arange(0.5, 24, dtype=np.float32)))
        columns = {
            name: np.asarray(each).reshape(-1, hours, rows).mean(axis=1).ravel()
            for name, each in hourly.items()
        }
    table = pd.DataFrame(columns, dtype=float)
    table = table.sample(min(rows, len(table)), random_state=rng)
    table.attrs = {"units": {name: UNITS[name] for name in table}}
    return table


def scenario3(
    year: Year,
    bling: growth.Bling | None = None,
    smoothing: Smoothing = "source",
    outputs: Sequence[str] = (),
) -> xr.Dataset:
    """Monthly means of the drivers, and of BLING's biomass, chlorophyll and further `outputs`."""
    wanted = (*Conditions._fields, "biomass", "chlorophyll", *outputs)
    means = growth.simulate_bling(
        bling or growth.Bling(), year.days, year.day_length, MONTHS, smoothing, wanted
    )
    names = _NAMES._asdict()
    return _labelled(year, "monthly", {names.get(name, name): each for name, each in means.items()})


def _eq1(hours: Conditions) -> dict[str, Any]:
    nutrients = {"po4": hours.phosphate, "fe": hours.iron}
    return nutrients | {"irr_mix": hours.light, "biomass": PAPER_LAW(nutrients, hours.light)}


@partial(jax.jit, static_argnums=2)
def _scenario2_means(days: Conditions, day_length: Any, periods: tuple[int, ...]) -> dict[str, Any]:
    return period_means(lambda _, hours: (None, _eq1(hours)), None, days, day_length, periods)


def _labelled(year: Year, period: str, means: Mapping[str, Any]) -> xr.Dataset:
    lengths = np.array(PERIODS[period])
    middles = np.datetime64("2001-01-01T00") + (24 * np.cumsum(lengths) - 12 * lengths).astype(
        "m8[h]"
    )
    data = xr.Dataset(
        coords={"time": middles.astype("M8[ns]"), **year.cells.coords},
        attrs={"synthetic": year.note},
    )
    for name, values in means.items():
        grid = np.full((len(lengths), *year.cells.shape), np.nan, np.float32)
        grid[:, year.cells.values] = values
        data[name] = (
            ("time", *year.cells.dims),
            grid,
            {"units": UNITS[name]} if name in UNITS else {},
        )
    return data
