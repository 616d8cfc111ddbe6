import numpy as np
import pandas as pd
import pytest

from jaxphyto.forecast.drivers import Driver, Drivers, Issued
from jaxphyto.forecast.inflow import Discharge, WaterBalance, evaporation, water_balance


def issued_daily(truth, change):
    values = np.lib.stride_tricks.sliding_window_view(truth, 3)[1:, :, None]
    return Issued(np.arange(len(values)), change(values), np.ones(len(values), int))


def test_bias_is_corrected_once_past_pairs_show_it(rng):
    light = rng.uniform(100, 300, 60)
    driver = Driver(pd.Series(light), issued_daily(light, lambda values: values + 35))
    errors = driver.as_issued(np.arange(50), 3)[:, 2, 0] - light[3:53]
    assert errors == pytest.approx([35] * 12 + [0] * 38, abs=1e-9)  # ten pairs, three days on


def test_rain_is_scaled_so_that_dry_days_stay_dry(rng):
    rain = rng.exponential(8, 90) * (rng.random(90) < 0.3)
    driver = Driver(pd.Series(rain), issued_daily(rain, lambda values: 2 * values))
    assert driver.as_issued(np.arange(60, 80), 3)[:, 0, 0] == pytest.approx(rain[61:81])


def test_yesterdays_issue_stands_in_for_a_missing_one():
    issued = Issued(np.array([4]), np.array([[[1.0], [2.0], [3.0]]]), np.array([1]))
    found = Driver(pd.Series(np.ones(9)), issued).as_issued(np.array([3, 5]), 3)[..., 0]
    np.testing.assert_array_equal(found, [[np.nan] * 3, [2, 3, np.nan]])


def test_a_drivers_own_forecast_covers_its_future(lake, rng):
    observed = lake.set_index("date")[["air_temp_C"]]
    days = np.arange(100, 350)
    members = Drivers(observed, ["air_temp_C"], {}, None, 3, rng).ahead(days)[0]
    later = observed.air_temp_C.to_numpy()[days[:, None] + [1, 2, 3]]
    low, high = np.quantile(members, [0.05, 0.95], axis=-1)
    assert 0.8 < np.mean((low < later) & (later < high)) < 0.96


def test_the_discharge_model_is_recovered_and_follows_the_rain(rng):
    rain, flow = rng.exponential(3, 2000), np.ones(2000)
    for day in range(1, 2000):
        flow[day] = 0.1 + 0.8 * flow[day - 1] + 0.05 * rain[day - 1] + rng.normal(0, 0.02)
    table = pd.DataFrame({"q": flow, "p": rain})
    known = Discharge("q", "p").history(table, table)[1]
    assert known[-1, 2:] == pytest.approx([0.1, 0.8, 0.05, 0.02], rel=0.06)

    given = Discharge("q", "p", (0.1, 0.5, 2.0, 1.0))
    known = given.history(table, table)[1][-1:]
    ahead = given.ahead(known, None, {"p": np.full((1, 3, 1), 4.0)}, np.c_[[0, 0, -99]])
    first = 0.1 + 0.5 * flow[-1] + 2 * rain[-1]
    assert ahead.ravel() == pytest.approx([first, 0.1 + 0.5 * first + 8, 0])


def test_the_water_balance_by_hand():
    runoff, stores = water_balance(np.array([0, 40.0]), np.array([4.0, 0]), 52, 52.0, 0.0)
    dried = 52 * np.exp(-4 / 52)
    assert stores[0] == pytest.approx([dried, 0])
    assert runoff == pytest.approx([0, 0.3 * (dried + 40 - 52)])


def test_without_evaporation_all_rain_runs_off(rng):
    rain = rng.exponential(3, 300)
    runoff, stores = water_balance(rain, np.zeros(300), 52, 52.0, 0.0)
    assert runoff.sum() + stores[-1, 1] == pytest.approx(rain.sum())


def test_evaporation_by_hand():
    # At 45.72 N in mid-July, 40.6 MJ/m2 reach the air, and these extremes let 22.3 through.
    longwave = 4.903e-9 * 293.86**4 * (0.34 - 0.14 * 1.684**0.5) * (1.35 * 22.3 / 30.45 - 0.35)
    expected = 1.26 * 0.150 / (0.150 + 0.066) * (0.77 * 22.3 - longwave) / 2.45
    assert evaporation(14.8, 26.6, 196, 45.72) == pytest.approx(expected, rel=0.01)


def test_beaverdams_inflow_follows_the_authors_with_less_water(shared):
    table = pd.read_csv(shared / "lakes/bvr_history_2013_2019.csv", index_col=0, parse_dates=True)
    catchment = WaterBalance("precip_mm", "air_temp_min_C", "air_temp_max_C", 2.27, 37.31)
    ours = catchment.history(table, table)[0] * 86400
    assert np.corrcoef(ours, table.tmwb_inflow_m3d)[0, 1] > 0.9
    assert 0.4 < ours.sum() / table.tmwb_inflow_m3d.sum() < 0.8


def test_a_first_frost_is_not_floored_at_zero():
    driver = Driver(pd.Series(np.arange(30.0, 0, -1)), None)
    assert (driver.continued(np.array([29]), np.full((1, 2, 1), -4.0), np.zeros(441)) == -4).all()
