import numpy as np
import pandas as pd
import pytest

from jaxphyto import Forecaster
from jaxphyto.forecast.nulls import Nulls
from jaxphyto.forecast.scores import verified


def test_crps_is_the_empirical_form(rng):
    assert verified(np.array([[1.0, 2, 3]]), np.array([2.0]))["crps"] == pytest.approx(2 / 9)
    members = np.sort(rng.exponential(size=441))
    expected = np.abs(members - 0.7).mean() - np.abs(members - members[:, None]).mean() / 2
    assert verified(members[None], np.array([0.7]))["crps"] == pytest.approx(expected)


def test_the_random_walk_counts_days_and_not_rows():
    nulls = Nulls(np.array([100, 121, np.nan, np.nan, np.nan, 169, np.nan]))
    roots = np.sqrt(nulls.persistence(np.array([6]), np.array([3])))
    assert (roots.mean(), roots.std()) == pytest.approx((13, 2), rel=0.01)


def test_climatology_is_the_season_of_earlier_years():
    nulls = Nulls(np.arange(800.0))
    members = nulls.climatology(np.array([100, 500]), np.array([10]))[:, 0]
    assert members[:, [0, -1]].tolist() == [[0, 100], [510 - 365 - 15, 510 - 365 + 15]]


def test_scores_and_periods_by_hand(lake):
    result = Forecaster(threshold=11.0).fit(lake, "chla_ugL").hindcast("2019-03-01", "2019-11-30")
    values = lake.set_index("date").chla_ugL
    errors = (values.shift(-7) - values.ffill())["2019-03-01":"2019-11-30"]
    blooms = values[::-1].rolling(15, min_periods=1).max()[::-1] > 11
    scores = result.scores.query("model == 'persistence' and horizon_days == 7").set_index("period")
    expected = {"all": errors, "bloom": errors[blooms], "non-bloom": errors[~blooms]}
    for period, own in expected.items():
        assert scores.rmse[period] == pytest.approx(np.sqrt((own**2).mean()))
        assert scores.forecasts[period] == own.count()
    assert result.uncertainty.loc[:, "process":].sum(axis=1).to_numpy() == pytest.approx(1)


def test_the_threshold_is_from_before_the_first_issue_date(lake):
    table = (
        Forecaster().fit(lake, "chla_ugL").hindcast("2019-05-01", pd.Timestamp("2019-05-03")).table
    )
    assert set(table.threshold) == {lake.chla_ugL[lake.date < "2019-05-01"].quantile(0.95)}
