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
_DRIVERS = {  # units, then the least value, the quartiles and the greatest
    "po4": ("mol kg-1", [6.5e-9, 6.1e-8, 4.7e-7, 1.08e-6, 2.09e-6]),
    "fe": ("mol kg-1", [4.3e-11, 7.5e-11, 1.05e-10, 1.9e-10, 2.87e-9]),
    "irr_mix": ("W m-2", [0, 8.5, 39.7, 64.4, 107.8]),
}
_OCEAN_CELLS = 6444


def ocean(seed: int = 0) -> xr.Dataset:
    """Twelve months of synthetic phosphate, iron, light and the `biomass` of Eq. 1.

    The 80 x 120 grid has 6,444 ocean cells, among invented continents. Each driver has the
    range and quartiles of the paper's model output, and about its correlations.
    """
    rng = np.random.default_rng(seed)
    month, lat, lon = np.arange(1, 13), np.linspace(-79, 79, 80), np.arange(1.5, 360, 3)
    shape = (len(month), len(lat), len(lon))
    height = smooth_field(shape[1:], 6, rng) + 0.2 * smooth_field(shape[1:], 1.5, rng)
    wet = np.broadcast_to(height < np.sort(height, axis=None)[_OCEAN_CELLS], shape)

    def weather() -> np.ndarray:
        return smooth_field(shape[1:], 4, rng) + 0.5 * smooth_field(shape, 3, rng)

    # Only the order of these patterns matters: the values come from the paper's quantiles.
    sun = 23.4 * np.sin(2 * np.pi * (month[:, None, None] - 3.2) / 12)
    poleward = np.abs(lat[:, None]) / 45
    patterns = {"irr_mix": 0.55 * weather() - np.abs(lat[:, None] - sun) / 20}
    patterns["po4"] = weather() + 1.5 * poleward
    patterns["fe"] = weather() + 0.5 * height
    scores = np.stack([_normal_scores(patterns[name][wet]) for name in _DRIVERS])
    scores = _with_correlations(scores)

    fields = xr.Dataset(
        coords={
            "month": month,
            "lat": ("lat", lat, {"units": "degrees_north"}),
            "lon": ("lon", lon, {"units": "degrees_east"}),
        },
        attrs={"title": "Synthetic ocean", "synthetic": "All of these data are synthetic."},
    )
    for (name, (units, quantiles)), score in zip(_DRIVERS.items(), scores, strict=True):
        values = np.full(shape, np.nan)
        values[wet] = _with_quantiles(score, quantiles)
        fields[name] = (("month", "lat", "lon"), values, {"units": units})
    return scenario1(fields)


def scenario1(
    fields: xr.Dataset, phosphate: str = "po4", iron: str = "fe", light: str = "irr_mix"
) -> xr.Dataset:
    """Any drivers as po4, fe and irr_mix in the paper's units, with the `biomass` of Eq. 1."""
    wanted = {
        name: Variable(given, units, nonnegative=True)
        for given, (name, (units, _)) in zip(
            (phosphate, iron, light), _DRIVERS.items(), strict=True
        )
    }
    samples = take_samples(fields, list(wanted.values()))
    rows = {name: samples.columns[variable.name] for name, variable in wanted.items()}
    data = xr.Dataset({name: samples.shaped(rows[name], each) for name, each in wanted.items()})
    data["biomass"] = samples.shaped(paper_law(rows), Variable("biomass", "mol kg-1"))
    note = "The biomass is synthetic, made from the given drivers."
    return data.assign_attrs({"synthetic": note} | fields.attrs)


def paper_law(drivers: Mapping[str, np.ndarray]) -> np.ndarray:
    """Eq. 1 with the paper's constants, for po4 and fe in mol/kg and irr_mix in W/m2."""
    scale, k_po4, k_fe, k_light = PAPER_CONSTANTS.values()
    with jax.enable_x64(True):
        law = GrowthLaw(scale, {"po4": k_po4, "fe": k_fe}, k_light)
        return np.asarray(law(drivers, drivers["irr_mix"]))


def _normal_scores(values: np.ndarray) -> np.ndarray:
    return ndtri((values.argsort().argsort() + 0.5) / len(values))


def _with_correlations(scores: np.ndarray) -> np.ndarray:
    """Mix the scores so that the skewed values come near the paper's -0.20, -0.46 and -0.13."""
    wanted = np.array([[1, -0.28, -0.49], [-0.28, 1, -0.16], [-0.49, -0.16, 1]])
    independent = np.linalg.solve(np.linalg.cholesky(np.cov(scores)), scores)
    return np.stack([_normal_scores(each) for each in np.linalg.cholesky(wanted) @ independent])


def _with_quantiles(scores: np.ndarray, quantiles: list[float]) -> np.ndarray:
    knots = [scores.min(), *ndtri([0.25, 0.5, 0.75]), scores.max()]
    if quantiles[0] > 0:
        return np.exp(PchipInterpolator(knots, np.log(quantiles))(scores))
    return np.maximum(PchipInterpolator(ndtr(knots), quantiles)(ndtr(scores)), 0)
