"""habitats: training the starts, and sweeping HDBSCAN with silhouettes."""

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec

import numpy as np
from harness import Plan, Row, clocked, in_new_process, require, timed

import jaxphyto
from jaxphyto.core.variables import Variable
from jaxphyto.habitats.cells import cells_of
from jaxphyto.habitats.encoder import evenly, principal
from jaxphyto.habitats.sections import Columnar, surveyed

SENSORS = ["temperature", "salinity", "oxygen", "chlorophyll"]
SETTINGS = [10, 25, 50, 100], [100, 250, 500, 1000, 2500], [0, 0.05, 0.1, 0.2, 0.32]


def rows(plan: Plan) -> Iterator[Row]:
    count, repeats = 5000 if plan.quick else 50_000, plan.repeats(3)
    table = jaxphyto.synthetic.transect(count / 400, noise=3)
    survey = surveyed(
        table, Columnar([*map(Variable, SENSORS)], Variable("depth_m"), None, None), None
    )
    cells = cells_of(survey, SENSORS, 1)[SENSORS].to_numpy()[: 3 * count]  # a guess at the paper's
    cells = 2 * (cells - cells.min(axis=0)) / np.ptp(cells, axis=0) - 1

    ours, seconds, limit = timed(_training, cells, repeats=repeats), None, principal(cells)[1]
    check = f"loss {ours.answer:.3f}, and PCA's {limit:.3f}"
    if plan.peers and find_spec("torch"):
        one, loss = in_new_process(_torch_start, cells)
        seconds, check = 8 * one, f"{check}, PyTorch's {loss:.3f}"
    path, peer = f"8 autoencoders, 15 epochs of {len(cells):,} cells", "PyTorch, from 1 start"
    yield Row(path, ours, check, ours.answer < 1.05 * limit, peer, seconds)

    require("hdbscan")
    found = jaxphyto.HabitatModel().fit(table, SENSORS).map_.cells[: 3 * count]
    codes = evenly(found[["code_1", "code_2"]].to_numpy(), count).copy()
    ours, seconds = timed(_sweep, codes, repeats=repeats), None
    sample = ours.answer.iloc[[5, 60, 90][:repeats]]  # fast_hdbscan treats epsilon otherwise
    ((_, plain),) = _separate_fits("hdbscan", codes, sample[:1])
    apart = abs(sample.silhouette.iloc[0] - plain)
    check = f"a silhouette is {apart:.0e} from that by hdbscan and scikit-learn"
    if plan.peers and find_spec("fast_hdbscan"):  # whose clusters are not quite hdbscan's
        taken, theirs = np.transpose(in_new_process(_separate_fits, "fast_hdbscan", codes, sample))
        seconds = 100 * taken.mean()
        check += f", and up to {np.abs(sample.silhouette - theirs).max():.2f} from the peer's"
    path = f"100 HDBSCAN settings with silhouettes, {len(codes):,} cells"
    peer = f"fast_hdbscan and scikit-learn, from {repeats} settings"
    yield Row(path, ours, check, apart < 1e-4, peer, seconds)


def _training(cells):
    from jaxphyto.habitats.training import trained

    return lambda: float(np.median(trained(cells, np.ones(4), 8, None, 0).validation[-1]))


def _torch_start(cells):
    from peers import torch_autoencoder

    from jaxphyto.habitats.training import BATCH, EPOCHS, VALIDATION, sawtooth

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


def _separate_fits(library, codes, settings):
    from sklearn.metrics import silhouette_score

    HDBSCAN = import_module(library).HDBSCAN

    def one(row, points):
        fit = HDBSCAN(
            min_cluster_size=row.min_cluster_size,
            min_samples=row.min_samples,
            cluster_selection_epsilon=float(row.epsilon),
        )
        return silhouette_score(points, fit.fit_predict(points))

    HDBSCAN(min_cluster_size=50, cluster_selection_epsilon=0.1).fit(codes[::5].copy())  # compiles
    return [clocked(partial(one, row, codes)) for row in settings.itertuples()]
