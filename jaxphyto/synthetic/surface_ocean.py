"""A synthetic ocean with the size and distributions of Holder and Gnanadesikan's (2021)."""

from collections.abc import Mapping

import jax
import numpy as np
import xarray as xr
from scipy.interpolate import PchipInterpolator
from scipy.special import ndtr, ndtri

from jaxphyto.core.variables import Variable
from jaxphyto.growth import GrowthLaw
from jaxphyto.labelled.samples import take_samples
from jaxphyto.synthetic.fields import smooth_field

PAPER_CONSTANTS = {"scale": 1.9e-6, "k_po4": 1e-7, "k_fe": 2e-10, "k_irr_mix": 34.3}
_SCALE, _K_PO4, _K_FE, _K_LIGHT = PAPER_CONSTANTS.values()
PAPER_LAW = GrowthLaw(_SCALE, {"po4": _K_PO4, "fe": _K_FE}, _K_LIGHT)
UNITS = {
    "po4": "mol kg-1",
    "fe": "mol kg-1",
    "irr_mix": "W m-2",
    "sst": "degC",
    "biomass": "mol kg-1",
    "chlorophyll": "ug kg-1",
}
_QUANTILES = {  # the least value, the quartiles and the greatest
    "po4": [6.5e-9, 6.1e-8, 4.7e-7, 1.08e-6, 2.09e-6],
    "fe": [4.3e-11, 7.5e-11, 1.05e-10, 1.9e-10, 2.87e-9],
    "irr_mix": [0, 8.5, 39.7, 64.4, 107.8],
}
_OCEAN_CELLS = 6444


def ocean(seed: int = 0) -> xr.Dataset:
    """Twelve months of synthetic phosphate, iron, light, `sst` and the `biomass` of Eq. 1.

    The 80 x 120 grid has 6,444 ocean cells, among invented continents. Each driver has the
    range and quartiles of the paper's model output, and about its correlations.
    """
    rng = np.random.default_rng(seed)
    month, lat, lon = np.arange(1, 13), np.linspace(-79, 79, 80), np.arange(1.5, 360, 3)
    shape = (len(month), len(lat), len(lon))
    height = smooth_field(shape[1:], 6, rng) + 0.2 * smooth_field(shape[1:], 1.5, rng)
    wet = np.broadcast_to(height < np.sort(height, axis=None)[_OCEAN_CELLS], shape)

    def weather() -> np.ndarray:
        """A lasting pattern, and a yearly cycle whose strength and timing vary by place."""
        lasting, cosine, sine = smooth_field((3, *shape[1:]), 4, rng)
        season = 2 * np.pi * month[:, None, None] / 12
        return lasting + 0.5 * (cosine * np.cos(season) + sine * np.sin(season))

    # Only the order of these patterns matters: the values come from the paper's quantiles.
    sun = 23.4 * np.sin(2 * np.pi * (month[:, None, None] - 3.2) / 12)
    poleward = np.abs(lat[:, None]) / 45
    patterns = {"irr_mix": 0.55 * weather() - np.abs(lat[:, None] - sun) / 20}
    patterns["po4"] = weather() + 1.5 * poleward
    patterns["fe"] = weather() + 0.5 * height
    scores = np.stack([_normal_scores(patterns[name][wet]) for name in _QUANTILES])

    fields = xr.Dataset(
        coords={
            "month": month,
            "lat": ("lat", lat, {"units": "degrees_north"}),
            "lon": ("lon", lon, {"units": "degrees_east"}),
        },
        attrs={"title": "Synthetic ocean", "synthetic": "All of these data are synthetic."},
    )
    for name, driver in zip(_QUANTILES, _drivers_from(scores), strict=True):
        values = np.full(shape, np.nan)
        values[wet] = driver
        fields[name] = (("month", "lat", "lon"), values, {"units": UNITS[name]})
    warmth = 28 * np.cos(np.radians(np.abs(lat[:, None] - sun / 4).clip(max=90))) ** 2 + weather()
    sst = (
        ("month", "lat", "lon"),
        np.where(wet, warmth.clip(min=-1.8), np.nan),
        {"units": UNITS["sst"]},
    )
    return scenario1(fields).assign(sst=sst)


def paper_drivers(
    fields: xr.Dataset,
    phosphate: str = "po4",
    iron: str = "fe",
    light: str = "irr_mix",
    temperature: str | None = None,
) -> xr.Dataset:
    """Any drivers as po4, fe, irr_mix and, if it is named, sst, in the paper's units."""
    given = {"po4": phosphate, "fe": iron, "irr_mix": light, "sst": temperature}
    note = {"synthetic": "The biomass is synthetic, made from the given drivers."}
    drivers = xr.Dataset(attrs=note | fields.attrs)
    for name, source in given.items():
        if source:
            wanted = Variable(source, UNITS[name], nonnegative=name != "sst")
            samples = take_samples(fields, [wanted])
            drivers[name] = samples.shaped(samples.columns[source], wanted)
    return drivers


def scenario1(fields: xr.Dataset) -> xr.Dataset:
    """Fields of po4, fe and irr_mix, with the `biomass` of Eq. 1."""
    data = paper_drivers(fields)
    samples = take_samples(data, [Variable(name) for name in _QUANTILES])
    biomass = Variable("biomass", UNITS["biomass"])
    return data.assign(biomass=samples.shaped(paper_law(samples.columns), biomass))


def paper_law(drivers: Mapping[str, np.ndarray]) -> np.ndarray:
    """Eq. 1 with the paper's constants, for po4 and fe in mol/kg and irr_mix in W/m2."""
    with jax.enable_x64(True):
        return np.asarray(PAPER_LAW(drivers, drivers["irr_mix"]))


def _normal_scores(values: np.ndarray) -> np.ndarray:
    return ndtri((values.argsort().argsort() + 0.5) / len(values))


def _drivers_from(scores: np.ndarray) -> np.ndarray:
    """Mix the scores, again and again, until the skewed values have the paper's correlations."""
    wanted = mixing = np.array([[1, -0.20, -0.46], [-0.20, 1, -0.13], [-0.46, -0.13, 1]])
    independent = np.linalg.solve(np.linalg.cholesky(np.cov(scores)), scores)
    for _ in range(3):
        mixed = map(_normal_scores, np.linalg.cholesky(mixing) @ independent)
        values = np.stack(list(map(_with_quantiles, mixed, _QUANTILES.values())))
        mixing = mixing + wanted - np.corrcoef(values)
    return values


def _with_quantiles(scores: np.ndarray, quantiles: list[float]) -> np.ndarray:
    knots = [scores.min(), *ndtri([0.25, 0.5, 0.75]), scores.max()]
    if quantiles[0] > 0:
        return np.exp(PchipInterpolator(knots, np.log(quantiles))(scores))
    return np.maximum(PchipInterpolator(ndtr(knots), quantiles)(ndtr(scores)), 0)
