"""A year of hourly BLING on the paper's number of cells, and its gradient."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from harness import Plan, Row, timed
from peers import numpy_bling


def rows(plan: Plan) -> Iterator[Row]:
    from jaxphyto import synthetic
    from jaxphyto.synthetic.scenarios import MONTHS

    year, repeats = synthetic.daily_year(synthetic.ocean()), plan.repeats(5)
    for dtype in ("float32", "float64"):
        days, lengths = [each.astype(dtype) for each in year.days], year.day_length.astype(dtype)
        ours = timed(_year, days, lengths, MONTHS, repeats=repeats)
        start = days[3][0], np.zeros_like(lengths[0])
        call = partial, numpy_bling.monthly_means, days, lengths, MONTHS, start
        theirs = timed(*call, repeats=repeats if plan.peers else 1)
        # The two start differently, and have forgotten that by March.
        apart = np.abs(ours.answer[2:] - theirs.answer[1, 2:]).max() / ours.answer.max()
        check = f"agrees with NumPy to {apart:.0e}", apart < 1e-3
        seconds = min(theirs.first, theirs.again) if plan.peers else None
        yield Row(f"a BLING year, {dtype}", ours, *check, "vectorised NumPy", seconds)
    ours = timed(_gradient, days, lengths, MONTHS)
    # Chlorophyll is proportional to the scale, so that slope is known.
    apart = abs(ours.answer - 1)
    yield Row("its gradient, float64", ours, f"the scale's is exact to {apart:.0e}", apart < 1e-6)


def _year(days, lengths, months):
    import jax

    from jaxphyto.growth import Bling, Conditions, simulate_bling

    jax.config.update("jax_enable_x64", lengths.dtype == np.float64)
    return lambda: np.asarray(
        simulate_bling(Bling(), Conditions(*days), lengths, months)["chlorophyll"]
    )


def _gradient(days, lengths, months):
    import jax

    from jaxphyto.growth import Bling, Conditions, simulate_bling

    jax.config.update("jax_enable_x64", True)
    both = jax.jit(jax.value_and_grad(lambda *a: simulate_bling(*a, months)["chlorophyll"].mean()))

    def elasticity():
        mean, slopes = jax.block_until_ready(both(Bling(), Conditions(*days), lengths))
        return float(slopes.biomass_scale * Bling().biomass_scale / mean)

    return elasticity
