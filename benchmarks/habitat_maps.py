"""habitats: training the starts, sweeping HDBSCAN with silhouettes, and a very large section."""

import resource
import statistics
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
from harness import Row, clocked, in_new_process, timed

import jaxphyto
from jaxphyto.habitats.encoder import evenly

SENSORS = ["temperature", "salinity", "oxygen", "chlorophyll"]
SETTINGS = [10, 25, 50, 100], [100, 250, 500, 1000, 2500], [0, 0.05, 0.1, 0.2, 0.32]


def rows(quick: bool) -> Iterator[Row]:
    count, repeats = (5000, 1) if quick else (50_000, 3)
    table = jaxphyto.synthetic.transect(count / 400, noise=3)
    model = jaxphyto.HabitatModel().fit(table, SENSORS, "depth_m")
    found = model.map_.cells[: 3 * count]  # 150,000 is our guess at the paper's size
    cells = found[SENSORS].to_numpy()
    cells = 2 * (cells - cells.min(axis=0)) / np.ptp(cells, axis=0) - 1

    ours, seconds, check = timed(_training, cells, repeats=repeats), None, ""
    if find_spec("torch"):
        one, loss = in_new_process(_torch_start, cells)
        seconds, check = 8 * one, f"validation loss {ours.answer:.3f} against {loss:.3f}"
    yield Row(
        f"8 starts, 15 epochs of {len(cells):,} cells",
        ours,
        "PyTorch, from 1 start",
        seconds,
        check,
    )

    codes = evenly(found[["code_1", "code_2"]].to_numpy(), count).copy()
    ours, seconds, check = timed(_sweep, codes, repeats=repeats), None, ""
    if find_spec("fast_hdbscan"):
        sample = ours.answer.iloc[
            [5, 60, 90][:repeats]
        ]  # without epsilon, which fast_hdbscan treats otherwise
        runs = in_new_process(_separate_fits, codes, sample)
        seconds = 100 * statistics.mean(run[0] for run in runs)
        check = f"silhouettes within {np.abs(sample.silhouette - [r[1] for r in runs]).max():.0e}"
    peer = f"fast_hdbscan and scikit-learn's silhouette, from {repeats} settings"
    yield Row(f"100 settings with silhouettes, {len(codes):,} cells", ours, peer, seconds, check)

    for recipe in ("default", "paper"):
        ours = timed(_whole, 10 * count, recipe, repeats=1)
        yield Row(f"a whole fit, {recipe} recipe", ours, "none", None, ours.answer)


def _training(cells):
    from jaxphyto.habitats.autoencoder import trained

    return lambda: float(np.median(trained(cells, np.ones(4), 8, None, 0).validation[-1]))


def _torch_start(cells):
    from peers import torch_autoencoder

    from jaxphyto.habitats.autoencoder import BATCH, EPOCHS, VALIDATION, sawtooth

    held, training = np.split(
        np.random.default_rng(0).permutation(cells), [int(VALIDATION * len(cells))]
    )
    batches = -(-len(training) // BATCH)
    rates = sawtooth(np.arange(EPOCHS * batches) / batches).reshape(EPOCHS, -1)
    torch_autoencoder.train(training, held, rates[:1, :5], BATCH)  # its lazy imports are free too
    return clocked(partial(torch_autoencoder.train, training, held, rates, BATCH))


def _sweep(codes):
    from jaxphyto.habitats.silhouette import silhouettes
    from jaxphyto.habitats.sweep import swept

    def sweep():
        table, labellings = swept(codes, *SETTINGS)
        return table.assign(silhouette=silhouettes(codes, labellings))

    return sweep


def _separate_fits(codes, settings):
    from fast_hdbscan import HDBSCAN
    from sklearn.metrics import silhouette_score

    def one(row, points):
        fit = HDBSCAN(
            min_cluster_size=row.min_cluster_size,
            min_samples=row.min_samples,
            cluster_selection_epsilon=row.epsilon,
        )
        return silhouette_score(points, fit.fit_predict(points))

    HDBSCAN(min_cluster_size=50, cluster_selection_epsilon=0.1).fit(codes[::5].copy())  # compiles
    return [clocked(partial(one, row, codes)) for row in settings.itertuples()]


def _whole(cells: int, recipe: str):
    table = jaxphyto.synthetic.transect(cells / 1350)

    def fit():
        result = jaxphyto.HabitatModel(recipe=recipe).fit(table, SENSORS, "depth_m").map_
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        return f"{len(result.cells):,} cells, {len(result.habitats)} habitats, {peak:.1f} GB"

    return fit
