"""Which rows belong together, and which are held out."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

TEST_SHARE, FOLDS = 0.3, 5
FEWEST_GROUPS = 5
DEPTH_EDGES = (5, 10, 15, 20, 25)  # the paper's classes, in metres


def natural_groups(x: np.ndarray, positions: np.ndarray | None) -> tuple[np.ndarray, str]:
    """Rows that share their position or all their predictors, and a name for that unit.

    Predictors that repeat by chance could chain all positions into one, and then yield to them.
    """
    alike = np.unique(x, axis=0, return_inverse=True)[1]
    choices = [(alike, "sets of identical predictors")]
    if positions is not None:
        placed = np.isfinite(positions).all(axis=1)
        places = np.unique(np.nan_to_num(positions), axis=0, return_inverse=True)[1]
        places = np.unique(np.where(placed, places, -1 - alike), return_inverse=True)[1]
        size = places.max() + alike.max() + 2
        links = coo_array((np.ones(len(x)), (places, places.max() + 1 + alike)), (size, size))
        joined = connected_components(links, directed=False)[1][places]
        if np.bincount(joined).max() <= max(len(x) / 5, np.bincount(places).max()):
            choices.insert(0, (joined, "positions"))
        choices.insert(-1, (places, "positions"))
    for groups, name in choices:
        if (count := len(np.unique(groups))) >= FEWEST_GROUPS:
            return groups, name if count < len(x) else "rows"
    return np.arange(len(x)), "rows"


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
