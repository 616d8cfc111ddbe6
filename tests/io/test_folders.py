"""Real processes that are killed, or run out of room, as they write."""

import signal
import subprocess
import sys

import pytest

from jaxphyto import InputError
from jaxphyto.io.folders import new_folder, write_marker

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and resource limits")

KILLED = """
import os, sys
from pathlib import Path
from jaxphyto.io.folders import new_folder, write_marker

moves, rename = int(sys.argv[2]), Path.rename
def move_or_die(path, target):
    global moves
    if moves: rename(path, target)
    if (moves := moves - 1) <= 0: os.kill(os.getpid(), 9)
Path.rename = move_or_die
with new_folder(Path(sys.argv[1]), "run.json", True) as folder:
    (folder / "result").write_text("new")
    write_marker(folder, "run.json", {})
"""
FULL = """
import resource, sys
import numpy as np, pandas as pd, xarray as xr
import jaxphyto
from jaxphyto.cli.runner import Outcome, run

noise = np.random.default_rng(0).random(50_000)
model = jaxphyto.load(sys.argv[2])
model.weights_ = noise
files = {"a.csv": pd.DataFrame({"x": noise}), "a.nc": xr.Dataset({"x": ("y", noise)}), "m": model}
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
for name, content in files.items():
    outcome = Outcome(None, {name: content}, None, 0, 0)
    try:
        run("test", {"out": sys.argv[1], "overwrite": True}, [], lambda _: outcome)
    except SystemExit as stop:
        print(stop.code)
"""


@pytest.fixture
def earlier(tmp_path):
    with new_folder(tmp_path / "out", "run.json", False) as folder:
        (folder / "result").write_text("old")
        write_marker(folder, "run.json", {})
    return tmp_path / "out"


@pytest.mark.parametrize(("moves", "survivor"), [(0, "old"), (1, "old"), (2, "new")])
def test_a_killed_run_leaves_a_whole_result(earlier, moves, survivor):
    done = subprocess.run([sys.executable, "-c", KILLED, earlier, str(moves)])
    assert done.returncode == -signal.SIGKILL
    with pytest.raises(InputError, match="earlier result"), new_folder(earlier, "run.json", False):
        pass
    assert (earlier / "result").read_text() == survivor
    assert list(earlier.parent.iterdir()) == [earlier]


def test_a_full_disk_keeps_the_earlier_result(earlier, request):
    model = request.path.parent / "saved/format1/ensemble"
    done = subprocess.run(
        [sys.executable, "-c", FULL, earlier, model], capture_output=True, text=True
    )
    assert done.stdout.split() == ["2"] * 3, done.stderr
    assert done.stderr.count("Nothing there was changed") == 3 and "Traceback" not in done.stderr
    assert (earlier / "result").read_text() == "old"
    assert list(earlier.parent.iterdir()) == [earlier]


def test_two_runs_cannot_write_one_folder(earlier):
    with new_folder(earlier, "run.json", True) as folder:
        (folder / "result").write_text("first")
        with pytest.raises(InputError, match="Another run"), new_folder(earlier, "run.json", True):
            pass
    assert (earlier / "result").read_text() == "first"
