"""Drivers that follow from the weather: a gauged stream, and the runoff of a catchment."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from jaxphyto.core.errors import InputError
from jaxphyto.core.variables import Variable
from jaxphyto.forecast.ensemble import FEWEST

Weather = Mapping[str, np.ndarray]  # each of shape (days, horizon, members)
_DRAINING = 0.3  # of the surplus store, each day


@dataclass(frozen=True)
class Discharge:
    """Forecast the driver `name` by Q[t] = a + b Q[t-1] + c rain[t-1] + noise, never below zero.

    `coefficients` are a, b, c and the noise's standard deviation, in the data's units. By default
    they are fitted to the record up to each issue day.
    """

    name: str
    rain: str
    coefficients: tuple[float, float, float, float] | None = None

    @property
    def needs(self) -> list[Variable]:
        return [Variable(self.name), Variable(self.rain)]

    def history(
        self, observed: pd.DataFrame, filled: pd.DataFrame
    ) -> tuple[np.ndarray, np.ndarray]:
        """The driver on each day, and what `ahead` needs to know of that day."""
        flow, rain = filled[self.name].to_numpy(), filled[self.rain].fillna(0).to_numpy()
        given = self.coefficients and np.tile(self.coefficients, (len(flow), 1))
        fitted = given if given is not None else _running_fit(observed[[self.name, self.rain]])
        return flow, np.column_stack([flow, rain, fitted])

    def ahead(
        self, known: np.ndarray, dates: pd.DatetimeIndex, weather: Weather, normals: np.ndarray
    ) -> np.ndarray:
        flow, rain, intercept, kept, response, spread = known.T[..., None]
        flows = []
        for lead, normal in enumerate(normals):
            flow = np.maximum(intercept + kept * flow + response * rain + spread * normal, 0)
            rain = np.nan_to_num(weather[self.rain][:, lead])
            flows.append(flow)
        return np.stack(flows, axis=1)


@dataclass(frozen=True)
class WaterBalance:
    """Add the driver "inflow", in m3/s, by the Thornthwaite-Mather water balance.

    Args:
        rain: The variable that holds it, in mm a day.
        coldest: The one that holds each day's lowest air temperature, in degrees Celsius.
        warmest: And its highest.
        area_km2: Of the catchment.
        latitude: In degrees north.
        capacity_mm: The water that the soil can hold.
    """

    rain: str
    coldest: str
    warmest: str
    area_km2: float
    latitude: float
    capacity_mm: float = 52.0
    name: str = "inflow"

    def __post_init__(self) -> None:
        if not (self.area_km2 > 0 and self.capacity_mm > 0 and abs(self.latitude) <= 90):
            raise InputError("Give a catchment's area and capacity above 0, and a true latitude.")

    @property
    def needs(self) -> list[Variable]:
        temperatures = [Variable(name, "degC") for name in (self.coldest, self.warmest)]
        return [Variable(self.rain, "mm", nonnegative=True), *temperatures]

    def history(
        self, observed: pd.DataFrame, filled: pd.DataFrame
    ) -> tuple[np.ndarray, np.ndarray]:
        rain, coldest, warmest = (filled[each.name].to_numpy() for each in self.needs)
        demand = evaporation(coldest, warmest, filled.index.day_of_year.to_numpy(), self.latitude)
        runoff, stores = water_balance(
            np.nan_to_num(rain), np.nan_to_num(demand), self.capacity_mm, self.capacity_mm, 0.0
        )
        return np.where(np.isfinite(rain + demand), self._flow(runoff), np.nan), stores

    def ahead(
        self, known: np.ndarray, dates: pd.DatetimeIndex, weather: Weather, normals: np.ndarray
    ) -> np.ndarray:
        rain, coldest, warmest = (weather[each.name].swapaxes(0, 1) for each in self.needs)
        days = dates.day_of_year.to_numpy() + np.arange(1, len(rain) + 1)[:, None]
        demand = evaporation(coldest, warmest, days[..., None], self.latitude)
        runoff, _ = water_balance(rain, demand, self.capacity_mm, *known.T[..., None])
        return self._flow(runoff).swapaxes(0, 1)

    def _flow(self, runoff: np.ndarray) -> np.ndarray:
        return runoff * self.area_km2 * 1000 / 86400


def water_balance(
    rain: np.ndarray,
    demand: np.ndarray,
    capacity: float,
    soil: np.ndarray | float,
    surplus: np.ndarray | float,
) -> tuple[np.ndarray, np.ndarray]:
    """Runoff on each day along the first axis, and the soil's and the surplus store. All in mm."""
    runoff, stores = [], []
    for fallen, wanted in zip(rain, demand, strict=True):
        net = fallen - np.minimum(soil, wanted * soil / capacity)
        wetted = np.where(net > 0, soil + net, soil * np.exp(np.minimum(net, 0) / capacity))
        soil = np.minimum(wetted, capacity)
        surplus = surplus + wetted - soil
        runoff.append(_DRAINING * surplus)
        surplus = surplus - runoff[-1]
        stores.append((soil, surplus))
    return np.array(runoff), np.array(stores)


def evaporation(
    coldest: np.ndarray, warmest: np.ndarray, day_of_year: np.ndarray, latitude: float
) -> np.ndarray:
    """Priestley and Taylor's potential evaporation in mm a day, with radiation as in FAO-56."""
    coldest, warmest = np.minimum(coldest, warmest), np.maximum(coldest, warmest)
    season, north = 2 * np.pi * day_of_year / 365, np.radians(latitude)
    tilt = 0.409 * np.sin(season - 1.39)
    sunset = np.arccos(np.clip(-np.tan(north) * np.tan(tilt), -1, 1))
    height = sunset * np.sin(north) * np.sin(tilt) + np.cos(north) * np.cos(tilt) * np.sin(sunset)
    above_air = 37.586 * (1 + 0.033 * np.cos(season)) * height  # MJ/m2
    clearness = np.clip(0.16 * np.sqrt(warmest - coldest) / 0.75, 0.3, 1)

    def saturation(celsius: np.ndarray) -> np.ndarray:
        return 0.6108 * np.exp(17.27 * celsius / (celsius + 237.3))

    mean = (coldest + warmest) / 2
    emitted = 4.903e-9 * (mean + 273.16) ** 4 * (0.34 - 0.14 * np.sqrt(saturation(coldest)))
    net = 0.77 * 0.75 * clearness * above_air - emitted * (1.35 * clearness - 0.35)
    slope = 4098 * saturation(mean) / (mean + 237.3) ** 2
    return 1.26 * slope / (slope + 0.066) * np.maximum(net, 0) / 2.45


def _running_fit(flow_and_rain: pd.DataFrame) -> np.ndarray:
    """Least squares on the days so far. Until there are enough, the flow stays as it is."""
    rows = np.column_stack(
        [np.ones(len(flow_and_rain)), flow_and_rain.shift(), flow_and_rain.iloc[:, 0]]
    )
    rows = np.where(np.isfinite(rows).all(axis=1, keepdims=True), rows, 0)
    sums = np.cumsum(rows[:, :, None] * rows[:, None], axis=0)
    ridge = np.eye(3) * (1e-9 * sums[:, :3, :3] + 1e-300)
    fitted = np.linalg.solve(sums[:, :3, :3] + ridge, sums[:, :3, 3:])[..., 0]
    squares, count = sums[:, 3, 3] - (fitted * sums[:, :3, 3]).sum(axis=1), sums[:, 0, 0]
    spread = np.sqrt(np.maximum(squares, 0) / np.maximum(count - 3, 1))
    return np.where(count[:, None] >= FEWEST, np.column_stack([fitted, spread]), [0, 1, 0, 0])
