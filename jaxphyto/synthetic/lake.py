"""A reservoir whose chlorophyll follows its weather and inflow, and forecasts of that weather."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

_NOTE = "This reservoir is synthetic. None of it was measured."
_WEATHER = ["shortwave_Wm2", "precip_mm", "air_temp_C"]


def reservoir(start: str = "2018-08-06", end: str = "2021-09-15", seed: int = 0) -> pd.DataFrame:
    """Daily chlorophyll from a sonde with gaps, with the weather and the discharge of its inflow.

    Sunlight feeds it, storms flush it, and a few blooms a year come from neither.
    """
    rng, dates = np.random.default_rng(seed), pd.date_range(start, end)
    days, summer = len(dates), np.cos(2 * np.pi * (dates.day_of_year.to_numpy() - 190) / 365.25)

    def fading(shocks: np.ndarray, kept: float) -> np.ndarray:
        return lfilter([1], [1, -kept], shocks)

    cloud = fading(rng.normal(0, 0.9, days), 0.4)
    rain = 9 * np.maximum(cloud - 0.4, 0) * rng.exponential(1, days)
    clearness = 1 - 0.4 * np.tanh(cloud)
    air = 14 + 11 * summer + fading(rng.normal(0, 2, days), 0.7)
    discharge = fading(0.001 + 0.0004 * np.r_[0, rain[:-1]] * rng.lognormal(0, 0.3, days), 0.9)
    blooms = fading((rng.random(days) < 0.006) * rng.exponential(0.3, days), 0.8)
    growth = 0.08 * (clearness - 1) - 2 * (discharge - 0.018) + blooms + rng.normal(0, 0.08, days)
    logs = fading(growth, 0.88) + fading(rng.normal(0, 0.04, days), 0.985) + 0.25 * summer
    chlorophyll = 7 * np.exp(logs + rng.normal(0, 0.04, days))
    chlorophyll[fading(rng.random(days) < 0.01, 0.8) > 0.4] = np.nan
    table = pd.DataFrame(
        {
            "chla_ugL": chlorophyll,
            "shortwave_Wm2": (170 + 85 * summer) * clearness,
            "discharge_cms": discharge,
            "precip_mm": rain,
            "air_temp_C": air,
            "air_temp_min_C": air - 5 * clearness,
            "air_temp_max_C": air + 5 * clearness,
        },
        dates.rename("date"),
    ).reset_index()
    table.attrs["synthetic"] = _NOTE
    return table


def weather_forecasts(record: pd.DataFrame, members: int = 21, seed: int = 0) -> pd.DataFrame:
    """14-day ensembles for each day of `record`. They lose skill with lead, and are too sunny."""
    rng, truth = np.random.default_rng(seed), record[_WEATHER].to_numpy()
    issue, lead, member = (
        np.indices((len(record) - 14, 14, members)).reshape(3, -1) + np.c_[[0, 1, 1]]
    )
    # A member that has lost the true weather shows that of another day in the season.
    other = np.clip(issue + lead + rng.integers(-15, 16, len(issue)), 0, len(record) - 1)
    values = truth[np.where(rng.random(len(issue)) < 0.8**lead, issue + lead, other)]
    dates = record.date.to_numpy()
    table = pd.DataFrame(
        {"issue_date": dates[issue], "date": dates[issue + lead], "member": member}
    )
    return table.assign(**dict(zip(_WEATHER, (values + np.array([35, 0, 0])).T, strict=True)))
