import numpy as np

from jaxphyto import synthetic


def test_has_the_papers_size_quartiles_and_correlations(ocean):
    rows = ocean.to_dataframe().dropna()[["po4", "fe", "irr_mix"]]
    assert len(rows) == 77_328
    quartiles = [[6.1e-8, 7.5e-11, 8.5], [4.7e-7, 1.05e-10, 39.7], [1.08e-6, 1.9e-10, 64.4]]
    np.testing.assert_allclose(rows.quantile([0.25, 0.5, 0.75]), quartiles, rtol=1e-3)
    np.testing.assert_allclose(
        rows.corr().values[[0, 0, 1], [1, 2, 2]], [-0.2, -0.46, -0.13], atol=0.04
    )


def test_biomass_is_eq1(ocean, eq1):
    np.testing.assert_allclose(ocean.biomass, eq1(ocean, 1.9e-6, 1e-7, 2e-10, 34.3), rtol=1e-7)


def test_real_phosphate_is_converted_first(real_fields, eq1):
    expected = eq1(real_fields, 1.9e-6, 1.025e-4, 2e-10, 34.3)
    found = synthetic.scenario1(real_fields).biomass
    np.testing.assert_allclose(found, expected.transpose(*found.dims), rtol=1e-5)


def test_the_seed_decides(ocean):
    assert synthetic.ocean(0).identical(ocean)
    assert not synthetic.ocean(1).equals(ocean)


def test_daily_drivers_follow_the_calendar_not_the_order_of_months(ocean):
    fields = ocean.isel(lon=[0, 1])
    from_july = synthetic.daily_year(fields.roll(month=6, roll_coords=True))
    np.testing.assert_equal(from_july.days.light, synthetic.daily_year(fields).days.light)
