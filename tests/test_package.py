import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import jaxphyto
from jaxphyto import synthetic

ROOT = Path(__file__).parents[1]


def python(*arguments, cwd=None):
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=cwd,
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path])},
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_fitting_leaves_jax_in_single_precision():
    code = (
        "import jax, jaxphyto as jp; jp.recover({'n': [1, 2, 4, 8], 'y': [1, 2, 3, 3]}, 'y', 'n');"
        "print(jax.numpy.ones(1).dtype)"
    )
    assert python("-c", code).strip() == "float32"


@pytest.mark.parametrize(
    "page",
    [p for p in sorted(ROOT.glob("docs/*.md")) if "```python" in p.read_text()],
    ids=lambda p: p.name,
)
def test_the_docs_code_runs(page, tmp_path):
    python(
        "-c", "\n".join(re.findall(r"```python\n(.*?)```", page.read_text(), re.S)), cwd=tmp_path
    )


def test_scenario1_shows_the_papers_finding_and_ours(small_ocean, tmp_path):
    small_ocean.to_netcdf(tmp_path / "fields.nc")
    python(ROOT / "experiments/scenario1.py", "--data", "fields.nc", "--trees", "10", cwd=tmp_path)
    table = pd.read_csv(tmp_path / "results/scenario1/constants.csv", index_col="constant")
    assert (table.recover / table["true"]).to_numpy() == pytest.approx(1, rel=1e-6)
    assert table.loc["k_po4", "curve at 25"] < table.loc["k_po4", "true"] / 5
    assert "synthetic" in (tmp_path / "results/scenario1/report.html").read_text()


def test_scenario2_shows_the_papers_finding(small_ocean, ocean, tmp_path):
    ocean.sel(lat=small_ocean.lat, lon=small_ocean.lon).to_netcdf(tmp_path / "fields.nc")
    python(
        ROOT / "experiments/scenario2.py",
        "--data",
        "fields.nc",
        "--trees",
        "2",
        "--rows",
        "6000",
        cwd=tmp_path,
    )
    curves = pd.read_csv(tmp_path / "results/scenario2/curves.csv").query(
        "percentile == 50 and predictor == 'irr_mix'"
    )
    means = curves.pivot(index="value", columns="model", values="mean").loc[10:70]
    held = ocean.sel(lat=small_ocean.lat, lon=small_ocean.lon).median()
    truth = synthetic.paper_law(
        {"po4": float(held.po4), "fe": float(held.fe), "irr_mix": means.index.values}
    )
    assert (means.max(axis=1) < 0.9 * truth).all()
    assert (means.max(axis=1) < 1.1 * means.min(axis=1)).all()


@pytest.mark.parametrize(
    ("script", "file", "rows"),
    [("averaging_spans", "summary.csv", 12), ("scenario3", "constants.csv", 3)],
)
def test_other_experiments_run(small_ocean, ocean, tmp_path, script, file, rows):
    ocean.sel(lat=small_ocean.lat, lon=small_ocean.lon).to_netcdf(tmp_path / "fields.nc")
    python(
        ROOT / f"experiments/{script}.py",
        "--data",
        "fields.nc",
        "--trees",
        "2",
        "--rows",
        "2000",
        cwd=tmp_path,
    )
    table = pd.read_csv(tmp_path / "results" / script / file)
    assert len(table) == rows
    assert table.iloc[:, :3].notna().all(axis=None)


@pytest.mark.parametrize("script", ["falling_creek", "beaverdam"])
def test_reservoir_experiments_beat_persistence_at_two_weeks(tmp_path, script):
    python(ROOT / f"experiments/{script}.py", "--out", "out", cwd=tmp_path)
    scores = pd.read_csv(tmp_path / "out/scores.csv").query(
        "period == 'all' and horizon_days == 14"
    )
    assert scores.query("model in ['paper', 'weekly', 'default']").skill.min() > 0
    assert "synthetic" in (tmp_path / "out/report.html").read_text()


def test_the_habitat_experiment_scores_pca_beside_the_autoencoder(tmp_path):
    for name, warmth in (("a", 0), ("b", -3.5)):
        synthetic.transect(3, warmth).to_csv(tmp_path / f"{name}.csv")
    files = "--data", "a.csv", "--later", "b.csv"
    assert "Better by" in python(ROOT / "experiments/north_sea.py", *files, cwd=tmp_path)
    scores = pd.read_csv(tmp_path / "results/north_sea/scores.csv")
    assert len(scores) == 6
    assert scores.rand_index.min() > 0.5


def test_choosing_by_test_score_flatters(tmp_path):
    python(ROOT / "experiments/seagrass.py", "--trees", "40", "--splits", "2", cwd=tmp_path)
    assert pd.read_csv(tmp_path / "results/seagrass/flattery.csv").flattery.mean() > 0


def test_the_api_page_has_every_public_name():
    page = (ROOT / "docs/api.md").read_text()
    assert [name for name in jaxphyto.__all__ if not re.search(rf"`{name}[`(]", page)] == []
