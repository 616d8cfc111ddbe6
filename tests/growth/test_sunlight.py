import jax
import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from jaxphyto import growth


@pytest.mark.parametrize("year", [360, 365, 366])
def test_day_length_at_the_solstices(year):
    latitudes = np.array([-90, -70, 0, 45, 70, 90])
    at_45 = 24 / np.pi * np.arccos(-np.tan(np.radians(23.44)))
    june, december = (growth.day_length(latitudes, share * year, year) for share in (0.471, 0.972))
    np.testing.assert_allclose(june, [0, 0, 12, at_45, 24, 24], atol=0.02)
    np.testing.assert_allclose(december, 24 - june, atol=0.02)


@jax.jit
def hours_and_slopes(latitude, day, mean):
    def hours(latitude, day, mean):
        return growth.hourly_light(mean, growth.day_length(latitude, day))

    return hours(latitude, day, mean), jax.jacrev(hours, (0, 1, 2))(latitude, day, mean)


@given(st.floats(-90, 90), st.floats(0, 365), st.floats(0, 300, allow_subnormal=False))
def test_hours_keep_the_daily_mean_and_have_gradients(latitude, day, mean):
    values, slopes = hours_and_slopes(latitude, day, mean)
    assert values.min() >= 0
    assert float(values.mean()) == pytest.approx(mean, rel=1e-5, abs=1e-30)
    assert np.isfinite(slopes).all()


def test_eq6():
    assert growth.diurnal_light(50.0, 10.0, 9.0) == pytest.approx(
        12 * np.pi * 50 / 10 * np.sin(np.pi * 2 / 10)
    )
    assert growth.diurnal_light(50.0, 10.0, 6.9) == 0


@pytest.mark.parametrize("x64", [False, True])
@pytest.mark.parametrize(
    ("ratio", "hours", "spread"), [(0.01, 12, 0), (1, 24, 0), (20, 6, 0), (2, 15, 0.3), (5, 9, 0.8)]
)
def test_mean_limitation_matches_quadrature(ratio, hours, spread, x64):
    def one_day(mean):
        peak = 12 * np.pi * mean / hours
        return (
            integrate.quad(lambda t: 1 - np.exp(-peak * np.sin(np.pi * t / hours)), 0, hours)[0]
            / 24
        )

    expected = one_day(ratio)
    if spread:
        expected = stats.gamma(spread**-2, scale=ratio * spread**2).expect(one_day)
    with jax.enable_x64(x64):
        found = growth.mean_light_limitation(ratio * 30.0, 30.0, float(hours), float(spread))
    assert float(found) == pytest.approx(expected, rel=1e-3)


def test_eq6_against_real_hourly_radiation(shared):
    light = 0.43 / 3600 * xr.load_dataset(shared / "ocean/hourly_shortwave_13W.nc").ssr.clip(min=0)
    hourly = light.values.reshape(59, 24, 8)
    daily, lengths = (
        hourly.mean(axis=1),
        growth.day_length(light.latitude.values, np.arange(59)[:, None] + 0.5),
    )
    real = np.mean(1 - np.exp(-hourly / 34.3), axis=(0, 1))
    np.testing.assert_allclose(
        growth.mean_light_limitation(daily, 34.3, lengths).mean(axis=0), real, rtol=0.08
    )
    assert (np.mean(1 - np.exp(-daily / 34.3), axis=0) > 1.15 * real).all()
