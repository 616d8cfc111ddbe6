import numpy as np
import pandas as pd
import pytest
import xarray as xr

from jaxphyto import InputError, Light
from jaxphyto.core.variables import Variable
from jaxphyto.labelled.samples import take_samples


def amount(values):
    return take_samples({"n": values}, [Variable("n", nonnegative=True)])


def test_gaps_and_fill_values_are_dropped_and_counted():
    samples = amount([1, np.nan, 2, np.inf, 9.97e36, -1e34, -999])
    assert samples.columns["n"].tolist() == [1, 2]
    assert samples.dropped == 5
    assert "5 of 7 rows" in samples.notes[0]


def test_small_negative_amounts_become_zero_and_large_ones_are_refused():
    samples = amount([-0.05, 0.5, 1, 1])
    assert samples.columns["n"].tolist() == [0, 0.5, 1, 1]
    assert "set to zero" in samples.notes[0]
    with pytest.raises(InputError, match="too far below zero"):
        amount([-0.5, 0.5, 1, 1])


def test_the_callers_data_is_left_alone():
    table = pd.DataFrame({"n": [-0.01, 1e30, 1.0, 1.0]})
    before = table.copy()
    take_samples(table, [Variable("n", nonnegative=True)])
    pd.testing.assert_frame_equal(table, before)


def test_names_forgive_case_spaces_and_units():
    samples = take_samples({"Nitrate Level (uM)": [1, 2]}, [Variable("nitrate_level")])
    assert samples.variables["nitrate_level"].units == "uM"


@pytest.mark.parametrize(
    ("data", "names", "message"),
    [
        ({"po4": [1], "fe": [1]}, ["no3"], "no variable 'no3'.*po4, fe"),
        ({"n": [np.nan, np.nan]}, ["n"], "all are missing"),
        ({"n": ["1", "<0.5"]}, ["n"], "'<0.5' in row 2"),
        ({"Fe": [1], "FE": [2]}, ["fe"], "could mean"),
        ({"n": [1]}, ["n", "N"], "named twice"),
    ],
)
def test_errors_name_the_cause(data, names, message):
    with pytest.raises(InputError, match=message):
        take_samples(data, list(map(Variable, names)))


@pytest.fixture
def grid(rng):
    return xr.Dataset(
        {
            "monthly": (("time", "y", "x"), rng.random((2, 3, 4))),
            "annual": (("x", "depth", "y"), rng.random((4, 3, 3))),
            "elsewhere": (("v", "x"), rng.random((3, 4))),
            "GEOLAT_T": (("y", "x"), rng.uniform(-80, 80, (3, 4))),
            "GEOLON_T": (("y", "x"), rng.uniform(0, 360, (3, 4))),
        },
        {"depth": [-100, -50, -5], "time": pd.to_datetime(["2020-01-15", "2020-07-15"])},
    )


@pytest.mark.parametrize(("level", "index"), [(None, 2), (60, 1)])
def test_variables_on_different_axes_line_up(grid, level, index):
    wanted = [Variable("annual"), Variable("monthly"), Variable("month", label=True)]
    samples = take_samples(grid, wanted, level)
    np.testing.assert_equal(
        samples.columns["annual"], np.tile(grid.annual[:, index].values.T.ravel(), 2)
    )
    np.testing.assert_equal(samples.positions[12:, 0], grid.GEOLAT_T.values.ravel())
    assert samples.columns["month"].tolist() == [1] * 12 + [7] * 12
    np.testing.assert_equal(
        samples.shaped(samples.columns["monthly"], wanted[1]).values, grid.monthly.values
    )


def test_a_level_needs_a_depth_that_reaches_it(grid):
    with pytest.raises(InputError, match="no depth axis"):
        take_samples(grid, [Variable("monthly")], level=10)
    with pytest.raises(InputError, match="reach 500"):
        take_samples(grid, [Variable("annual")], level=500)


@pytest.mark.parametrize(
    "dates",
    [["2020-03-01", "2021-04-13"], ["01/03/2020", "13/04/2021"], ["Mar 1, 2020", "Apr 13, 2021"]],
)
def test_months_from_written_dates(dates):
    assert take_samples({"Date": dates}, [Variable("month", label=True)]).columns[
        "month"
    ].tolist() == [3, 4]


def test_dates_that_read_two_ways_are_refused():
    with pytest.raises(InputError, match="day or the month first"):
        take_samples({"date": ["01/03/2020", "02/04/2020"]}, [Variable("month", label=True)])


def test_unrelated_axes_are_never_crossed(grid):
    with pytest.raises(InputError, match="do not line up"):
        take_samples(grid, [Variable("monthly"), Variable("elsewhere")])


def test_mixed_layer_light_from_shortwave_and_a_depth_in_centimetres():
    light = Variable.for_light(Light("sw", "mld", shortwave=True))
    samples = take_samples({"sw": [200.0], "mld (cm)": [2500.0]}, [light])
    assert samples.columns["sw"] == pytest.approx(0.43 * 200 * (1 - np.exp(-1)))


def test_mixed_layer_light_matches_the_real_files_own(real_fields):
    wanted = [Variable("par", "W m-2", True, Light("par", "mld")), Variable("irr_mix")]
    columns = take_samples(real_fields, wanted).columns
    assert np.median(np.abs(columns["par"] / columns["irr_mix"] - 1)) < 1e-5
