import numpy as np
import pandas as pd
import pytest
import xarray as xr
from typer.testing import CliRunner

import jaxphyto
from jaxphyto import CascadeForest, InputError, synthetic
from jaxphyto.cli.app import app

STAGES, SOME = ["density", "production"], ["depth", "profile", "sewage", "latitude"]


@pytest.fixture(scope="module")
def survey():
    return synthetic.seagrass()


def fit(data, stages=STAGES, predictors=SOME, tune="training", **settings):
    return CascadeForest(100, tune=tune).fit(data, stages, predictors, **settings)


@pytest.fixture(scope="module")
def model(survey):
    return fit(survey)


def test_the_papers_models_and_its_split(survey, model):
    r2 = model.metrics_.set_index(["target", "upstream"]).r2
    assert list(r2.index.get_level_values(1)) == ["none", "none", "observed", "predicted"]
    assert r2["production", "observed"] > r2["production", "predicted"] + 0.1 > 0.4
    assert set(model.metrics_.held_out) == {"rows"}
    held = survey.index.isin(model.held_out_.row - 1)
    counts = pd.crosstab(pd.cut(survey.depth, [0, 5, 10, 15, 20, 25, 35]), held)
    assert list(counts.sum(axis=1)) == [32, 46, 52, 34, 19, 9]
    assert (counts[True] - 0.3 * counts.sum(axis=1)).abs().max() < 1
    assert list(model.importance_.groupby("target").predictor.first()) == ["depth", "density"]


def test_the_default_never_sees_the_test_rows_and_the_papers_choice_is_their_best(survey, model):
    altered, held = survey.copy(), model.held_out_.row.unique() - 1
    altered.loc[held, STAGES] = altered.loc[held[::-1], STAGES].to_numpy()
    other = fit(altered)
    pd.testing.assert_frame_equal(other.tuning_, model.tuning_)
    alone = [each.held_out_.query("upstream != 'observed'").predicted for each in (other, model)]
    assert alone[0].equals(alone[1])

    papers = fit(survey, predictors=survey.columns[:18], tune="test")
    best = papers.tuning_.groupby(["target", "upstream"], sort=False).r2.max()
    assert list(papers.metrics_.r2) == pytest.approx(list(best))
    assert (set(papers.tuning_.mtry[:100]), set(papers.tuning_.nodesize)) == (
        set(range(3, 13)),
        set(range(1, 11)),
    )


@pytest.mark.parametrize("told", ["group", "positions", "predictors"])
def test_noise_between_sites_scores_near_zero(rng, told):
    rows = synthetic.seagrass(150).assign(site=range(150)).loc[np.arange(600) // 4]
    if told != "predictors":
        rows[["depth", "latitude"]] += rng.normal(0, [0.01, 1e-5], (600, 2))
    if told != "positions":
        rows = rows.drop(columns="longitude")
    group, found = "site" if told == "group" else None, []
    for noise in rng.normal(size=(6, 150)):
        metrics = fit(rows.assign(y=noise.repeat(4)), "y", group=group).metrics_.iloc[0]
        found.append(metrics.r2)
    assert -0.12 < np.mean(found) < 0.03
    assert told in metrics.held_out
    assert metrics.tuned_by == "grouped cross-validation"


def test_intervals_cover_new_sites():
    new, inside = synthetic.seagrass(1000, 99), []
    for seed in range(6):
        found = fit(synthetic.seagrass(seed=seed)).predict(new[SOME])
        inside.append(
            [new[s].between(found[f"{s}_lower"], found[f"{s}_upper"]).mean() for s in STAGES]
        )
        assert found.unfamiliar.mean() < 0.05
    assert np.mean(inside, axis=0) == pytest.approx(0.9, abs=0.04)


def test_new_sites_with_surprises(survey, model, tmp_path):
    jaxphyto.save(model, tmp_path / "model")
    new = survey.loc[[0] * 5, SOME].reset_index(drop=True).astype({"sewage": object})
    new.loc[1, ["profile", "sewage"]] = (
        f" {new.profile[0].upper()}",
        "Yes" if new.sewage[0] else "No",
    )
    new.loc[2, "profile"], new.loc[3, "depth"], new.loc[4] = "cliff", 80, np.nan
    found = jaxphyto.predict(jaxphyto.load(tmp_path / "model"), new)
    pd.testing.assert_frame_equal(found, model.predict(new))
    assert found.iloc[0].equals(found.iloc[1])
    assert list(found.unfamiliar[:4]) == [False, False, True, True]
    assert list(found.density_predicted.notna()) == [True] * 4 + [False]
    with pytest.raises(InputError, match="no variable 'depth'"):
        model.predict(new.drop(columns="depth"))


def test_a_map_comes_back_as_a_map(survey, model):
    rows = survey[SOME][:12].set_axis(
        pd.MultiIndex.from_product([range(3), range(4)], names=["j", "i"])
    )
    found = jaxphyto.predict(model, rows.to_xarray()).density_predicted
    assert found.transpose("j", "i").values.ravel() == pytest.approx(
        model.predict(rows).density_predicted
    )


def test_units_do_not_matter(survey, model):
    tiny = fit(
        survey.assign(latitude=survey.latitude * 2.0**-40, density=survey.density * 2.0**-40)
    )
    assert list(tiny.metrics_.r2) == pytest.approx(list(model.metrics_.r2), abs=1e-9)


def test_three_stages_with_gaps_and_strata_of_one(survey):
    rows = survey.assign(carbon=0.4 * survey.production, kind=["lone"] + ["common"] * 191)
    for step, name in enumerate(["depth", "profile", "density", "production"], 5):
        rows.loc[::step, name] = np.nan
    model = fit(rows, [*STAGES, "carbon"], stratify="kind")
    assert model.metrics_.r2.iloc[-2] > 0.8 > model.metrics_.r2.iloc[-1] > 0.1
    assert (model.metrics_.groupby("target").rows.nunique() == 1).all()
    assert 1 not in set(model.held_out_.row)


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda t: t, {"predictors": ["depth", "Density"]}, "named twice"),
        (lambda t: t[:10], {}, "Too few rows"),
        (lambda t: t.assign(density=3.0), {}, "constant"),
        (lambda t: t.assign(production=t.production[:5]), {}, "too few values"),
        (lambda t: t, {"group": "profile"}, "3 groups"),
        (lambda t: t.loc[np.arange(120) // 30], {}, "from 4 positions"),
        (lambda t: t.assign(profile=pd.date_range("2020", periods=192)), {}, "hardly repeat"),
        (lambda t: t.assign(depth=["<1", *t.depth[1:]]), {}, "'<1'"),
    ],
)
def test_bad_input_names_the_cause(survey, change, settings, message):
    with pytest.raises(InputError, match=message):
        fit(change(survey), **settings)


def test_the_commands_on_real_quadrats(shared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    quadrats = pd.read_csv(shared / "seagrass/hakai_quadrats.csv")[::3]
    quadrats.to_csv("q.csv", index=False)
    line = "cascade q.csv --stage shoot_density --stage canopy_height_cm --predictor depth_m "
    line += "--predictor substrate --predictor latitude --group transect --trees 50"
    for each in (line, "predict results/cascade q.csv"):
        assert CliRunner().invoke(app, each.split(), catch_exceptions=False).exit_code == 0
    held = quadrats.transect.iloc[pd.read_csv("results/cascade/held_out.csv").row - 1]
    assert 0.2 < quadrats.transect.isin(held).mean() < 0.4
    found = pd.read_csv("results/predict/predictions.csv").dropna(subset="canopy_height_cm")
    assert (
        found.canopy_height_cm.between(
            found.canopy_height_cm_lower, found.canopy_height_cm_upper
        ).mean()
        > 0.88
    )


def test_ticks_and_spellings_of_yes(survey, model):
    expected = model.predict(survey).density_predicted
    coded = fit(survey.assign(sewage=1 * survey.sewage))
    spelled = survey.assign(sewage=np.where(survey.sewage, "Y", "no"))
    assert coded.predict(spelled).density_predicted.equals(expected)
    ticked = survey.assign(sewage=np.where(survey.sewage, "yes", None))
    assert fit(ticked).importance_.query("predictor == 'sewage'").scaled.iloc[0] > 2


def test_a_gap_in_an_important_predictor_is_marked(survey, model):
    assert model.predict(survey[:3].assign(depth=np.nan)).unfamiliar.all()


def test_intervals_allow_for_few_sites(rng):
    def sites(count, rows):
        x, effect = rng.normal(size=(2, count)).repeat(rows, axis=1)
        return pd.DataFrame({"x": x, "y": effect + rng.normal(0, 0.3, len(x))})

    new, inside = sites(500, 1), []
    for _ in range(30):
        found = CascadeForest(20).fit(sites(12, 10), "y", "x").predict(new)
        inside.append(new.y.between(found.y_lower, found.y_upper).mean())
    assert 0.85 < np.mean(inside) < 0.95


def test_a_map_with_numbered_classes_and_heights():
    sites = synthetic.seagrass(60)
    model = CascadeForest(20, 1, 5).fit(sites, "density", ["depth", "profile"])
    codes, names = pd.factorize(sites.profile)
    classes = {"flag_values": np.arange(len(names)), "flag_meanings": " ".join(names)}
    height = "x", -sites.depth.to_numpy(), {"positive": "up"}
    grid = xr.Dataset({"depth": height, "profile": ("x", codes, classes)})
    np.testing.assert_equal(
        *(model.predict(each).density_predicted.values for each in (grid, sites))
    )
