import numpy as np
import pandas as pd
import pytest
import xarray as xr

from jaxphyto.labelled.daylight import calendar_of, day_lengths, light_trends
from jaxphyto.labelled.tables import as_dataset

MIDDLES = xr.date_range("2001-01-01", periods=12, freq="MS") + pd.Timedelta(days=14)
YEARS = {
    "month": {"month": range(1, 13)},
    "starts": {"time": pd.date_range("2003-01-01", periods=12, freq="MS")},
    "ends": {"time": pd.date_range("2003-01-01", periods=12, freq="ME")},
    **{
        c: {"time": xr.date_range("0001-01-01", periods=12, freq="MS", calendar=c)}
        for c in ("360_day", "noleap")
    },
    "months since": {"time": ("time", np.arange(12) + 0.5, {"units": "months since 1955-01-01"})},
    "day of year": {"doy": MIDDLES.day_of_year + 1},
}


@pytest.mark.parametrize("year", YEARS)
def test_any_spelling_of_twelve_months_gives_the_same_days(year):
    data = xr.Dataset(coords=YEARS[year] | {"lat": [50.0]})
    declination = np.radians(-23.44) * np.cos(2 * np.pi * (MIDDLES.day_of_year.values + 10.5) / 365)
    expected = 24 / np.pi * np.arccos(-np.tan(np.radians(50)) * np.tan(declination))
    np.testing.assert_allclose(day_lengths(data).values.ravel(), expected, atol=0.3)
    assert calendar_of(data).step == pytest.approx(30.5, abs=0.6)


def test_bounds_overrule_a_stamp_at_the_end_of_its_month():
    edges = pd.date_range("2003-01-01", periods=13, freq="MS")
    data = xr.Dataset({"bnds": (("time", "side"), np.column_stack([edges[:-1], edges[1:]]))})
    data = data.assign_coords(time=("time", edges[1:], {"bounds": "bnds"}))
    assert float(calendar_of(data).season[0]) == pytest.approx(15.5 / 365, abs=0.002)


def test_the_trend_is_that_of_a_ramp_at_each_place():
    light = xr.DataArray([[10.0, 5], [20, 5], [30, 5]], {"month": [1, 2, 3], "lat": [0.0, 9.0]})
    expected = np.linspace(15, 25, 10_001).std() / 20
    found = light_trends(light.to_dataset(name="i"), light)
    np.testing.assert_allclose(found.sel(month=2), [expected, 0], rtol=1e-3)


@pytest.mark.parametrize(
    ("columns", "step"),
    [
        (
            {
                "lat": [1, 1, 2, 2],
                "time": [
                    "2020-01-01 10:00",
                    "2020-01-02 10:00",
                    "2020-01-01 10:37",
                    "2020-01-02 10:37",
                ],
            },
            1,
        ),
        ({"month": [3, 3, 3], "day": [1, 2, 3]}, 1),
        ({"doy": [9, 9, 9], "hour": [0, 6, 12]}, 0.25),
    ],
)
def test_the_step_of_a_table(columns, step):
    assert calendar_of(as_dataset(columns)).step == pytest.approx(step)


def test_a_time_zone_does_not_move_the_month():
    dates = {"date": ["2001-02-01T00:00+01:00", "2001-03-01T00:00+01:00"]}
    assert float(calendar_of(as_dataset(dates)).season[0]) == pytest.approx(45 / 365, abs=0.005)
