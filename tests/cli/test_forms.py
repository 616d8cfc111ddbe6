"""Every command, on one table in every form in which people save it."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from jaxphyto import read, synthetic
from jaxphyto.cli.app import app
from jaxphyto.core.limits import LIMITS
from jaxphyto.labelled.axes import find_time
from jaxphyto.labelled.lookup import find
from jaxphyto.labelled.names import units_of
from jaxphyto.report.page import Page

SAVED = Path(__file__).parents[1] / "io/saved/format1"
FORMS = [
    *("tabs", "gzip", "excel", "parquet", "semicolons", "mark", "windows", "line ends", "blank"),
    *("title", "units", "names", "dates", "unsorted", "NA", "NAN", "-999"),
]
AT_ONCE = [
    {"semicolons", "windows", "line ends", "blank", "title", "units", "names", "dates", "-999"}
    | {"gzip", "unsorted"},
    {"excel", "title", "units", "names", "NA"},
]


def write(table, path, forms=()):
    """`table` has a column `date`, units in its attrs, and gaps."""
    units = [table.attrs["units"].get(name, "") for name in table]
    names = [
        f"{n} ({u})" if u and "units" not in forms else n for n, u in zip(table, units, strict=True)
    ]
    names = [f" {name[:2].upper()}{name[2:]} " if "names" in forms else name for name in names]
    table = table.sample(frac=1, random_state=0) if "unsorted" in forms else table
    spelling = "%d.%m.%Y %H:%M" if "dates" in forms else "%Y-%m-%d %H:%M"
    if "parquet" in forms:
        return table.set_axis(names, axis=1).to_parquet(path, index=False)
    if "excel" not in forms:
        table = table.assign(date=table.date.dt.strftime(spelling))
    gap = next((mark for mark in ("NA", "NAN", "-999") if mark in forms), "")
    rows = [
        names,
        *[units] * ("units" in forms),
        *table.astype(object).fillna(gap).to_numpy().tolist(),
    ]
    rows = [["Survey of the Süd basin"], []] * ("title" in forms) + rows
    rows[9:9] = [[], [""] * len(names)] * ("blank" in forms)
    if "excel" in forms:
        with path.open("wb") as file:
            return pd.DataFrame(dict(enumerate(row)) for row in rows).to_excel(
                file, header=False, index=False
            )
    separator = ";" if "semicolons" in forms else "\t" if "tabs" in forms else ","
    mark = "," if "semicolons" in forms else "."
    cells = (
        [str(c).replace(".", mark) if isinstance(c, float) else str(c) for c in r] for r in rows
    )
    text = ("\r\n" if "line ends" in forms else "\n").join(map(separator.join, cells))
    raw = text.encode(
        "cp1252" if "windows" in forms else "utf-8-sig" if "mark" in forms else "utf-8"
    )
    path.write_bytes(gzip.compress(raw) if "gzip" in forms else raw)


def prepared(table, units, step="D"):
    table = table.reset_index(drop=True).round(6)
    table.insert(0, "date", pd.date_range("2020-03-20", periods=len(table), freq=step))
    table.iloc[[7, 30], 1] = np.nan
    table.attrs = {"units": units}
    return table


def lake():
    days = synthetic.reservoir(end="2018-12-31").chla_ugL.rename("chl").to_frame()
    return prepared(
        days.assign(warmth=np.linspace(25, 4, len(days))), {"chl": "µg/L", "warmth": "°C"}
    )


def stations():
    ocean = synthetic.ocean().to_dataframe().dropna().sample(80, random_state=0).reset_index()
    scaled = ocean[["biomass", "po4", "fe"]] * [1e6, 1e6, 1e9]
    return prepared(scaled.join(ocean[["lat", "lon"]]), {"po4": "µmol/kg", "fe": "nmol/kg"})


def tow():
    columns = ["chlorophyll", "temperature", "depth_m", "latitude", "longitude"]
    return prepared(synthetic.transect(4)[columns][::4], {"temperature": "°C"}, "min")


def sites():
    return prepared(synthetic.seagrass(60)[["depth", "profile", "density"]], {"depth": "m"})


COMMANDS = {
    "recover --target biomass --nutrient po4": (stations, "constants"),
    "explain --target biomass --predictor po4 --members 2 --width 3 --trees 5": (
        stations,
        "curves",
    ),
    "forecast --target chl --driver warmth --track-days 0": (lake, "forecast"),
    "hindcast --target chl --start 2020-07-01 --end 2020-07-05": (lake, "hindcast"),
    "habitats --feature temperature --feature chlorophyll --depth depth_m --starts 1 --habitats 2"
    " --resolution 0.2 4": (tow, "habitats"),
    "cascade --stage density --predictor depth --predictor profile --trees 20": (sites, "metrics"),
    "predict": (sites, "predictions"),
}


def jaxphyto(command, file, out, status=0):
    name, *options = command.split()
    model = [str(SAVED / "cascade")] * (name == "predict")
    arguments = [name, *model, str(file), *options, "--out", str(out)]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("source", [lake, stations, tow, sites])
def test_each_form_reads_as_the_clean_table(tmp_path, source, form):
    write(table := source(), tmp_path / "table", {form})
    data = read(tmp_path / "table")
    order = find_time(data).values.argsort()
    np.testing.assert_equal(find_time(data).values[order], table.date.to_numpy())
    for name, column in table.drop(columns="date").items():
        np.testing.assert_equal(find(data, name).values[order], column.to_numpy())
        assert units_of(find(data, name)) == table.attrs["units"].get(name, "")


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.split()[0])
def test_each_command_gives_the_clean_result_and_gives_it_twice(tmp_path, monkeypatch, command):
    monkeypatch.setattr(Page, "html", lambda _: "")  # drawing takes most of the time
    source, name = COMMANDS[command]
    results = []
    for number, forms in enumerate([(), (), *AT_ONCE]):
        write(source(), file := tmp_path / f"{number}.table", forms)
        jaxphyto(command, file, out := tmp_path / str(number))
        results.append(pd.read_csv(out / f"{name}.csv"))
    for twin in (tmp_path / "0").glob("*.csv"):
        assert twin.read_bytes() == (tmp_path / "1" / twin.name).read_bytes()
    for other in results[2:]:
        if command == "predict":  # its rows are the input's
            other = other.iloc[
                pd.to_datetime(other.iloc[:, 0], dayfirst="." in other.iloc[0, 0]).argsort()
            ]
        numbers = (each.select_dtypes("number") for each in (other, results[0]))
        np.testing.assert_allclose(*numbers, rtol=1e-6, atol=1e-12)


@pytest.mark.parametrize(
    "command", [each for each in COMMANDS if each != "predict"], ids=lambda c: c.split()[0]
)
def test_hostile_names_stay_text(tmp_path, command):
    table, suffix = COMMANDS[command][0](), "$^_\\x${<i>/\x1b"
    names = {name: f"={name}{suffix}" for name in table if name in command.split()}
    table.attrs = {"units": dict.fromkeys(names.values(), "$_$<b>")}
    write(table.rename(columns=names), tmp_path / "table")
    printed = jaxphyto(
        " ".join(names.get(w, w) for w in command.split()), tmp_path / "table", tmp_path / "out"
    )
    page = (tmp_path / "out/report.html").read_text()
    assert "&lt;i&gt;" in page and "<i>" not in page and "<b>" not in page and "\x1b" not in printed
    for path in (tmp_path / "out").glob("*.csv"):
        cells = pd.read_csv(path, header=None, dtype=str).stack().dropna()
        assert not cells.str.startswith("=").any()


def test_ambiguous_dates_name_the_option_that_settles_them(tmp_path):
    table = pd.DataFrame({"date": pd.date_range("2010-01-03", periods=60, freq="MS"), "lat": 50})
    table = table.assign(light=np.tile([5, 20, 50, 90, 150], 12), chl=lambda t: t.light**0.3)
    table.to_csv(file := tmp_path / "a.csv", index=False, date_format="%d/%m/%Y")
    for command in ("forecast --target chl", "recover --target chl --light light"):
        assert "--date-order" in jaxphyto(command, file, tmp_path / "out", 2)
    jaxphyto("forecast --target chl --track-days 0 --date-order dmy", file, tmp_path / "out")
    assert pd.read_csv(tmp_path / "out/summary.csv").issue_date[0] == "2015-01-01"


@pytest.mark.parametrize(
    ("command", "limit"),
    [
        ("explain --target biomass --predictor po4 --members 100000", "members"),
        ("explain --target biomass --predictor po4 --width 100000", "squared weights"),
        ("explain --target biomass --predictor po4 --layers 10000000000", "layers"),
        ("explain --target biomass --predictor po4 --trees 10000000", "trees"),
        ("recover --target biomass --nutrient po4 --posterior --draws 10000000000", "draws"),
        ("forecast --target biomass --horizon 100000", "120 days"),
        ("habitats --feature fe --depth po4 --resolution 1e-6 1e-6", "cells in a transect"),
    ],
)
def test_sizes_past_a_limit_are_refused(tmp_path, command, limit):
    write(stations(), tmp_path / "table")
    assert limit in jaxphyto(command, tmp_path / "table", tmp_path / "out", 2)


def test_the_docs_state_every_limit():
    page = (Path(__file__).parents[2] / "docs/results.md").read_text()
    assert all(f"| {name} | {most:,} |" in page for name, most in LIMITS.items())


def test_inspect(tmp_path):
    (file := tmp_path / "a.csv").write_text(
        "Date;Lat;Chl (ug/L)\n13.1.2020;5;1,5\n14.1.2020;5;NA\n"
    )
    lines = CliRunner().invoke(app, ["inspect", str(file)]).output.splitlines()
    assert lines[:3] == [
        "Read as delimited text: 2 rows and 3 columns",
        "time:      Date, from 2020-01-13 to 2020-01-14",
        "latitude:  Lat",
    ]
    assert lines[-1].split() == ["Chl", "(ug/L)", "number", "ug/L", "1.5", "1.5", "1"]
    assert CliRunner().invoke(app, ["inspect", str(tmp_path)]).exit_code == 2
