import numpy as np
import pytest

from jaxphyto import InputError
from jaxphyto.core.units import convert


@pytest.mark.parametrize(
    ("source", "target", "factor"),
    [
        ("mol m-3", "mol kg-1", 1 / 1025),
        ("umol/kg", "mmol m^-3", 1.025),
        ("micromoles_per_liter", "nM", 1000),
        ("µM", "mol m-3", 1e-3),
        ("mg Chl m^-3", "ug/L", 1),
        ("mmol C m^-3", "molC/m3", 1e-3),
        ("mg.m-3", "mg/L", 1e-3),
        ("cm", "m", 0.01),
        ("h-1", "1/day", 24),
        ("degrees C", "K", 274.15),
        ("K", "degC", -272.15),
        ("widgets", "widgets", 1),
        ("UMOL/KG", "micromoles_per_kilogram", 1),
        ("µg l⁻¹", "mg/m³", 1),
        ("milligram m-3", "ug Chla/L", 1),
        ("Celsius", "Deg C", 1),
        ("1e-3", "PSU", 1),
        ("db", "decibars", 1),
        ("mg/l as N", "ug N/L", 1000),
        ("ug-at/L", "uM", 1),
        ("NTU", "ntu", 1),
    ],
)
def test_known_factors(source, target, factor):
    assert convert(np.ones(1), source, target) == pytest.approx(factor, rel=1e-12)


def test_only_light_converts_between_photons_and_watts():
    assert convert(np.ones(1), "W m-2", "uE m-2 s-1", light=True) == pytest.approx(4.6)
    with pytest.raises(InputError):
        convert(np.ones(1), "W m-2", "umol m-2 s-1")


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("mmol C m-3", "mmol N m-3"),
        ("ug/L", "uM"),
        ("mg NO3/L", "mg N/L"),
        ("ml/l", "mg/l"),
        ("widgets", "m"),
        ("((", "m"),
        ("9**9**9**9", "m"),
        ("psu", "mg/L"),
        ("MM", "uM"),
    ],
)
def test_refusals(source, target):
    with pytest.raises(InputError, match="Cannot convert"):
        convert(np.ones(1), source, target)
