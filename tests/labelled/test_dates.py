from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxphyto import InputError, read
from jaxphyto.labelled.axes import find_time
from jaxphyto.labelled.tables import as_dataset

FORMATS = [
    *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%Y", "%d-%b-%y"),
    *("%d %b %Y", "%B %d, %Y", "%Y-%m-%dT%H:%MZ", "%Y-%m-%d %H:%M:%S+02:00", "%d.%m.%Y %H:%M"),
    *("%m/%d/%y %I:%M:%S %p", "%d%b%Y", "%a, %d %b %Y", "%Y %m %d", "%Y-%m-%d %H:%M UTC"),
]


@pytest.mark.parametrize("spelling", FORMATS)
@given(st.lists(st.datetimes(datetime(1940, 1, 1), datetime(2026, 1, 1)), max_size=4))
def test_any_dates_in_one_format_come_back(spelling, dates):
    dates = pd.Series([*dates, datetime(2020, 3, 25, 13), None]).dt.floor("min")
    cells = dates.dt.strftime(spelling).fillna("NA")
    expected = dates if "%M" in spelling else dates.dt.normalize()
    np.testing.assert_equal(find_time(as_dataset({"date": cells})).values, expected.to_numpy())


@pytest.mark.parametrize(
    ("order", "first"), [("dmy", "2020-04-03"), ("mdy", "2020-03-04"), ("ymd", "2003-04-20")]
)
def test_the_order_settles_ambiguous_dates(tmp_path, order, first):
    (path := tmp_path / "a.csv").write_text("date,x\n03/04/20,1\n04/04/20,2\n")
    with pytest.raises(InputError, match=r"day or the month first.*--date-order"):
        find_time(read(path))
    assert find_time(read(path, date_order=order))[0] == np.datetime64(first)


def test_an_order_that_the_dates_contradict(tmp_path):
    (path := tmp_path / "a.csv").write_text("date,x\n03/04/2020,1\n13/04/2020,2\n")
    with pytest.raises(InputError, match=r"\(mdy\), as in '13/04/2020'"):
        find_time(read(path, date_order="mdy"))


@pytest.mark.parametrize(
    "columns",
    [
        {"Year": [2020], "Month": [3], "Day": [4], "hour": [13]},
        {"deployment_date": ["2019-01-01"], "date": ["2020-03-04"], "time": ["1:00 PM"]},
        {"date": [20200304], "time": ["13:00"]},
        {"id": ["1-1-10"], "year": [2020], "month": [3], "day": [4], "hour": [1300]},
        {"date": ["2020-03-04"], "sunrise": ["6:10"], "time": ["13:00"]},
        {"Date (MM/DD/YYYY)": ["03/04/2020"], "Time": ["13:00:00"]},
        {"date (yy-mm-dd)": ["20-03-04 13:00"]},
        {"time": ["T0"], "sampled": ["2020-03-04 13:00"]},
    ],
)
def test_time_is_found_among_other_columns(columns):
    assert find_time(as_dataset(columns))[0] == np.datetime64("2020-03-04T13")


def test_the_24th_hour_ends_the_day():
    table = as_dataset({"date": ["2020-03-04"] * 2, "time": ["23:00", "24:00"]})
    assert find_time(table)[1] == np.datetime64("2020-03-05")
