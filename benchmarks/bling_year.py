"""A year of hourly BLING on the paper's number of cells, and its gradient."""

import resource
from collections.abc import Iterator
from functools import partial

import numpy as np
from harness import Row, timed
from peers import numpy_bling


def rows(quick: bool) -> Iterator[Row]:
    from jaxphyto import synthetic
    from jaxphyto.synthetic.scenarios import MONTHS

    year, repeats = synthetic.daily_year(synthetic.ocean()), 1 if quick else 5
    for dtype in ("float32", "float64"):
        days, lengths = [each.astype(dtype) for each in year.days], year.day_length.astype(dtype)
        ours = timed(_year, days, lengths, MONTHS, repeats=repeats)
        start = days[3][0], np.zeros_like(lengths[0])
        peer = timed(
            partial, numpy_bling.monthly_means, days, lengths, MONTHS, start, repeats=repeats
        )
        # The two start differently, and have forgotten that by March.
        apart = np.abs(ours.answer[2:] - peer.answer[1, 2:]).max() / ours.answer.max()
        seconds = min(peer.first, peer.again)
        yield Row(f"BLING year, {dtype}", ours, f"NumPy, {dtype}", seconds, f"agree to {apart:.0e}")
    ours = timed(_gradient, days, lengths, MONTHS, repeats=1)
    yield Row(
        "its gradient, float64", ours, "none", None, f"{ours.answer:.2f} GB of host memory at most"
    )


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
    slopes = jax.jit(jax.grad(lambda *a: simulate_bling(*a, months)["chlorophyll"].mean()))

    def peak_gigabytes():
        assert np.isfinite(jax.tree.leaves(slopes(Bling(), Conditions(*days), lengths))).all()
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6

    return peak_gigabytes
