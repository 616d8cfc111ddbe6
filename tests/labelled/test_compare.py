import numpy as np
import pandas as pd
import pytest

from jaxphyto import InputError, NeuralEnsemble, compare, recover


def culture(rng, k, name="n (uM)", unit=1.0, target="mu (1/d)", scale=1.0):
    n = np.geomspace(0.1, 100, 400)
    return pd.DataFrame({name: n * unit, target: scale * rng.normal(n / (k + n), 0.01)})


def law(table):
    return recover(table, table.columns[1], table.columns[0]).model


def test_other_names_and_units_are_brought_together(rng):
    other = law(culture(rng, 2, "no3 (nM)", 1000, "mu (1/h)", 1 / 24))
    curves = compare([law(culture(rng, 2)), other], same={"no3": "n"}).curves
    np.testing.assert_allclose(curves["mean"], curves.value / (2 + curves.value), atol=0.005)
    assert curves.differs.mean() < 0.5


def test_a_law_and_an_ensemble_differ_only_where_their_data_do(rng):
    table = culture(rng, 2)
    table.iloc[300:, 1] *= 0.8
    ensemble = NeuralEnsemble(random_state=0).fit(table.iloc[:, :1], table.iloc[:, 1])
    curves = compare({"law": law(culture(rng, 2)), "network": ensemble}).curves.query("supported")
    assert curves[curves.value > 25].differs.all()
    assert curves[curves.value < 5].differs.mean() < 0.5


def test_units_are_converted_though_the_first_model_has_none(rng):
    tables = (
        culture(rng, 2, "n", target="mu"),
        culture(rng, 2),
        culture(rng, 2, "n (nM)", 1000, "mu (1/h)", 1 / 24),
    )
    curves = compare(list(map(law, tables))).curves
    np.testing.assert_allclose(curves["mean"], curves.value / (2 + curves.value), atol=0.005)


def test_unlike_targets_need_relative(rng):
    models = [law(culture(rng, 2)), law(culture(rng, 2, target="chl (mg m-3)", scale=7))]
    with pytest.raises(InputError, match="relative"):
        compare(models)
    first, second = compare(models, relative=True).curves["mean"].to_numpy().reshape(2, -1)
    np.testing.assert_allclose(first, second, rtol=0.02)


def test_errors_name_the_cause(rng):
    first = law(culture(rng, 2))
    with pytest.raises(InputError, match="share no predictor"):
        compare([first, law(culture(rng, 2, "p"))])
    with pytest.raises(InputError, match="do not overlap"):
        compare([first, law(culture(rng, 2, unit=1e6))])


def test_a_laws_spread_is_the_scatter_of_its_refits(rng):
    rows = {"n (uM)": np.array([1.0, 50.0])}
    means, sds = np.swapaxes(
        [list(law(culture(rng, 2)).predict_rows(rows).values()) for _ in range(100)], 0, 1
    )
    np.testing.assert_allclose(sds.mean(axis=0), means.std(axis=0), rtol=0.2)
