"""What every benchmark shares: its data, its clock and its rows of results."""

import multiprocessing
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

REAL_FIELDS = Path(__file__).parents[2] / "shared/data/ocean/surface_monthly.nc"
DRIVERS = ["po4", "fe", "irr_mix"]


class Timing(NamedTuple):
    """Seconds for the first call in a new process, and for the same call again."""

    first: float
    again: float
    answer: Any


class Row(NamedTuple):
    """One hot path beside one peer. `check` says how right both answers were."""

    path: str
    ours: Timing
    peer: str
    peer_seconds: float | None
    check: str


def timed(prepare: Callable[..., Callable[[], Any]], *arguments: Any, repeats: int = 5) -> Timing:
    """The median over new processes of `prepare(*arguments)()`. Preparing and imports are free."""
    runs = [in_new_process(_twice, prepare, *arguments) for _ in range(repeats)]
    first, again, answers = zip(*runs, strict=True)
    return Timing(statistics.median(first), statistics.median(again), answers[0])


def in_new_process(function: Callable, *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def clocked(call: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    answer = call()
    return time.perf_counter() - started, answer


def _twice(prepare: Callable, *arguments: Any) -> Timing:
    call = prepare(*arguments)
    first, answer = clocked(call)
    return Timing(first, clocked(call)[0], answer)


@cache
def fields() -> xr.Dataset:
    """Eq. 1 biomass on the real drivers where they are to hand, and else on synthetic ones."""
    import jaxphyto

    if REAL_FIELDS.exists():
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
