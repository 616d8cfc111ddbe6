import gzip
import json
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from jaxphyto import synthetic
from jaxphyto.cli.app import app

DATES = "--start 2019-05-01 --end 2019-06-30"


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lake = synthetic.reservoir("2019-01-01", "2019-08-31")
    lake.to_csv("lake.csv", index=False)
    synthetic.weather_forecasts(lake, 3).to_csv("weather.csv.gz", index=False)
    pd.concat([lake.assign(site="=a$"), lake[:-9].assign(site="<b>")]).to_csv(
        "two.csv", index=False
    )


def jaxphyto(line, status=0):
    result = CliRunner().invoke(
        app, f"{line} --target chla_ugL --out out".split(), catch_exceptions=False
    )
    assert result.exit_code == status, result.output
    return result.output


@pytest.mark.parametrize(("file", "sites"), [("lake.csv --site fcre", 1), ("two.csv", 2)])
def test_forecast(file, sites):
    printed = jaxphyto(f"forecast {file} --threshold 9 --model-id mine --horizon 10")
    assert "days ago" in printed
    members, summary = pd.read_csv("out/forecast.csv"), pd.read_csv("out/summary.csv")
    assert (len(summary), set(members.model_id)) == (10 * sites, {"mine"})
    chances = (
        (members.prediction > 9).groupby([members.site_id, members.datetime], sort=False).mean()
    )
    assert summary.chance_of_bloom.to_numpy() == pytest.approx(chances)
    report = Path("out/report.html").read_text()
    assert all(each in report for each in ("Skill by horizon", "Calibration", "Sources of"))
    assert "<b>" not in report


@pytest.mark.parametrize(
    ("line", "model", "horizons"),
    [
        ("two.csv", "default", 14),
        ("lake.csv --rain precip_mm --catchment 2 37 air_temp_min_C air_temp_max_C", "default", 14),
        (
            "lake.csv --model paper --step 7 --driver shortwave_Wm2 --discharge discharge_cms "
            "--rain precip_mm --future weather.csv.gz --exclude 2019-06-01:2019-06-03",
            "paper",
            2,
        ),
    ],
)
def test_hindcast(line, model, horizons):
    jaxphyto(f"hindcast {line} {DATES}")
    table = pd.read_csv("out/hindcast.csv")
    assert set(table.model) == {model, "persistence", "climatology"}
    assert len(table) == 61 * horizons * 3 * table.site_id.nunique()
    assert table["median"].between(table.lower, table.upper).all()
    assert table.crps.isna().equals(table.observed.isna())
    assert len(json.loads(Path("out/run.json").read_text())["inputs"]) == 1 + ("--future" in line)


def test_a_hindcast_with_nothing_to_score_still_reports():
    assert "too few" in jaxphyto("hindcast lake.csv --start 2019-08-31 --end 2019-08-31")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("hindcast lake.csv --start 2030-01-01 --end 2030-02-01", "runs from 2019-01-01"),
        ("hindcast lake.csv --start soon --end 2019-02-01", "not a date"),
        ("forecast lake.csv --exclude 2019-02-01", "two dates"),
        ("forecast lake.csv --future weather.csv.gz", "--driver"),
        ("forecast lake.csv --rain precip_mm", "--discharge"),
        ("forecast two.csv --site c", "no site 'c'"),
        ("forecast cut.csv.gz", "Cannot read"),
    ],
)
def test_bad_input(line, message):
    Path("cut.csv.gz").write_bytes(gzip.compress(Path("lake.csv").read_bytes())[:900])
    assert message in jaxphyto(line, 2)
    assert not Path("out").exists()
