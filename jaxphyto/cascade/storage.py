"""Trees as plain arrays. They are checked on the way back, since compiled code will follow them."""

from collections.abc import Sequence

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from jaxphyto.cascade.trees import Tree


def to_arrays(trees: Sequence[Tree]) -> dict[str, np.ndarray]:
    """Nodes follow one another, tree after tree. A leaf's children are -1."""
    kinds = {"children_left": np.int32, "children_right": np.int32, "feature": np.int32}
    arrays = {
        name: np.concatenate([getattr(tree.nodes, name).ravel() for tree in trees]).astype(kind)
        for name, kind in (kinds | {"threshold": float, "value": float}).items()
    }
    arrays["nodes"] = np.array([tree.nodes.node_count for tree in trees])
    arrays["means"] = np.array([np.r_[tree.means, 0] for tree in trees], np.float32)  # never empty
    return arrays


def from_arrays(arrays: dict[str, np.ndarray], levels: np.ndarray) -> list[Tree]:
    """Raises ValueError unless every path ends at a leaf of its own tree."""
    counts, left, right = arrays["nodes"], arrays["children_left"], arrays["children_right"]
    whole = all(each.dtype.kind == "i" for each in (counts, left, right, arrays["feature"]))
    if not whole or counts.min() < 1 or counts.sum() != len(left):
        raise ValueError("the trees' sizes do not match their nodes")
    size = counts.repeat(counts)
    place = np.arange(len(left)) - (counts.cumsum() - counts).repeat(counts)
    forks = (place < np.minimum(left, right)) & (np.maximum(left, right) < size)
    forks &= (arrays["feature"] >= 0) & (arrays["feature"] < len(levels))
    finite = all(np.isfinite(arrays[name]).all() for name in ("threshold", "value", "means"))
    shaped = (
        arrays["means"].shape == (len(counts), levels.sum() + 1)
        and arrays["value"].shape == left.shape
    )
    if not (finite and shaped and (forks | ((left == -1) & (right == -1))).all()):
        raise ValueError("a tree is malformed")

    # How scikit-learn would rebuild a stump. Its versions differ in that, and in their nodes.
    stump = DecisionTreeRegressor().fit(np.outer([0, 1], np.ones(len(levels))), [0, 1]).tree_
    rebuild, arguments, usual = stump.__reduce__()
    nodes = usual["nodes"][:1].repeat(len(left))
    nodes["left_child"], nodes["right_child"] = left, right
    nodes["feature"], nodes["threshold"] = arrays["feature"], arrays["threshold"]
    trees, values = [], arrays["value"].astype(float)[:, None, None]
    for end, count, means in zip(counts.cumsum(), counts, arrays["means"], strict=True):
        own, built = slice(end - count, end), rebuild(*arguments)
        state = {
            "max_depth": count,
            "node_count": count,
            "nodes": nodes[own],
            "values": values[own],
        }
        built.__setstate__(usual | state)
        trees.append(Tree(built, means[:-1].astype(np.float32)))
    return trees
