import pandas as pd
import pytest

from jaxphyto import synthetic


@pytest.fixture(scope="session")
def lake():
    return synthetic.reservoir("2019-01-01", "2019-12-31")


@pytest.fixture(scope="session")
def weather(lake):
    return synthetic.weather_forecasts(lake, members=5)


@pytest.fixture(scope="session")
def falling_creek(shared):
    return pd.read_csv(shared / "lakes/fcr_daily.csv", parse_dates=["date"])
