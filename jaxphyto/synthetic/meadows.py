"""A survey of seagrass meadows in the shape of that of Catucci and Scardi (2020)."""

import numpy as np
import pandas as pd

_NOTE = "This survey is synthetic. None of it was measured."
_DEPTH_EDGES, _DEPTH_COUNTS = (
    np.array([1, 5, 10, 15, 20, 25, 35]),
    np.array([32, 46, 52, 34, 19, 9]),
)
_DISTURBANCES = (
    "sewage",
    "river",
    "port",
    "fish_farm",
    "anchoring",
    "trawling",
    "industry",
    "town",
)


def seagrass(sites: int = 192, seed: int = 0) -> pd.DataFrame:
    """18 predictors that a map shows, then `density` and `production`, with the paper's depths.

    Part of the density shows on no map, and production follows the true density.
    """
    rng = np.random.default_rng(seed)
    classes = np.searchsorted(_DEPTH_COUNTS.cumsum() / 192, (rng.permutation(sites) + 0.5) / sites)
    table = pd.DataFrame(
        {
            "latitude": rng.uniform(38, 44.4, sites),
            "longitude": rng.uniform(8, 18.5, sites),
            "depth": rng.uniform(_DEPTH_EDGES[classes], _DEPTH_EDGES[classes + 1]),
            "gradient": rng.lognormal(1, 0.7, sites),
            "distance_to_coast": rng.lognormal(5.5, 0.8, sites),
            "exposure": rng.uniform(0, 1, sites),
            "profile": rng.choice(["linear", "convex", "concave"], sites),
        }
    )
    for name, share in {
        "sand": 0.5,
        "rock": 0.3,
        "matte": 0.5,
        **dict.fromkeys(_DISTURBANCES, 0.2),
    }.items():
        table[name] = rng.random(sites) < share
    harm = 0.25 * table.sewage + 0.15 * table.port + 0.15 * table.anchoring
    floor = 0.2 * table.rock + 0.12 * (table.profile == "convex") - 0.02 * table.gradient
    table["density"] = 750 * np.exp(-table.depth / 19 + floor - harm + rng.normal(0, 0.25, sites))
    per_shoot = 0.07 * np.exp(0.08 * (41 - table.latitude) + 0.2 * table.matte - table.depth / 80)
    table["production"] = table.density * per_shoot * rng.lognormal(0, 0.2, sites)
    table.attrs["synthetic"] = _NOTE
    table.attrs["units"] = {"depth": "m", "density": "shoots m-2", "production": "g m-2 yr-1"}
    return table
