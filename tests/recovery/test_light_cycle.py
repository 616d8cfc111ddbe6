import numpy as np
import pytest

from jaxphyto import InputError, load, predict, recover, save, synthetic
from jaxphyto.growth import Bling

PAPER = list(synthetic.PAPER_CONSTANTS.values())
DRIVERS = ["po4", "fe"], "irr_mix"


@pytest.fixture(scope="module")
def year(ocean):
    return synthetic.daily_year(ocean.isel(lat=slice(0, None, 2), lon=slice(0, None, 8)))


@pytest.fixture(scope="module")
def monthly(year):
    return synthetic.scenario2(year)


def test_scenario1_chooses_steady_light(small_ocean, rng):
    data = small_ocean.assign(b=small_ocean.biomass * rng.normal(1, 0.2, small_ocean.biomass.shape))
    result = recover(data, "b", *DRIVERS)
    assert result.light_cycles.query("chosen").light_cycle.unique().tolist() == ["steady"]
    assert "cloud_spread" not in result.model.constants


def test_scenario2_chooses_the_daily_cycle_and_shows_both(monthly, tmp_path):
    result = recover(monthly, "biomass", *DRIVERS)
    np.testing.assert_allclose(result.constants.estimate[:4], PAPER, rtol=0.02)
    assert result.light_cycles.query("light_cycle == 'steady'").estimate.iloc[0] < 0.65 * PAPER[0]
    save(result.model, tmp_path / "model")
    np.testing.assert_allclose(
        predict(load(tmp_path / "model"), monthly).biomass_predicted, result.fitted
    )


def test_scenario2_on_real_drivers(real_fields):
    data = synthetic.scenario2(synthetic.daily_year(synthetic.paper_drivers(real_fields), seed=3))
    np.testing.assert_allclose(
        recover(data, "biomass", *DRIVERS).constants.estimate[:4], PAPER, rtol=0.02
    )


def test_a_table_gives_what_its_grid_gives(monthly):
    table = monthly.to_dataframe().dropna().reset_index().sample(frac=1, random_state=0)
    table["time"] = table.time.dt.strftime("%d.%m.%Y")
    found, expected = (
        recover(each, "biomass", *DRIVERS, light_cycle="diurnal") for each in (table, monthly)
    )
    np.testing.assert_allclose(found.constants.estimate, expected.constants.estimate, rtol=2e-3)


def test_a_row_without_a_latitude_does_not_decide_the_cycle(monthly):
    table = monthly.to_dataframe().dropna().reset_index()
    table.loc[5, "lat"] = np.nan
    result = recover(table, "biomass", *DRIVERS)
    assert result.samples.dropped == 1
    np.testing.assert_allclose(result.constants.estimate[:4], PAPER, rtol=0.02)


def test_daily_means_need_no_clouds(year):
    data = synthetic.scenario2(year, "daily").isel(lon=[3])
    np.testing.assert_allclose(
        recover(data, "biomass", *DRIVERS).constants.estimate, PAPER, rtol=0.03
    )


def test_says_when_the_cycles_cannot_be_told_apart(monthly, rng):
    tropics = monthly.sel(lat=slice(-6, 6))
    noisy = tropics.assign(b=tropics.biomass * rng.normal(1, 0.1, tropics.biomass.shape))
    result = recover(noisy, "b", *DRIVERS, fix={"cloud_spread": 0.3})
    assert "cannot tell steady light from the daily light cycle" in " ".join(result.notes)
    assert result.constants.lower[0] < 0.6 * PAPER[0] < PAPER[0] < result.constants.upper[0]


def test_without_a_calendar(small_ocean):
    data = small_ocean.isel(month=0, drop=True)
    assert "Light is taken as steady" in " ".join(recover(data, "biomass", *DRIVERS).notes)
    with pytest.raises(InputError, match="no dates"):
        recover(data, "biomass", *DRIVERS, light_cycle="diurnal")


@pytest.mark.parametrize(("smoothing", "target"), [("source", "chlorophyll"), ("paper", "biomass")])
def test_bling_from_its_monthly_means(year, smoothing, target, tmp_path):
    data = synthetic.scenario3(year, Bling(0.7e-7, 2.5e-10), smoothing)
    result = recover(data, target, ["fe", "po4"], "irr_mix", law="bling", temperature="sst")
    assert result.model.form.variant == smoothing
    np.testing.assert_allclose(result.constants.estimate[1:3], [0.7e-7, 2.5e-10], rtol=0.05)
    save(result.model, tmp_path / "model")
    assert load(tmp_path / "model").form == result.model.form


def test_kelvin_without_units_is_refused(small_ocean):
    data = small_ocean.assign(sst=(small_ocean.sst + 273).drop_attrs())
    with pytest.raises(InputError, match="degC"):
        recover(data, "biomass", *DRIVERS, law="bling", temperature="sst")


def test_steady_bling_with_a_freed_constant(small_ocean):
    from jaxphyto.growth import Conditions

    drivers = Conditions(*(small_ocean[name].values for name in ("po4", "fe", "sst", "irr_mix")))
    biomass = np.asarray(Bling(grazing_rate=0.3).steady(drivers).biomass)
    data = small_ocean.assign(
        b=small_ocean.po4.copy(data=biomass), sst=(small_ocean.sst + 273.15).assign_attrs(units="K")
    )
    found = recover(
        data,
        "b",
        *DRIVERS,
        law="bling",
        temperature="sst",
        free="grazing_rate",
        light_cycle="steady",
    )
    np.testing.assert_allclose(found.constants.estimate, [1.7436e-8, 1e-7, 1.6e-10, 0.3], rtol=1e-4)
