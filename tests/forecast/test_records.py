import numpy as np
import pandas as pd
import pytest

import jaxphyto
from jaxphyto import Forecaster, InputError
from jaxphyto.forecast import WaterBalance

Y = "chla_ugL"


def record(data, target=Y, **settings):
    return Forecaster().fit(data, target, **settings).records_


@pytest.fixture
def targets(lake):
    """Two sites that end on different days, in the challenges' long form."""
    long = lake.melt("date", [Y, "air_temp_C"], value_name="observation")
    long = long.rename(columns={"date": "datetime"}).assign(duration="P1D", depth_m=1.6)
    sites = [long.assign(site_id="A"), long[long.datetime <= "2019-12-20"].assign(site_id="B")]
    return pd.concat(sites).assign(project_id="vera4cast")


@pytest.mark.parametrize("split", [False, True])
def test_readings_become_daily_means_without_an_unfinished_last_day(split):
    times = pd.date_range("2021-06-01", "2021-06-20 09:00", freq="10min")
    readings = pd.DataFrame({"time": times, Y: times.day + times.hour / 23})
    if split:
        readings = readings.assign(date=times.strftime("%d.%m.%Y"), time=times.strftime("%H:%M"))
    found = record(readings)
    assert found.sites["site"][Y].to_numpy() == pytest.approx(np.arange(1, 20) + 0.5)
    assert "2021-06-20 was left out: its readings stop at 09:00." in found.notes
    assert found.rows_dropped == 55
    assert record(readings[:-56]).last_day == pd.Timestamp("2021-06-19")


def test_sites_share_one_reference_time_in_a_valid_submission(targets, shared):
    result = Forecaster().fit(targets, Y, "air_temp_C").forecast()
    submission = result.submission("mine", variable="Chla_ugL_mean")
    assert set(submission) == set(pd.read_csv(shared / "formats/vera_forecast_example_fdom.csv"))
    single = ["project_id", "model_id", "reference_datetime", "duration", "family", "depth_m"]
    assert submission[single].drop_duplicates().to_numpy().tolist() == [
        ["vera4cast", "mine", "2019-12-31 00:00:00", "P1D", "ensemble", 1.6]
    ]
    assert len(submission.drop_duplicates(["site_id", "datetime", "parameter"])) == 2 * 14 * 441
    means = submission.groupby(["site_id", "datetime"]).prediction.mean()
    assert means.to_numpy() == pytest.approx(result.summary["mean"])
    behind = f"{result.summary.data_age_days.iloc[-1]} days before the issue date"
    assert any(note.startswith("B:") and behind in note for note in result.notes)


def test_a_site_is_forecast_as_if_it_were_alone(targets, lake):
    many = Forecaster().fit(targets, Y).forecast().members[:14]
    assert many == pytest.approx(Forecaster().fit(lake, Y).forecast().members)
    assert list(record(targets, sites="b").sites) == ["B"]


def test_depths_are_not_averaged(targets, lake):
    later = targets.datetime + pd.Timedelta(minutes=2)
    both = pd.concat([targets, targets.assign(depth_m=9.0, observation=99.0, datetime=later)])
    np.testing.assert_array_equal(record(both, level=1.5).sites["A"][Y], lake[Y])
    with pytest.raises(InputError, match="Choose one with --level"):
        record(both)


def test_other_columns_do_not_mislead(lake):
    others = {"deployment_date": lake.date[0], "river (m3/s)": lake.discharge_cms}
    table = pd.DataFrame(others | {"depth_m": np.linspace(1.5, 3, len(lake))}).join(lake)
    found = record(pd.concat([table, table[:10]]))
    np.testing.assert_array_equal(found.sites["site"][Y], lake[Y])


def test_partial_days_are_left_out_and_a_spike_on_the_last_is_named():
    times = pd.date_range("2021-06-01", "2021-06-20 23:00", freq="h")
    readings = pd.DataFrame({"time": times, Y: np.r_[np.ones(len(times) - 1), 500]})
    found = record(readings[(times.day != 9) | (times.hour > 20)])
    assert list(found.sites["site"].index[found.sites["site"][Y].isna()].day) == [9]
    assert any("readings of up to 500" in note for note in found.notes)


def test_the_water_balance_refuses_to_average_rain(lake):
    catchment = WaterBalance("precip_mm", "air_temp_min_C", "air_temp_max_C", 2, 37)
    noon = lake[["date", "precip_mm"]].assign(date=lake.date + pd.Timedelta(hours=12))
    with pytest.raises(InputError, match="each day's total"):
        Forecaster(inflow=catchment).fit(pd.concat([lake, noon]), Y)


@pytest.mark.parametrize("spelling", ["%m/%d/%Y %I:%M:%S %p", "%d.%m.%y %H:%M", "%m/%d/%y"])
def test_dates_as_sondes_write_them(lake, spelling):
    found = record(lake.assign(date=lake.date.dt.strftime(spelling)))
    assert found.sites["site"].index.equals(pd.DatetimeIndex(lake.date))


def test_a_sensor_may_begin_late(lake, tmp_path):
    lake.assign(**{Y: lake[Y][200:]}).to_csv(tmp_path / "r.csv", na_rep="NA", index=False)
    assert len(record(jaxphyto.read(tmp_path / "r.csv")).sites["site"]) == 165


def test_history_comes_first_in_the_records_units(lake):
    recent = lake[200:].rename(columns={Y: "chl (ug/L)"})
    earlier = pd.DataFrame({"Date": lake.date[::7], "cast (mg/L)": 0.002})
    found = record(recent, "chl", history=earlier, history_target="cast").sites["site"].chl
    assert found[:"2019-07-19"].dropna().to_numpy() == pytest.approx([2] * 29)
    assert found.iloc[203] == lake[Y][203]
    with pytest.raises(InputError, match="--history-target"):
        record(recent, "chl", history=earlier)


def test_a_saved_forecaster_gives_the_same_forecast(targets, tmp_path):
    fitted = Forecaster(horizon=5, threshold=9.0).fit(targets, Y, "air_temp_C")
    jaxphyto.save(fitted, tmp_path / "model")
    loaded = jaxphyto.load(tmp_path / "model")
    pd.testing.assert_frame_equal(loaded.forecast().submission(), fitted.forecast().submission())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(columns="date"), "no column of dates"),
        (lambda t: t.assign(date=t.date.astype(str).replace("2019-02-03", "2019-02-30")), "02-30"),
        (lambda t: t[:6], "too short"),
        (lambda t: t.assign(**{Y: 0.0}), "above zero"),
        (lambda t: t.assign(**{Y: np.log(t[Y] / 9)}), "below zero"),
        (lambda t: pd.concat([t.assign(pond="a"), t.assign(pond="b")]), "once for each pond"),
    ],
)
def test_bad_records_name_the_cause(lake, change, message):
    with pytest.raises(InputError, match=message):
        Forecaster().fit(change(lake), Y).forecast()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"horizon": 0}, "horizon must be"),
        ({"horizon": 10**6}, "horizon must be"),
        ({"step": 7}, "--model paper"),
        ({"model": "paper", "step": 3}, "1, 7, 14"),
        ({"threshold": np.nan}, "threshold"),
    ],
)
def test_bad_settings_name_the_cause(lake, settings, message):
    with pytest.raises(InputError, match=message):
        Forecaster(**settings).fit(lake, Y)
