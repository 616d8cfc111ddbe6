"""What every benchmark shares: its data, its clock and its rows of results."""

import multiprocessing
import os
import re
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT))  # so that jaxphyto need not be installed

DATA = ROOT.parent / "shared/data"
REAL_FIELDS = DATA / "ocean/surface_monthly.nc"
DRIVERS = ["po4", "fe", "irr_mix"]
_COMMAND = """
import atexit, resource, sys
if {cap}:
    resource.setrlimit(resource.RLIMIT_DATA, ({cap}, {cap}))
from jaxphyto.cli.app import main
atexit.register(lambda: sys.platform == "linux" and print(open("/proc/self/status").read()))
main()
"""


class Plan(NamedTuple):
    quick: bool
    peers: bool

    def repeats(self, count: int) -> int:
        return 1 if self.quick else count


class Timing(NamedTuple):
    """Seconds for the first call in a new process and for the same again, and the peaks in GB."""

    first: float
    again: float | None
    answer: Any
    peak: float | None = None
    device_peak: float | None = None


class Row(NamedTuple):
    """One hot path, whether its answer was `right` by `check`, and one peer if that was timed."""

    path: str
    ours: Timing
    check: str
    right: bool
    peer: str = ""
    peer_seconds: float | None = None


def timed(
    prepare: Callable[..., Callable[[], Any]], *arguments: Any, repeats: int = 1, again: bool = True
) -> Timing:
    """The median over new processes of `prepare(*arguments)()`, which must wait for its result.

    Preparing and imports are free.
    """
    return median([in_new_process(_called, again, prepare, *arguments) for _ in range(repeats)])


def median(runs: list[Timing]) -> Timing:
    def middle(field: str) -> float | None:
        values = [getattr(run, field) for run in runs]
        return None if None in values else statistics.median(values)

    return runs[0]._replace(
        **{field: middle(field) for field in Timing._fields if field != "answer"}
    )


def timed_command(folder: Path, *arguments: Any, again: bool = True, cap: int = 0) -> Timing:
    """From start to finish, with an empty cache of compiled code and then with what that left.

    `cap` is the most memory that it may ask for, in bytes.
    """
    require("typer", "matplotlib", "clevercsv", "netCDF4", "orbax", "hdbscan")
    line = [sys.executable, "-c", _COMMAND.format(cap=cap), *map(str, arguments)]
    line += ["--out", "out", "--overwrite"] * (arguments[0] != "inspect")
    with TemporaryDirectory() as empty:
        env = os.environ | {"XDG_CACHE_HOME": empty, "PYTHONPATH": str(ROOT)}
        env |= {} if sys.platform == "linux" else {"JAX_COMPILATION_CACHE_DIR": empty}
        options = {
            "cwd": folder,
            "env": env,
            "check": True,
            "stdout": subprocess.PIPE,
            "text": True,
        }
        runs = [clocked(lambda: subprocess.run(line, **options).stdout) for _ in range(1 + again)]
    return Timing(runs[0][0], runs[1][0] if again else None, runs[0][1], _peak_in(runs[0][1]))


def require(*libraries: str) -> None:
    if absent := [name for name in libraries if not find_spec(name)]:
        raise ModuleNotFoundError(f"it needs {', '.join(absent)}")


def in_new_process(function: Callable, *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def clocked(call: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    answer = call()
    return time.perf_counter() - started, answer


def _called(again: bool, prepare: Callable, *arguments: Any) -> Timing:
    xr.Dataset({"x": ("x", [0])}).to_dataframe()  # its first use imports Dask, if that is installed
    call = prepare(*arguments)
    first, answer = clocked(call)
    if sys.platform == "linux":  # where ru_maxrss would count the parent too
        peak = _peak_in(Path("/proc/self/status").read_text())
    else:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e9
    stats = "jax" in sys.modules and sys.modules["jax"].devices()[0].memory_stats()
    on_device = stats["peak_bytes_in_use"] / 1e9 if stats else None
    return Timing(first, clocked(call)[0] if again else None, answer, peak, on_device)


def _peak_in(status: str) -> float | None:
    return 1024 * int(found[1]) / 1e9 if (found := re.search(r"VmHWM:\s*(\d+)", status)) else None


def has_real_fields() -> bool:
    return REAL_FIELDS.exists() and bool(find_spec("netCDF4"))


@cache
def fields() -> xr.Dataset:
    """Eq. 1 biomass on the real drivers where they are to hand, and else on synthetic ones."""
    import jaxphyto

    if has_real_fields():
        real = jaxphyto.read(REAL_FIELDS).load()
        return jaxphyto.synthetic.scenario1(real).assign(sst=real.sst)
    return jaxphyto.synthetic.ocean()


def split_rows(seed: int = 0) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Inputs and target of a random 60% of the rows, then of the other 40%."""
    rows = fields().to_dataframe()[[*DRIVERS, "biomass"]].dropna().to_numpy()
    train, test = np.split(np.random.default_rng(seed).permutation(rows), [int(0.6 * len(rows))])
    return train[:, :-1], train[:, -1], test[:, :-1], test[:, -1]


def unexplained(predicted: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """1 - R2 along the last axis."""
    return np.mean((predicted - observed) ** 2, axis=-1) / np.var(observed)
