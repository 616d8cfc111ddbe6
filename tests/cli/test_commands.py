import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from typer.testing import CliRunner

from jaxphyto.cli.app import app

RECOVER = "recover lab.csv --target mu --nutrient nitrate --out out"


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch, cultures):
    monkeypatch.chdir(tmp_path)
    cultures.to_csv("lab.csv", index=False)


def jaxphyto(line, status=0):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def test_recover_then_predict_on_a_table():
    assert "fit is good in 2" in jaxphyto(f"{RECOVER} --by strain --fix scale=1.5")
    table = pd.read_csv("out/constants.csv")
    assert list(table)[:7] == [
        "strain",
        "parameter",
        "estimate",
        "lower",
        "upper",
        "units",
        "identified",
    ]
    np.testing.assert_allclose(table.estimate, [1.5, 2, 1.5, 8], rtol=0.03)
    record = json.loads(Path("out/run.json").read_text())
    assert record["inputs"][0]["sha256"] == hashlib.sha256(Path("lab.csv").read_bytes()).hexdigest()
    assert (record["rows_used"], record["arguments"]["by"]) == (36, ["strain"])

    jaxphyto("predict out/model lab.csv --out new")
    predictions = pd.read_csv("new/predictions.csv")
    np.testing.assert_allclose(predictions.mu_predicted, predictions.mu, atol=0.06)


def test_recover_then_predict_on_a_grid_with_derived_light(small_ocean):
    mld = xr.full_like(small_ocean.po4, 25.0).assign_attrs(units="m")
    surface = small_ocean.irr_mix / (0.43 * (1 - np.exp(-1)))
    small_ocean.assign(sw=surface, mld=mld).to_netcdf("ocean.nc")
    light = "--light sw --shortwave --mixed-layer-depth mld"
    assert "synthetic" in jaxphyto(
        f"recover ocean.nc --target biomass --nutrient po4 --nutrient fe {light} --out out"
    )
    assert pd.read_csv("out/constants.csv").estimate[3] == pytest.approx(34.3)
    assert xr.load_dataset("out/fitted.nc").limiting_nutrient.flag_meanings == "po4 fe"
    jaxphyto("predict out ocean.nc --out new")
    xr.testing.assert_allclose(
        xr.load_dataset("new/predictions.nc").biomass_predicted, small_ocean.biomass, atol=1e-16
    )


def test_explain_then_predict_on_stations(small_ocean):
    small_ocean.to_dataframe().dropna().to_csv("stations.csv")
    predictors = "--predictor po4 --predictor fe --predictor irr_mix"
    jaxphyto(f"explain stations.csv --target biomass {predictors} --members 3 --trees 10 --out out")
    assert list(pd.read_csv("out/metrics.csv")) == ["model", "split", "r2", "rmse"]
    assert list(pd.read_csv("out/curves.csv")) == [
        "model",
        "predictor",
        "percentile",
        "value",
        "mean",
        "sd",
        "supported",
    ]
    jaxphyto("predict out/model stations.csv --out new")
    predictions = pd.read_csv("new/predictions.csv")
    assert predictions.biomass_predicted.corr(predictions.biomass) > 0.999


def test_profiles_and_a_posterior_with_a_prior():
    printed = jaxphyto(f"{RECOVER} --profile --prior k_nitrate=9.99:10.01 --draws 100")
    assert "R-hat" in printed and "a prior overrules them" in printed
    assert pd.read_csv("out/posterior.csv")["median"][1] == pytest.approx(10, rel=0.01)
    assert xr.load_dataset("out/posterior.nc").scale.shape == (4, 100, 1)
    assert len(pd.read_csv("out/profiles.csv")) == 2 * 21


def test_compare(cultures):
    for strain, rows in cultures.groupby("strain"):
        rows.to_csv(f"{strain}.csv", index=False)
        jaxphyto(f"recover {strain}.csv --target mu --nutrient nitrate --out {strain}")
    assert "100% for nitrate" in jaxphyto("compare a/model b --out out")
    assert pd.read_csv("out/curves.csv").model.unique().tolist() == ["a", "b"]


def test_empty_coordinates_are_no_coordinates(cultures):
    cultures.assign(lat=np.nan, lon=np.nan).to_csv("lab.csv", index=False)
    assert "regions" not in jaxphyto(RECOVER)
    jaxphyto("predict out lab.csv --out new")


def test_users_text_stays_text(cultures):
    names = cultures.strain.map({"a": "<script>x</script>", "b": "=$\\oops{$"})
    cultures.assign(strain=names).to_csv("lab.csv", index=False)
    jaxphyto(f"{RECOVER} --by strain")
    page = Path("out/report.html").read_text()
    assert "<script>" not in page and "&lt;script&gt;" in page
    assert "\n'=$" in Path("out/constants.csv").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{RECOVER} --nutrient iron", "strain, nitrate, mu"),
        (f"{RECOVER} --fix scale", "NAME=VALUE"),
        (f"{RECOVER} --shortwave", "--light"),
        (RECOVER.replace("lab", "absent"), "No such file"),
        ("predict lab.csv lab.csv --out out", "not a saved model"),
    ],
)
def test_bad_input_exits_2_and_leaves_nothing(line, message):
    assert message in jaxphyto(line, status=2)
    assert [path.name for path in Path().iterdir()] == ["lab.csv"]


def test_results_are_never_lost():
    jaxphyto(RECOVER)
    before = Path("out/constants.csv").read_text()
    assert "--overwrite" in jaxphyto(RECOVER, status=2)
    jaxphyto(f"{RECOVER} --nutrient iron --overwrite", status=2)
    assert "holds the input" in jaxphyto(
        "predict out/model lab.csv --out out --overwrite", status=2
    )
    Path("out/model/mine.txt").write_text("notes")
    assert "mine.txt" in jaxphyto(f"{RECOVER} --overwrite", status=2)
    Path("out/model/mine.txt").unlink()
    jaxphyto(f"{RECOVER} --overwrite")
    assert Path("out/constants.csv").read_text() == before


def test_someone_elses_folder_is_never_cleared():
    Path("out").mkdir()
    Path("out/run.json").write_text("{}")
    jaxphyto(f"{RECOVER} --overwrite", status=2)
    assert Path("out/run.json").read_text() == "{}"
