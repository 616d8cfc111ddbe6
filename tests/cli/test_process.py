"""What a command loads and compiles, in processes of its own."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from jaxphyto import synthetic

SAVED = Path(__file__).parents[1] / "io/saved/format1"
WATCHED = """
import atexit, json, logging, sys
from jaxphyto.cli.app import main

misses = []
compiler = logging.getLogger("jax._src.compiler")
compiler.setLevel(logging.DEBUG)
compiler.addFilter(lambda record: "CACHE MISS" in record.msg and misses.append(record.args[0]))
loaded = lambda: [name for name, module in sys.modules.items() if module]
atexit.register(lambda: print(json.dumps([misses, loaded()])))
main()
"""
HEAVY = {"jax", "equinox", "flax", "numpyro", "orbax", "sklearn", "hdbscan", "matplotlib"}
HEAVY |= {"cmocean", "dask", "distributed", "zarr", "netCDF4", "python_calamine", "pandas"}
DRAWING, SAVING = {"pandas", "matplotlib"}, {"jax", "orbax"}
COMMANDS = {
    "--help": set(),
    "inspect sites.csv": {"pandas"},
    "recover sites.csv --target production --nutrient density": DRAWING | SAVING | {"equinox"},
    "explain sites.csv --target density --predictor depth --predictor gradient --trees 5": (
        DRAWING | SAVING | {"sklearn", "cmocean"}
    ),
    "forecast lake.csv --target chla_ugL": DRAWING | {"jax"},
    "hindcast lake.csv --target chla_ugL --start 2018-10-01 --end 2018-10-09 --model paper": (
        DRAWING | {"jax"}
    ),
    "habitats habitats/input.csv --feature temperature --feature salinity --resolution 0.2 4": (
        DRAWING | SAVING | {"flax", "sklearn", "hdbscan", "cmocean", "netCDF4"}
    ),
    "cascade sites.csv --stage density --predictor depth --trees 20": DRAWING
    | SAVING
    | {"sklearn"},
    "predict growth growth/input.csv": DRAWING | SAVING | {"equinox"},
    "compare growth ensemble": DRAWING | SAVING | {"equinox", "sklearn"},
}


@pytest.mark.skipif(sys.platform != "linux", reason="moves the cache by XDG_CACHE_HOME")
@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.split()[0])
def test_a_second_run_compiles_nothing_and_loads_only_what_it_uses(tmp_path, command):
    shutil.copytree(SAVED, tmp_path, dirs_exist_ok=True)
    synthetic.seagrass(60).iloc[:, 2:].to_csv(tmp_path / "sites.csv", index=False)
    synthetic.reservoir(end="2018-10-31").to_csv(tmp_path / "lake.csv", index=False)
    env = {k: v for k, v in os.environ.items() if "_CACHE_" not in k}
    env["XDG_CACHE_HOME"] = str(tmp_path / "cache")

    def run(*more):
        line = [sys.executable, "-c", WATCHED, *command.split(), *more]
        done = subprocess.run(line, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout.splitlines()[-1])

    misses, loaded = run()
    assert HEAVY & set(loaded) == COMMANDS[command]
    assert bool(misses) == ("jax" in loaded and "cascade" not in command)
    if misses:
        assert run("--overwrite")[0] == []
        assert (tmp_path / "cache/jaxphyto").stat().st_mode & 0o077 == 0


@pytest.mark.skipif(sys.platform != "linux", reason="moves the cache by XDG_CACHE_HOME")
def test_a_cache_that_others_can_write_is_not_used(tmp_path, monkeypatch):
    from jaxphyto.cli.process import _private_cache

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (tmp_path / "jaxphyto").mkdir()
    (tmp_path / "jaxphyto").chmod(0o777)
    assert _private_cache() is None
