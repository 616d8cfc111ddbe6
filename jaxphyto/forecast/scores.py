"""From members to summaries, and from a hindcast's rows to its scores."""

import numpy as np
import pandas as pd

from jaxphyto.forecast.ensemble import MEMBERS

_QUANTILES = {"median": 0.5, "lower": 0.025, "upper": 0.975}
NULLS = ("persistence", "climatology")


def summarised(ordered: np.ndarray, threshold: float) -> dict[str, np.ndarray]:
    """Of members that are sorted along the last axis."""
    quantiles = {name: ordered[..., int(share * MEMBERS)] for name, share in _QUANTILES.items()}
    return {
        "mean": ordered.mean(-1),
        **quantiles,
        "chance_of_bloom": (ordered > threshold).mean(-1),
    }


def verified(ordered: np.ndarray, observed: np.ndarray) -> dict[str, np.ndarray]:
    """The CRPS of sorted members, and the share of them below the observation (ties count half)."""
    count = ordered.shape[-1]
    half_spread = ordered @ (2 * np.arange(count) + 1 - count) / count**2
    crps = np.abs(ordered - observed[..., None]).mean(-1) - half_spread
    return {"crps": crps, "rank": (1 + np.sign(observed[..., None] - ordered).mean(-1)) / 2}


def scores(table: pd.DataFrame) -> pd.DataFrame:
    """By site, period, horizon and model, from rows such as those of `Hindcast.table`.

    `skill` is the share by which the CRPS is below that of persistence.
    """
    rows = table.dropna(subset="observed")
    rows = rows.assign(
        rmse=(rows["mean"] - rows.observed) ** 2,
        coverage=rows.observed.between(rows.lower, rows.upper),
    )
    rows = pd.concat([rows.assign(period="all"), rows.sort_values("period", kind="stable")])
    keys = ["site_id", "period", "horizon_days"]
    groups = rows.groupby([*keys, "model"], sort=False)
    result = groups[["rmse", "crps", "coverage"]].mean()
    result.insert(0, "forecasts", groups.size())
    result = result.assign(rmse=np.sqrt(result.rmse)).reset_index()
    result = result.sort_values(keys, kind="stable", ignore_index=True)
    null = result.crps.where((result.model == NULLS[0]) & (result.crps > 0))
    return result.assign(
        skill=1 - result.crps / null.groupby([result[k] for k in keys]).transform("max")
    )
