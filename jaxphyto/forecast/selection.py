"""Which drivers belong in the paper's model, by least squares and AICc."""

from itertools import combinations

import numpy as np
import pandas as pd

from jaxphyto.core.errors import InputError
from jaxphyto.forecast.ensemble import FEWEST

_MOST_CANDIDATES = 12


def ranked_drivers(
    after: np.ndarray, before: np.ndarray, drivers: pd.DataFrame
) -> pd.DataFrame | None:
    """Every subset of `drivers` in Eq. 1, the best first, on the same rows. None for too few."""
    names = list(drivers)
    if len(names) > _MOST_CANDIDATES:
        raise InputError(f"Drivers can be selected from at most {_MOST_CANDIDATES}. Name fewer.")
    design = np.column_stack([np.ones_like(before), before, drivers])
    complete = np.isfinite(design).all(axis=1) & np.isfinite(after)
    design, after, count = design[complete], after[complete], int(complete.sum())
    if count < len(names) + FEWEST:
        return None
    sizes = np.where(design.any(axis=0), np.abs(design).max(axis=0), 1)
    rows = []
    for size in range(len(names) + 1):
        for subset in combinations(range(len(names)), size):
            used = [0, 1, *(2 + each for each in subset)]
            fitted = np.linalg.lstsq(design[:, used] / sizes[used], after)[0] / sizes[used]
            squares = max(np.sum((after - design[:, used] @ fitted) ** 2), 1e-300)
            free, chosen = len(used) + 1, [names[each] for each in subset]
            deviance = count * (np.log(2 * np.pi * squares / count) + 1)
            rows.append(
                {
                    "drivers": chosen,
                    "aicc": deviance + 2 * free * count / (count - free - 1),
                    "sigma": np.sqrt(squares / (count - len(used))),
                }
                | dict(
                    zip(["intercept", "ar", *(f"slope_{n}" for n in chosen)], fitted, strict=True)
                )
            )
    table = pd.DataFrame(rows).sort_values("aicc", ignore_index=True)
    table.insert(2, "above_best", table.aicc - table.aicc[0])
    return table
