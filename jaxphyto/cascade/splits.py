"""Which rows belong together, and which are held out."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from jaxphyto.fitting.blocks import on_globe

_SAME_PLACE = 0.02  # km
TEST_SHARE, FOLDS = 0.3, 5
FEWEST_GROUPS = 5
DEPTH_EDGES = (5, 10, 15, 20, 25)  # the paper's classes, in metres


def natural_groups(x: np.ndarray, positions: np.ndarray | None) -> tuple[np.ndarray, str]:
    """Rows that share their place or all their predictors, and a name for that unit.

    Predictors that repeat by chance could chain all places into one, and then yield to them.
    """
    groups, name = np.unique(x, axis=0, return_inverse=True)[1], "sets of identical predictors"
    if positions is not None and (places := _places(positions, groups)).max() + 1 < len(x):
        joined = _components(places, places.max() + 1 + groups)[places]
        largest = max(len(x) / 5, np.bincount(places).max())
        groups, name = joined if np.bincount(joined).max() <= largest else places, "positions"
    return groups, name if len(np.unique(groups)) < len(x) else "rows"


def _places(positions: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    """Fixes as close as those of one site's visits are one place, unless all are that close."""
    placed = np.isfinite(positions).all(axis=1)
    distinct, own = np.unique(np.nan_to_num(positions), axis=0, return_inverse=True)
    pairs = KDTree(on_globe(*distinct.T)).query_pairs(_SAME_PLACE, output_type="ndarray")
    near = _components(*np.vstack([pairs, [len(distinct) - 1] * 2]).T)[own]
    places = near if len(np.unique(near[placed])) >= FEWEST_GROUPS else own
    return np.unique(np.where(placed, places, -1 - otherwise), return_inverse=True)[1]


def _components(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    size = max(one.max(), other.max()) + 1
    return connected_components(coo_array((np.ones(len(one)), (one, other)), (size, size)), False)[
        1
    ]


def classes_of(values: np.ndarray, is_depth: bool, edges: Sequence[float] | None) -> np.ndarray:
    """Each includes its upper edge: the paper's for depths that span three, or else sixths."""
    if is_depth and np.nanmedian(values) < 0 and not edges:
        values = -values
    papers = np.digitize(values[np.isfinite(values)], DEPTH_EDGES, right=True)
    if not edges and is_depth and len(np.unique(papers)) >= 3:
        edges = DEPTH_EDGES
    cuts = np.unique(edges or np.nanquantile(values, np.arange(1, 6) / 6))
    return np.where(np.isfinite(values), np.digitize(values, cuts, right=True), -1)


def held_rows(groups: np.ndarray, classes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """True for whole groups that hold about 30% of the rows of each class.

    A group counts in its commonest class. Classes of a single group are pooled.
    """
    pairs = pd.DataFrame({"group": groups, "stratum": classes}).value_counts().reset_index()
    strata = pairs.drop_duplicates("group").set_index("group").stratum.sort_index()
    strata = strata.where(strata.duplicated(keep=False), classes.min() - 1)
    sizes, owed, held = np.bincount(groups), 0.0, []
    for _, own in strata.groupby(strata):
        owed += TEST_SHARE * sizes[own.index].sum()
        for group in rng.permutation(own.index)[1:]:  # one always stays for training
            if sizes[group] < 2 * owed:
                held.append(group)
                owed -= sizes[group]
    return np.isin(groups, held or strata.index[sizes[strata.index].argmin()])


def folds(groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Whole groups, dealt at random to up to five folds."""
    distinct, own = np.unique(groups, return_inverse=True)
    return (rng.permutation(len(distinct)) % FOLDS)[own]
