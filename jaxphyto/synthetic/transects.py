"""A tow through a stratified shelf sea, with the true habitat of every sample."""

import numpy as np
import pandas as pd
from scipy.special import expit

_NOTE = "This transect is synthetic. None of it was measured."


def transect(
    length_km: float = 15.0, warmth: float = 0.0, noise: float = 1.0, seed: int = 0
) -> pd.DataFrame:
    """A surface layer, a bottom layer, and a chlorophyll-rich layer on the thermocline between.

    The vehicle undulates as that of Plonus et al. (2021) does. Plankton are per litre, counted in
    `volume_l`.

    Args:
        warmth: Degrees added to the surface layer, and half as many to the bottom.
        noise: The sensors' noise, as a multiple of the usual.
    """
    rng = np.random.default_rng(seed)
    distance = np.arange(0, length_km, 0.0025)
    floor = 38 + 3 * np.sin(distance / 4 + rng.uniform(0, 6))
    depth = 2 + (floor - 2) * np.abs(2 * (distance / 0.56 % 1) - 1)
    thermocline = (
        12 + rng.uniform(5, 9) * distance / length_km + np.sin(distance + rng.uniform(0, 6))
    )
    half = rng.uniform(2.5, 4)
    above = (thermocline - depth) / half
    warm, rich = expit(3 * above), expit(8 * (1 - np.abs(above)))
    truth = np.where(above > 1, "surface", np.where(above < -1, "bottom", "productive"))

    def sensed(values: np.ndarray, error: float) -> np.ndarray:
        return values + rng.normal(0, noise * error, len(values))

    def counted(mean: np.ndarray, patchiness: float) -> np.ndarray:
        return rng.poisson(2 * mean * rng.gamma(1 / patchiness, patchiness, len(mean))) / 2

    table = pd.DataFrame(
        {
            "latitude": 54.3 + distance / 111.195,
            "longitude": 6.0,
            "distance_km": distance,
            "depth_m": depth,
            "temperature": sensed(13.5 + warmth / 2 + (5 + warmth / 2) * warm, 0.08),
            "salinity": sensed(34.5 - (0.45 + 0.1 * distance / length_km) * warm, 0.02),
            "oxygen": sensed(215 + (30 - 2 * warmth) * warm + 22 * rich, 2),
            "chlorophyll": sensed(
                0.6 + 0.3 * warm + 3 * rich * (1 + 0.2 * np.sin(1.7 * distance)), 0.12
            ),
            "copepods": counted(2 + 3 * warm + 8 * rich, 0.5),
            "marine_snow": counted(12 - 10 * warm, 1.5),
            "volume_l": 2.0,
            "truth": truth,
        }
    )
    table.attrs["synthetic"] = _NOTE
    table.attrs["units"] = {"temperature": "degC", "oxygen": "umol/L", "chlorophyll": "RFU"}
    return table
