"""HDBSCAN at many settings, building each spanning tree once."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from hdbscan import HDBSCAN
from hdbscan._hdbscan_tree import compute_stability, condense_tree, get_clusters

from jaxphyto.core.progress import progress


def swept(
    points: np.ndarray,
    min_samples: Sequence[int],
    min_cluster_sizes: Sequence[int],
    epsilons: Sequence[float],
    methods: Sequence[str] = ("eom",),
) -> tuple[pd.DataFrame, np.ndarray]:
    """A row for each setting, and its labels as `hdbscan.HDBSCAN` gives them: -1 is noise."""
    settings, labellings = [], []
    with progress("Clustering", len(min_samples)) as advance:
        for neighbours in min_samples:
            fit = HDBSCAN(max(min_cluster_sizes), neighbours, core_dist_n_jobs=1).fit(points)
            linkage = fit.single_linkage_tree_.to_numpy()
            for size in min_cluster_sizes:
                tree = condense_tree(linkage, size)
                stability = compute_stability(tree)
                for method, epsilon in product(methods, epsilons):
                    found = get_clusters(
                        tree, dict(stability), method, False, False, float(epsilon)
                    )
                    settings.append((neighbours, size, epsilon, method))
                    labellings.append(found[0].astype(np.int32))
            advance(1)
    names = ["min_samples", "min_cluster_size", "epsilon", "selection"]
    return pd.DataFrame(settings, columns=names), np.array(labellings)
