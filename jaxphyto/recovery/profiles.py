"""Profile-likelihood curves."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from jaxphyto.core.progress import progress
from jaxphyto.recovery.identifiability import FAR, profile, tolerated_cost
from jaxphyto.recovery.intervals import ROUNDING
from jaxphyto.recovery.search import Fit

_STEPS = np.linspace(-1, 1, 21)


def profile_curves(fits: Sequence[Fit], labels: pd.DataFrame) -> pd.DataFrame:
    """For each group and fitted constant: the `rise` in cost, in noise variances, at 21 values."""
    with progress("Profiling"):
        table = pd.concat(map(_curves, fits)).sort_index(kind="stable")
    return labels.iloc[table.index].reset_index(drop=True).join(table.reset_index(drop=True))


def _curves(fit: Fit) -> pd.DataFrame:
    spread = fit.uncertainty()
    shape = (*fit.x.shape, len(_STEPS))
    group, constant, place = np.nonzero(np.broadcast_to(fit.problems.free[:, None], shape))
    estimate, step = fit.x[group, constant], _STEPS[place]
    noise = np.maximum(spread.noise, ROUNDING / fit.pack.sizes[:, None])[group, constant]
    margin = (tolerated_cost(fit, spread) - fit.cost[:, None, None])[
        group, constant, 1 * (step > 0)
    ]
    # Half as far again as the cost stays tolerable or, if that is far, across the variable's range.
    reach = 1.5 * np.sqrt(margin * spread.inverse_curvature[group, constant, constant])
    spreads = fit.problems.law.spreads[constant]
    whole_range = np.where(spreads, (step + 1) ** 2 / 4, step * FAR)
    held_at = np.where(
        reach < np.where(spreads, estimate, FAR), estimate + step * reach, whole_range
    )
    x, cost = profile(fit, spread, group, constant, held_at)
    return pd.DataFrame(
        {
            "parameter": np.take(list(fit.problems.law.constants), constant),
            "value": fit.problems.values_at(x, group)[np.arange(len(x)), constant],
            "rise": (cost - fit.cost[group]) / noise,
            "threshold": margin / noise,
        },
        fit.pack.groups[group],
    )
