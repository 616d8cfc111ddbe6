"""What breaks forecasts in practice: leaks from the future, gaps, and awkward drivers."""

import numpy as np
import pandas as pd
import pytest

from jaxphyto import Forecaster, InputError
from jaxphyto.forecast import Discharge, WaterBalance

Y, LIGHT = "chla_ugL", "shortwave_Wm2"
VALUES = ["mean", "median", "lower", "upper", "chance_of_bloom"]
GAUGE = Discharge("discharge_cms", "precip_mm")
CATCHMENT = WaterBalance("precip_mm", "air_temp_min_C", "air_temp_max_C", 2.0, 37.0)
both = pytest.mark.parametrize("model", ["default", "paper"])


def forecast(model, record, drivers=(), future=None):
    settings = {"sampler": "sequential"} if model == "paper" else {}
    result = Forecaster(model, **settings).fit(record, Y, drivers).forecast(future)
    assert (result.members >= 0).all()
    assert np.isfinite(result.members).all()
    assert result.summary.notna().all(axis=None)
    return result


def days_ahead(lake, days=14, members=1, **drivers):
    dates = pd.date_range(lake.date.max(), periods=days + 1)[1:]
    rows = pd.MultiIndex.from_product([range(members), dates], names=["member", "date"])
    return pd.DataFrame(drivers, rows).reset_index()


@pytest.mark.parametrize(
    "settings",
    [
        {"inflow": GAUGE},
        {"inflow": CATCHMENT},
        {"model": "paper", "inflow": GAUGE},
        {"model": "paper", "inflow": CATCHMENT, "step": 7, "select_drivers": True},
    ],
)
def test_nothing_after_an_issue_day_changes_its_forecast(lake, weather, rng, settings):
    day, record = pd.Timestamp("2019-08-20"), lake.copy()
    record.loc[record.date.between("2019-08-18", "2019-08-24"), [Y, "discharge_cms"]] = np.nan

    def issued(record, future, end):
        result = Forecaster(**settings).fit(record, Y, LIGHT).hindcast("2019-08-10", end, future)
        tables = result.table[["issue_date", "threshold", *VALUES]], result.uncertainty
        return [each[each.issue_date <= day] for each in tables]

    altered, later = record.copy(), weather.copy()
    numbers = record.columns[1:]
    altered.loc[record.date > day, numbers] = rng.uniform(0, 500, ((record.date > day).sum(), 7))
    later.loc[weather.issue_date > day, [LIGHT, "precip_mm"]] *= 9
    expected = issued(record, weather, "2019-09-10")
    for found in (
        issued(record.assign(**{Y: record[Y].mask(record.date > day)}), weather, day),
        issued(altered, later, "2019-09-10"),
        issued(record[record.date <= day], weather[weather.issue_date <= day], day),
    ):
        for ours, theirs in zip(found, expected, strict=True):
            pd.testing.assert_frame_equal(ours, theirs, check_exact=True)


def test_a_forecast_is_the_hindcast_of_its_day(lake, weather):
    past = Forecaster().fit(lake, Y, LIGHT).hindcast("2019-07-01", "2019-07-01", weather)
    live = forecast("default", lake[lake.date <= "2019-07-01"], LIGHT, weather)
    assert live.summary[VALUES].to_numpy() == pytest.approx(past.table[VALUES][::3].to_numpy())


def test_a_hindcast_refuses_drivers_without_issue_dates(lake):
    with pytest.raises(InputError, match="no column issue_date"):
        Forecaster().fit(lake, Y, LIGHT).hindcast("2019-07-01", "2019-07-09", lake)


@both
def test_absent_shuffled_and_repeated_rows_are_gaps_in_real_time(lake, model):
    gapped = lake.copy()
    gapped.loc[np.r_[100:160, 355:363], gapped.columns[1:]] = np.nan
    present = gapped.dropna(subset=LIGHT)
    messy = pd.concat([present, present[5:20]]).sample(frac=1, random_state=0)
    expected = forecast(model, gapped, LIGHT).members
    assert forecast(model, messy, LIGHT).members == pytest.approx(expected)
    closed_up = present.assign(date=lake.date[-len(present) :].to_numpy())
    assert forecast(model, closed_up, LIGHT).members != pytest.approx(expected, rel=1e-3)


@both
def test_a_driver_missing_on_one_day_shifts_nothing(lake, model):
    holed = lake.assign(**{LIGHT: lake[LIGHT].mask(lake.index == 50)})
    expected = forecast(model, lake, LIGHT).summary["mean"].to_numpy()
    assert forecast(model, holed, LIGHT).summary["mean"].to_numpy() == pytest.approx(
        expected, rel=0.01
    )


@pytest.mark.parametrize("settings", [{}, {"model": "paper", "step": 7}, {"model": "paper"}])
def test_samples_with_no_regular_step(shared, settings):
    river = pd.read_csv(shared / "lakes/canning_river_weekly.csv")
    result = (
        Forecaster(**settings)
        .fit(river, "chla", "temperature")
        .hindcast("2022-01-01", "2024-12-01")
    )
    scores = result.scores.query("period == 'all' and horizon_days == 14").iloc[0]
    assert scores.skill > (-0.2 if settings else 0)  # the paper's model need not beat its null
    assert scores.coverage > 0.85


@both
def test_future_drivers_absent_short_or_lacking_a_member(lake, model):
    said = f"{LIGHT} had no issued forecast"
    assert f"{said}, and" in " ".join(forecast(model, lake, LIGHT).notes)
    whole = days_ahead(lake, members=3, **{LIGHT: 150.0})
    full = forecast(model, lake, LIGHT, whole)
    assert said not in " ".join(full.notes)
    assert forecast(model, lake, LIGHT, whole.query("member != 1")).members == pytest.approx(
        full.members
    )
    short = forecast(model, lake, LIGHT, days_ahead(lake, 7, **{LIGHT: 150.0}))
    assert f"{said} for 50%" in " ".join(short.notes)
    assert short.members[:7] == pytest.approx(full.members[:7], rel=1e-4)
    assert (
        short.uncertainty[f"driver {LIGHT}"].iloc[-1]
        > 1e-6
        > full.uncertainty[f"driver {LIGHT}"].max()
    )
    with pytest.raises(InputError, match=f"none of {LIGHT}"):
        forecast(model, lake, LIGHT, days_ahead(lake, wind=1.0))


@both
def test_drivers_far_outside_their_range_are_held_and_named(lake, model):
    wild = forecast(model, lake, LIGHT, days_ahead(lake, **{LIGHT: 1e7}))
    assert wild.summary["median"].max() < 3 * lake[Y].max()
    assert "far outside its range" in " ".join(wild.notes)


@both
def test_a_driver_that_never_varied_changes_nothing(lake, model):
    dry = forecast(model, lake.assign(rain=0.0), "rain", days_ahead(lake, rain=30.0))
    expected = forecast(model, lake).summary["mean"].to_numpy()
    assert dry.summary["mean"].to_numpy() == pytest.approx(expected, rel=0.02)


@both
def test_the_mean_is_the_members_and_not_their_median(lake, model):
    result = forecast(model, lake)
    assert result.summary["mean"].to_numpy() == pytest.approx(result.members.mean(axis=1))
    assert result.summary["median"].to_numpy() == pytest.approx(np.median(result.members, axis=1))
    assert result.summary["mean"].iloc[-1] > result.summary["median"].iloc[-1]


@both
def test_zeros_give_no_negative_limits(lake, model):
    falling = (lake[Y] - np.linspace(0, 14, len(lake))).clip(lower=0)
    assert falling[-20:].max() == 0
    summary = forecast(model, lake.assign(**{Y: falling})).summary
    assert (summary.lower == 0).all()
    assert summary["median"][0] < 0.2


@both
@pytest.mark.parametrize("start", [0, 100])
def test_a_long_flat_stretch(lake, model, start):
    stuck = lake.assign(**{Y: lake[Y].where(lake.index < start, 5).astype("float32")})
    assert forecast(model, stuck).summary["median"][0] == pytest.approx(5, rel=0.02)


@both
def test_all_models_are_scored_on_the_same_dates(lake, model):
    result = Forecaster(model).fit(lake, Y, exclude="2019-06-10:2019-06-19")
    result = result.hindcast("2019-01-01", "2019-07-01")
    assert (result.scores.groupby(["period", "horizon_days"]).forecasts.nunique() == 1).all()
    assert result.table.query("'2019-06-10' <= date <= '2019-06-19'").observed.isna().all()
    assert result.table[VALUES].notna().all(axis=None)
    assert "Days without a forecast: 9." in result.notes


def test_a_sudden_bloom_leaves_the_mean_within_reason(lake):
    record = lake.assign(**{Y: np.r_[lake[Y][:-3], 2, 14, 75]})
    result = forecast("default", record)
    assert (result.summary["mean"] < result.summary.upper).all()
    assert result.members.max() < 6 * 75


def test_a_start_in_air_is_outgrown(falling_creek):
    def crps(first):
        record = falling_creek.assign(**{Y: falling_creek[Y].mask(falling_creek.index < 30, first)})
        table = Forecaster().fit(record, Y).hindcast("2019-09-01", "2020-06-15").table
        return table.query("model == 'default'").crps.mean()

    assert crps(0.001) < 1.1 * crps(falling_creek[Y])


def test_a_fresh_issue_beats_one_that_has_nearly_run_out(lake):
    today, day = lake.date.max(), pd.Timedelta(days=1)
    old = days_ahead(lake, 1, issue_date=today - 13 * day, **{LIGHT: 10.0})
    new = days_ahead(lake, issue_date=today + day, **{LIGHT: 150.0})
    expected = forecast("paper", lake, LIGHT, new.drop(columns="issue_date")).members
    assert forecast("paper", lake, LIGHT, pd.concat([old, new])).members == pytest.approx(expected)


def test_a_driver_that_begins_later_is_left_out_and_named(lake):
    late = lake.assign(**{LIGHT: lake[LIGHT].where(lake.index > 300)})
    result = Forecaster("paper").fit(late, Y, LIGHT).hindcast("2019-08-20", "2019-08-20")
    assert result.notes[1:] == [f"Not used, for lack of earlier values: {LIGHT}."]


def test_selection_waits_until_a_young_record_allows_it(lake):
    forecaster = Forecaster("paper", select_drivers=True, sampler="sequential").fit(
        lake[:60], Y, LIGHT
    )
    assert forecaster.forecast(track_days=365).track_record.table.issue_date.min().day == 12
