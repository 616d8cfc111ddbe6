from pathlib import Path

import pandas as pd
import pytest
import xarray as xr
from typer.testing import CliRunner

from jaxphyto import synthetic
from jaxphyto.cli.app import app

FIT = "--feature vertical:temperature --feature oxygen --feature chlorophyll --depth depth_m"


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    synthetic.transect(3).to_csv("a.csv", index=False)
    synthetic.transect(2, warmth=-4, seed=1).to_csv("b.csv", index=False)
    synthetic.transect(0.28).eval("latitude = 54").rename(columns={"salinity": "g/kg"}).to_csv(
        "cast.csv", index=False
    )


def jaxphyto(line, status=0):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def test_map_then_predict():
    jaxphyto(f"habitats a.csv {FIT} --distance distance_km --taxon copepods --volume 2 --out out")
    samples, grid = pd.read_csv("out/samples.csv"), xr.open_dataset("out/habitats.nc")
    pd.testing.assert_frame_equal(samples.drop(columns="habitat"), pd.read_csv("a.csv"))
    place = {"depth": samples.depth_m.to_xarray(), "distance": samples.distance_km.to_xarray()}
    assert (grid.habitat.sel(place, method="nearest").values == samples.habitat).mean() > 0.99
    assert pd.read_csv("out/plankton.csv").patchiness.min() > 1

    assert "unlike any water" in jaxphyto("predict out a.csv b.csv --out new")
    predicted = pd.read_csv("new/predictions.csv")
    assert predicted.query("transect == 'a'").habitat.equals(samples.habitat)
    jaxphyto("predict out a.csv b.csv --recluster --taxon copepods --out afresh")
    assert set(pd.read_csv("afresh/sweep.csv").transect) == {"a", "b"}


def test_a_single_cast_with_a_number_of_habitats():
    jaxphyto(f"habitats cast.csv {FIT} --feature g/kg --habitats 4 --weight oxygen=2 --out out")
    assert set(pd.read_csv("out/samples.csv").habitat) == {1, 2, 3, 4}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--weight salt=2", "for features"),
        ("--habitats 1", "2 to 20"),
        ("--resolution 1e-9 1", "larger"),
        ("--feature oxygen", "only once"),
        ("--feature horizontal:nitrate", "no variable 'nitrate'"),
    ],
)
def test_bad_input(options, message):
    assert message in jaxphyto(f"habitats a.csv {FIT} {options} --out out", 2)
    assert not Path("out").exists()
