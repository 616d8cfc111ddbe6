"""From HDBSCAN's sweep to one set of habitats."""

import warnings

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from jaxphyto.core.errors import InputError
from jaxphyto.habitats.landmarks import Landmarks
from jaxphyto.habitats.silhouette import silhouettes
from jaxphyto.habitats.sweep import swept

_USUAL_MOST = 10
_NEIGHBOUR_SHARES, _SIZE_SHARES = (0.002, 0.005, 0.01, 0.02), (0.01, 0.02, 0.04, 0.07, 0.1)
_EPSILONS = (0, 0.05, 0.1, 0.2, 0.32)
_ENOUGH, _ENOUGH_OF_EACH = 0.85, 0.5  # of the variance that the finest map explains
_REACH = 1.25  # times a habitat's radius
_AS_GOOD = 0.03  # in silhouette


def as_paper(codes: np.ndarray, wanted: int | None) -> tuple[Landmarks, pd.DataFrame]:
    """The labelling with the best silhouette. Its noise, labelled -1, is a habitat too."""
    table, labellings = _scored(codes, ["eom"])
    fitting = table.silhouette.where((table.habitats == wanted) | (wanted is None))
    if not fitting.count():
        counts = ", ".join(map(str, np.unique(table.habitats)))
        raise InputError(
            f"No setting of HDBSCAN gives {wanted or 'several'} habitats: they give {counts}. "
            "The default recipe can make any number."
        )
    best = fitting.idxmax()
    points, first = np.unique(codes, axis=0, return_index=True)
    landmarks = Landmarks(points, labellings[best][first], np.zeros(len(points)))
    return landmarks, table.assign(chosen=table.index == best)


def settled(
    codes: np.ndarray, cells: np.ndarray, wanted: int | None
) -> tuple[Landmarks, pd.DataFrame]:
    """HDBSCAN's clusters, and its noise divided, as seeds that settle among the scaled `cells`.

    Waters mostly shade into one another. HDBSCAN alone then finds one habitat and specks, or lumps
    unlike waters as noise.
    """
    table, labellings = _scored(codes, ["eom", "leaf"])
    distinct = len(np.unique(cells, axis=0))
    if wanted and wanted > distinct:
        raise InputError(f"The cells have only {distinct} distinct values. Ask for fewer habitats.")
    counts = [wanted] if wanted else range(2, min(_USUAL_MOST, distinct, len(cells) // 10) + 1)
    ranked = table.sort_values("silhouette", ascending=False, kind="stable")
    seeding = ranked.drop_duplicates("habitats").index[:8]
    sources = [(row, count) for count in counts for row in seeding]
    # The warnings are about repeated points. Threads would only wait for one another here.
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        fits = [_settle(cells, labellings[row], count) for row, count in sources]

    varying = cells.var(axis=0) > 0
    left = np.array([np.var(cells - fit.cluster_centers_[fit.labels_], axis=0) for fit in fits])
    shares = 1 - left[:, varying] / cells.var(axis=0)[varying]
    found = table.loc[[row for row, _ in sources]].reset_index(drop=True)
    found = found.assign(
        stage="settled",
        habitats=[count for _, count in sources],
        noise=0.0,
        silhouette=silhouettes(cells, np.array([fit.labels_ for fit in fits])),
        explained=1 - left.sum(axis=1) / cells.var(axis=0).sum(),
    )
    found = found.loc[(found.silhouette + found.explained).groupby(found.habitats).idxmax()]
    fine = found.explained >= _ENOUGH * found.explained.max()
    whole = fine & (shares[found.index] >= _ENOUGH_OF_EACH * shares[found.index[-1]]).all(axis=1)
    eligible = found.silhouette[whole if whole.any() else fine]
    best = (eligible >= eligible.max() - _AS_GOOD).idxmax()
    # A varied habitat, such as a chlorophyll peak, reaches further than an even one.
    centres, labels = fits[best].cluster_centers_, fits[best].labels_
    squares = np.bincount(labels, ((cells - centres[labels]) ** 2).sum(axis=1), len(centres))
    reach = _REACH * np.sqrt(squares / np.maximum(np.bincount(labels, None, len(centres)), 1))
    reach = np.minimum(reach, 0.9 * np.sort(cdist(centres, centres))[:, 1])  # it swallows none
    landmarks = Landmarks(centres, np.arange(len(centres)), reach)
    found.loc[best, "silhouette"] = silhouettes(cells, landmarks(cells)[None])[0]
    rows = table.assign(chosen=False), found.assign(chosen=found.index == best)
    return landmarks, pd.concat(rows, ignore_index=True)


def _scored(codes: np.ndarray, methods: list[str]) -> tuple[pd.DataFrame, np.ndarray]:
    def counts(shares: tuple[float, ...], least: int) -> list[int]:
        return sorted({max(least, round(share * len(codes))) for share in shares})

    # Repeated points would be infinitely dense, and outweigh every real cluster.
    shaken = codes + np.random.default_rng(0).normal(0, 1e-3, codes.shape)
    sizes = counts(_NEIGHBOUR_SHARES, 3), counts(_SIZE_SHARES, 5)
    table, labellings = swept(shaken, *sizes, _EPSILONS[:: len(methods)], methods)
    table = table.assign(
        stage="hdbscan",
        habitats=labellings.max(axis=1) + 1 + (labellings < 0).any(axis=1),
        noise=(labellings < 0).mean(axis=1),
        silhouette=silhouettes(codes, labellings),
    )
    return table, labellings


def _settle(cells: np.ndarray, labels: np.ndarray, count: int) -> KMeans:
    """Lloyd's iteration from the largest clusters, with the noise divided to make up the count."""
    largest = np.bincount(labels[labels >= 0]).argsort(kind="stable")[::-1][:count]
    seeds = [cells[labels == each].mean(axis=0) for each in largest]
    if more := count - len(seeds):
        noise = cells[labels < 0] if (labels < 0).sum() >= 5 * more else cells
        seeds += list(KMeans(more, n_init=1, random_state=0).fit(noise).cluster_centers_)
    return KMeans(count, init=np.array(seeds), n_init=1, tol=1e-5).fit(cells)
