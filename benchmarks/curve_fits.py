"""recover: many small curves, and one global field."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from harness import DRIVERS, Plan, Row, fields, timed
from peers import scipy_fits

NUTRIENT = np.geomspace(0.1, 50, 12)


def rows(plan: Plan) -> Iterator[Row]:
    rng = np.random.default_rng(1)
    count, repeats = 1000 if plan.quick else 10_000, plan.repeats(5)
    scale, k = rng.uniform(0.5, 2, (count, 1)), np.exp(rng.uniform(-0.5, 2, (count, 1)))
    rates = scale * NUTRIENT / (k + NUTRIENT) + rng.normal(0, 0.05, (count, len(NUTRIENT)))
    ours = timed(_small, rates, repeats=repeats)
    check = _agreement(ours.answer[:200], scipy_fits.monod_loop(NUTRIENT, rates[:100], "lm"))
    for method in ("trf", "lm"):
        call = partial, scipy_fits.monod_loop, NUTRIENT, rates, method
        seconds = timed(*call, repeats=plan.repeats(3), again=False).first if plan.peers else None
        peer = (
            f"a loop over SciPy's least_squares ({'default' if method == 'trf' else 'method=lm'})"
        )
        yield Row(f"recover, {count:,} curves", ours, *check, peer, seconds)

    data = fields()[[*DRIVERS, "biomass"]]
    data["biomass"] = data.biomass * rng.normal(1, 0.2, data.biomass.shape)
    table = data.to_dataframe().dropna()
    ours = timed(_ocean, data, repeats=repeats)
    columns = table[DRIVERS].to_numpy().T.copy(), table.biomass.to_numpy()
    starts = np.vstack([np.zeros(4), rng.uniform(-2.3, 2.3, (8, 4))])  # as many as recover uses
    theirs = timed(partial, scipy_fits.growth_law, *columns, starts, repeats=plan.repeats(3))
    peer = "SciPy, as many starts", theirs.first if plan.peers else None
    yield Row(f"recover, {len(table):,} rows", ours, *_agreement(ours.answer, theirs.answer), *peer)
    both = timed(_ocean, data, "auto", repeats=plan.repeats(3))
    yield Row("the same, trying both light cycles", both, *_agreement(both.answer, theirs.answer))


def _small(rates):
    from jaxphyto import recover

    curve, point = np.indices(rates.shape).reshape(2, -1)
    table = pd.DataFrame({"curve": curve, "n": NUTRIENT[point], "rate": rates.ravel()})
    return lambda: recover(table, "rate", "n", by="curve").constants.estimate.to_numpy()


def _ocean(data, light_cycle="steady"):
    from jaxphyto import recover

    drivers = DRIVERS[:2], DRIVERS[2]
    return lambda: recover(data, "biomass", *drivers, light_cycle=light_cycle).constants.estimate


def _agreement(ours: np.ndarray, theirs: np.ndarray) -> tuple[str, bool]:
    apart = np.nanmax(np.abs(np.asarray(ours) / theirs.ravel() - 1))
    return f"agrees with SciPy to {apart:.0e}", apart < 1e-3
