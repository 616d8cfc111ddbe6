"""Grids a block at a time, here and on a Dask cluster. Small blocks stand in for large grids."""

import os
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from typer.testing import CliRunner

import jaxphyto
from jaxphyto import InputError, synthetic
from jaxphyto.cli.app import app
from jaxphyto.core.variables import Variable
from jaxphyto.io import streaming
from jaxphyto.labelled import chunks, sampling
from jaxphyto.recovery import packing

SAVED = Path(__file__).parent / "io/saved/format1"
LAW = "biomass", ["po4", "fe"], "irr_mix"


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(chunks, "BLOCK_CELLS", 300)
    monkeypatch.setattr(sampling, "_HELD_WHOLE", 1000)


@pytest.fixture(scope="module")
def year(ocean):
    """With dates, a curvilinear grid, a month without data, and noise below zero."""
    data = ocean.isel(lat=slice(0, None, 4), lon=slice(0, None, 7)).copy(deep=True)
    lat, lon = xr.broadcast(data.lat, data.lon)
    data = data.assign_coords(nav_lat=lat, nav_lon=lon).drop_vars(["lat", "lon"])
    data = data.rename(month="time", lat="y", lon="x")
    data.fe[3], data.po4[:, ::5] = np.nan, -1e-12
    return data.assign_coords(time=pd.date_range("2020-01-01", periods=12, freq="MS"))


@pytest.fixture(scope="module")
def archive(year, tmp_path_factory):
    """As two files, the later first."""
    folder = tmp_path_factory.mktemp("archive")
    year.isel(time=slice(5, None)).to_netcdf(folder / "b.nc")
    year.isel(time=slice(5)).to_netcdf(folder / "a.nc")
    return [folder / "b.nc", folder / "a.nc"]


@pytest.fixture(scope="module")
def diurnal(year):
    return jaxphyto.recover(year, *LAW, light_cycle="diurnal").model


@pytest.fixture(scope="module")
def cluster():
    """A real scheduler and two worker processes on loopback."""
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **settings) as own, own.get_client() as client:
        yield client


def assert_same(found, expected):
    for name, array in expected.data_vars.items():
        np.testing.assert_allclose(found[name], array, rtol=1e-6, atol=1e-25)
        assert found[name].attrs.get("units") == array.attrs.get("units")


@pytest.mark.parametrize(
    ("kind", "ending"), [("law", ".nc"), ("law", ".zarr"), ("ensemble", ".nc")]
)
def test_streamed_predictions_are_those_made_in_memory(
    year, archive, diurnal, tmp_path, kind, ending
):
    model = diurnal if kind == "law" else jaxphyto.load(SAVED / kind)
    expected, path = jaxphyto.predict(model, year), tmp_path / f"out{ending}"
    preview = jaxphyto.predict_to(path, model, jaxphyto.read(*archive))
    found = xr.load_dataset(path)
    assert_same(found, expected)
    assert_same(preview, expected)
    xr.testing.assert_equal(found.coords.to_dataset(), year.coords.to_dataset())
    assert (preview.rows_used, set(preview.notes)) == (expected.rows_used, set(expected.notes))
    with pytest.raises(InputError, match="exists"):
        jaxphyto.predict_to(path, model, year)


def test_a_preview_is_of_evenly_spaced_cells(year, diurnal, tmp_path, monkeypatch):
    monkeypatch.setattr(streaming, "_PREVIEW_CELLS", 500)
    preview = jaxphyto.predict_to(tmp_path / "out.nc", diurnal, year)
    strides = {d: slice(None, None, n) for d, n in streaming._strides(year.fe).items()}
    assert 100 < preview.biomass_sd.size <= 500
    assert_same(preview, xr.load_dataset(tmp_path / "out.nc").isel(strides))


def test_a_cascade_streams_over_a_map(tmp_path, rng):
    depth = np.where(np.arange(40)[:, None] < 15, np.nan, rng.uniform(1, 60, (40, 30)))
    profile = np.where(np.isnan(depth), "", "linear")
    grid = xr.Dataset({"depth": (("z", "x"), depth), "profile": (("z", "x"), profile)})
    model = jaxphyto.load(SAVED / "cascade")
    expected, preview = (
        jaxphyto.predict(model, grid),
        jaxphyto.predict_to(tmp_path / "a.nc", model, grid),
    )
    assert_same(xr.load_dataset(tmp_path / "a.nc"), expected)
    assert (preview.rows_used, preview.notes[-1]) == (750, expected.notes[-1])


def test_a_sample_does_not_depend_on_the_blocks(year, archive, monkeypatch):
    settings = {"max_rows": 800, "light_cycle": "diurnal"}
    by_blocks = jaxphyto.recover(jaxphyto.read(*archive), *LAW, **settings)
    monkeypatch.setattr(sampling, "_HELD_WHOLE", 10**9)
    whole = jaxphyto.recover(year, *LAW, **settings)
    assert by_blocks.fitted.dims == ("cell",) and whole.fitted.count() == 800
    for name, values in whole.samples.columns.items():
        np.testing.assert_allclose(by_blocks.samples.columns[name], values, rtol=1e-12)
    np.testing.assert_equal(by_blocks.samples.positions, whole.samples.positions)
    assert set(by_blocks.notes) == set(whole.notes)
    assert any("A random sample of 800 of the" in note for note in whole.notes)


def test_a_sample_is_fair_and_ignores_the_order_of_rows(rng):
    table, wanted = pd.DataFrame({"x": np.arange(50_000.0)}), [Variable("x")]
    one, other = (
        sampling.Sampling(2000, 0).take(each, wanted, None).columns["x"]
        for each in (table, table.sample(frac=1, random_state=rng))
    )
    assert set(one) == set(other)
    assert np.abs(np.histogram(one, 10, (0, 50_000))[0] - 200).max() < 50


def test_large_negatives_in_one_block_are_refused(year):
    bad = year.copy(deep=True)
    bad.po4[7, 1, 1] = -1
    with pytest.raises(InputError, match="po4 goes down to -1"):
        jaxphyto.recover(bad, *LAW, max_rows=800)


def test_explain_as_a_command_says_that_it_sampled(archive, tmp_path):
    line = "--target biomass --predictor fe --max-rows 500 --members 2 --width 3 --trees 5 --out"
    arguments = ["explain", *map(str, archive), *line.split(), str(tmp_path / "out")]
    assert (
        "random sample of 500" in CliRunner().invoke(app, arguments, catch_exceptions=False).output
    )


@pytest.mark.xdist_group("cluster")
def test_groups_and_sites_on_a_cluster(cluster, monkeypatch, rng):
    monkeypatch.setattr(packing, "_JOB_ROWS", 120)
    n, group = np.tile(np.geomspace(0.1, 50, 12), 40), np.arange(40).repeat(12)
    curves = pd.DataFrame({"n": n, "g": group, "mu": n / (2 + n) + rng.normal(0, 0.02, 480)})
    lakes = pd.concat(
        synthetic.reservoir(end="2018-12-31", seed=s).assign(site_id=s) for s in range(3)
    )
    forecaster, address = jaxphyto.Forecaster().fit(lakes, "chla_ugL"), cluster.scheduler.address
    with pytest.importorskip("distributed").get_task_stream(cluster) as tasks:
        for scheduler in (None, address):
            constants = jaxphyto.recover(curves, "mu", "n", by="g", scheduler=scheduler).constants
            table = forecaster.hindcast("2018-11-01", "2018-11-20", scheduler=scheduler).table
            if scheduler is None:
                local = constants, table
    pd.testing.assert_frame_equal(constants, local[0])
    pd.testing.assert_frame_equal(table, local[1])
    assert len({task["worker"] for task in tasks.data}) == 2


@pytest.mark.xdist_group("cluster")
def test_a_killed_worker_changes_no_result(cluster, year, archive, diurnal, tmp_path, monkeypatch):
    victim, blocks, noted = min(cluster.run(os.getpid).values()), [], streaming._noted

    def kill_midway(*arguments):
        blocks.append(None)
        if len(blocks) == 12:
            os.kill(victim, signal.SIGKILL)
        return noted(*arguments)

    monkeypatch.setattr(streaming, "_noted", kill_midway)
    jaxphyto.save(diurnal, tmp_path / "model")
    line = ["predict", tmp_path / "model", *archive, "--format", "zarr", "--out", tmp_path / "out"]
    done = CliRunner().invoke(app, [*map(str, line), "--scheduler", cluster.scheduler.address])
    assert done.exit_code == 0, done.output
    assert len(blocks) > 40 and victim not in cluster.run(os.getpid).values()
    assert_same(xr.load_dataset(tmp_path / "out/predictions.zarr"), jaxphyto.predict(diurnal, year))


AWKWARD = {
    "points": lambda d: d.stack(obs=["y", "x", "time"]).reset_index("obs").drop_vars(["y", "x"]),
    "a repeated time": lambda d: d.isel(time=[0, 1, 1, 2]),
    "no longitude": lambda d: d.drop_vars("nav_lon").transpose(..., "time"),
    "annual light": lambda d: d.assign(irr_mix=d.irr_mix.isel(time=0, drop=True)),
    "low where negative": lambda d: d.assign(fe=d.fe.where(d.time != d.time[5], -1e-12)),
}


@pytest.mark.parametrize("shape", AWKWARD)
def test_awkward_grids_stream_as_they_predict(year, diurnal, tmp_path, shape):
    data = AWKWARD[shape](year)
    assert_same(
        jaxphyto.predict_to(tmp_path / "a.nc", diurnal, data), jaxphyto.predict(diurnal, data)
    )


def test_files_are_joined_by_their_dates_and_never_overlap(year, tmp_path):
    nemo = year.rename_dims(time="counter").reset_index("time")
    paths = [tmp_path / f"{name}.nc" for name in "abc"]
    for path, steps in zip(paths, ([2, 3], [0, 1], [1, 2]), strict=True):
        nemo.isel(counter=steps).assign_coords(counter=[0, 1]).to_netcdf(path)
    joined = jaxphyto.read(*paths[:2])
    np.testing.assert_equal(joined.fe.values, year.fe.values[:4])
    joined.fe[0] = 0
    assert joined.fe[0].max() == 0
    with pytest.raises(InputError, match="would count twice"):
        jaxphyto.read(*paths)


def test_predict_pairs_names(year, tmp_path):
    year.rename(fe="dfe").to_netcdf(tmp_path / "a.nc")
    line = ["predict", SAVED / "ensemble", tmp_path / "a.nc", "--out", tmp_path / "out"]
    assert CliRunner().invoke(app, [*map(str, line), "--same", "fe=dfe"]).exit_code == 0
    expected = jaxphyto.predict(jaxphyto.load(SAVED / "ensemble"), year)
    assert_same(xr.load_dataset(tmp_path / "out/predictions.nc"), expected)
