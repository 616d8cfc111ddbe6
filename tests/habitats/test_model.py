from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import jaxphyto
from jaxphyto import HabitatModel, InputError, synthetic

SENSORS = ["temperature", "salinity", "oxygen", "chlorophyll"]
REAL = {
    "two_rocks_glider": (SENSORS, "depth_m", "distance_km"),
    "socal_isiis_towyo": (SENSORS, "depth_m", "distance_km"),
    "visufront_isiis_plankton": (
        ["Temp.celsius", "Salinity.PPT", "Oxygen.ml.l", "Fluoro.volts"],
        "Depth.m",
        "distanceFromVlfr",
    ),
}


def mapped(table, features=SENSORS, distance="distance_km", **settings):
    return HabitatModel(**settings).fit(table, features, "depth_m", distance).map_


def agreement(result, truth):
    return adjusted_rand_score(truth, result.labels.habitat.fillna(0).astype(int))


@pytest.mark.parametrize(("seed", "noise"), [(1, 1), (2, 3), (3, 0)])
def test_three_layers_are_found_and_numbered_by_depth(seed, noise):
    tow = synthetic.transect(8, noise=noise, seed=seed)
    result = mapped(tow, distance=None)
    assert agreement(result, tow.truth) >= 0.9
    layers = tow.truth.groupby(result.labels.habitat).agg(lambda each: each.mode()[0])
    assert list(layers) == ["surface", "productive", "bottom"]
    assert result.habitats.marked_by[1].startswith("high chlorophyll")


@pytest.mark.parametrize("name", REAL)
def test_real_sections_have_structure_that_seeds_agree_on(shared, name):
    table = pd.read_csv(shared / f"sections/{name}.csv")
    maps = [HabitatModel(random_state=seed).fit(table, *REAL[name]).map_ for seed in range(3)]
    assert min(agreement(one, other.labels.habitat) for one, other in combinations(maps, 2)) >= 0.8
    assert len(maps[0].habitats) >= 3
    assert maps[0].habitats.share.between(0.03, 0.7).all()


@pytest.mark.parametrize("settings", [{}, {"recipe": "paper"}, {"encoder": "pca", "habitats": 5}])
def test_a_saved_model_gives_its_training_cells_their_labels(tow, tmp_path, settings):
    model = HabitatModel(**settings).fit(tow, ["vertical:temperature", *SENSORS[1:]], "depth_m")
    jaxphyto.save(model, tmp_path / "model")
    again = jaxphyto.load(tmp_path / "model").predict(tow)
    assert again.cells.habitat.equals(model.map_.cells.habitat)
    assert not again.cells.unfamiliar.any()
    assert model.map_.sweep.query("chosen").habitats.item() == len(again.habitats)


def test_the_papers_recipe_takes_the_best_silhouette_and_keeps_the_noise(tow):
    result = mapped(tow, recipe="paper")
    chosen = result.sweep.query("chosen").iloc[0]
    assert (len(result.sweep), chosen.silhouette) == (100, result.sweep.silhouette.max())
    assert result.habitats.query("noise").share.item() == pytest.approx(chosen.noise, abs=1e-3)


def test_a_later_cruise_gets_the_same_numbers_in_any_units(fitted):
    later = synthetic.transect(6, seed=5)
    later = later.assign(oxygen=later.oxygen / 1000, distance_km=later.distance_km + 40)
    later.attrs["units"] = later.attrs["units"] | {"oxygen": "mmol/L"}
    found = jaxphyto.predict(fitted, later)
    expected = later.truth.map({"surface": 1, "productive": 2, "bottom": 3})
    assert (found.habitat == expected).mean() > 0.94
    assert found.unfamiliar.mean() < 0.05


def test_colder_water_is_named_and_can_be_clustered_afresh(fitted):
    cold = synthetic.transect(6, warmth=-4, seed=5)
    result = fitted.predict(cold)
    assert result.labels.unfamiliar.mean() > 0.9
    assert "lower temperature" in result.notes[-1]
    both = fitted.predict([cold, cold[:1200]], recluster=True)
    assert both.sweep.chosen.sum() == 2
    assert adjusted_rand_score(cold.truth, both.labels.habitat[: len(cold)]) > 0.8


def test_a_column_of_transects_is_a_list_of_them(tow):
    other = synthetic.transect(3, seed=4)
    joined = pd.concat([tow.assign(line="A"), other.assign(line="B")])
    model = HabitatModel().fit(joined, SENSORS, "depth_m", "distance_km", "line")
    assert model.map_.labels.equals(mapped({"A": tow, "B": other}).labels)
    assert model.map_.grid.habitat.dims == ("transect", "depth", "distance")


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t.assign(depth_m=-t.depth_m),
        lambda t: t.assign(salinity=35.0),
        lambda t: t.assign(salinity=np.random.default_rng(0).normal(35, 0.01, len(t))),
        lambda t: t.assign(oxygen=t.oxygen.mask(t.index.isin(range(500, 503)), 1e6)),
        lambda t: t.assign(chlorophyll=t.chlorophyll.where(t.index % 7 == 0)),
        lambda t: t.assign(oxygen=t.oxygen.mask(t.distance_km.between(2, 2.4))),
        lambda t: t.assign(temperature=t.temperature * 1e-10),
        lambda t: t.round({"temperature": 0, "salinity": 1, "oxygen": -1, "chlorophyll": 0}),
        lambda t: pd.concat([t, t]),
        lambda t: t[:112],
        lambda t: t[:112].assign(distance_km=3.0),
    ],
    ids=[
        "negative",
        "constant",
        "noise",
        "spike",
        "sparse",
        "gap",
        "tiny",
        "coarse",
        "repeated",
        "one-dive",
        "one-cast",
    ],
)
def test_awkward_data_gives_the_same_layers(tow, change):
    table = change(tow)
    assert agreement(mapped(table), table.truth) > 0.85


def test_only_screening_drops_a_named_feature(tow, fitted):
    assert fitted.vif_.used.all()
    assert fitted.vif_.vif.max() > 3
    model = HabitatModel(max_vif=3).fit(tow, SENSORS, "depth_m")
    assert model.vif_.vif_among_used.max() <= 3
    assert any(note.startswith("Dropped for their VIF") for note in model.map_.notes)


def test_plankton_by_habitat(tow, fitted):
    plankton = fitted.map_.plankton("marine_snow", "volume_l")
    deep = plankton.indices.iloc[-1]
    assert deep["mean"] == pytest.approx(tow.marine_snow[fitted.map_.labels.habitat == 3].mean())
    assert deep.patchiness == pytest.approx(1 + 1.5, rel=0.15)  # a negative binomial's 1 + 1 / k
    assert list(plankton.abundance.groupby("habitat").share.sum()) == pytest.approx([1, 1, 1])
    assert "patchiness" not in fitted.map_.plankton("marine_snow").indices
    wrong = fitted.map_.plankton("marine_snow", 0.001)
    assert wrong.indices.patchiness.isna().all()
    assert "not whole counts" in wrong.notes[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(**dict.fromkeys(SENSORS, 3.0)), "uniform"),
        (
            lambda t: t.assign(**{n: t[n].sample(frac=1, random_state=0).values for n in SENSORS}),
            "uniform",
        ),
        (lambda t: t.assign(depth_m=5.0), "three depths"),
        (lambda t: t[:60].assign(latitude=54), "at least 30"),
        (lambda t: t.drop(columns="latitude"), "--distance"),
    ],
)
def test_what_cannot_be_mapped_is_explained(tow, change, message):
    with pytest.raises(InputError, match=message):
        mapped(change(tow), distance=None)


@pytest.mark.parametrize(("name", "value"), [("depth_m", 9999), ("latitude", 0), ("salinity", 0)])
def test_a_stray_value_is_left_out_and_named(tow, name, value):
    result = mapped(
        tow.assign(**{name: tow[name].mask(tow.index == 700, value)}), distance=None, encoder="pca"
    )
    assert "row 701" in result.notes[1]
    assert "Profiles: 18, over 5 km" in " ".join(result.notes)
    assert agreement(result, tow.truth) > 0.9


def test_a_thin_layer_is_no_noise_and_an_unused_sensor_costs_no_cells(tow, rng):
    layer = 4.5 * tow.depth_m.between(25, 26.5) + rng.normal(0.5, 0.02, len(tow))
    table = tow.assign(chlorophyll=layer, salinity=np.where(tow.index < 600, 35, np.nan))
    model = HabitatModel(encoder="pca").fit(table, SENSORS, "depth_m")
    assert list(model.vif_.used) == [True, False, True, True]
    assert model.predict(table.drop(columns="salinity")).labels.habitat.notna().all()


def test_files_must_agree_on_a_taxons_units(tow, fitted):
    per_litre, per_cubic_metre = tow.copy(), tow.copy()
    per_litre.attrs["units"]["copepods"], per_cubic_metre.attrs["units"]["copepods"] = "1/L", "1/m3"
    with pytest.raises(InputError, match="different units"):
        fitted.predict([per_litre, per_cubic_metre]).plankton("copepods")
