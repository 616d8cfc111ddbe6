"""A large grid as parts that each give what the whole would give there."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import xarray as xr

from jaxphyto.core.errors import InputError
from jaxphyto.core.variables import Variable
from jaxphyto.core.workers import CORES
from jaxphyto.labelled.chunks import Block, blocks_of
from jaxphyto.labelled.columns import Columns, Extremes, require_small_negatives
from jaxphyto.labelled.daylight import GIVEN_TREND, calendar_of, has_own_time_axis, with_calendar
from jaxphyto.labelled.samples import Samples, labels_in, take_samples

THREADS = min(CORES, 4)  # each holds a block in memory


class Around(NamedTuple):
    """A block with the time steps on either side, and the places of its own among them."""

    data: xr.Dataset
    own: dict[Hashable, np.ndarray]


class Part(NamedTuple):
    block: Block
    data: xr.Dataset
    around: Around | None

    def samples(self, wanted: Sequence[Variable], level: float | None) -> Samples:
        data = self.data
        if self.around:
            trends = _trends(self.around.data, wanted, level)
            data = data.assign({GIVEN_TREND: trends.isel(self.around.own, missing_dims="ignore")})
        return take_samples(data, wanted, level, partial=True)


def parts_of(
    data: xr.Dataset, grid: xr.DataArray, wanted: Sequence[Variable], level: float | None
) -> Iterator[Part]:
    """`grid` is as `grid_of` gives it. Its values are not read yet."""
    derived, days = [each for each in wanted if each.derived], None
    data = with_calendar(data) if derived else data
    if any(each.light for each in derived):
        with suppress(InputError):
            days = calendar_of(data).days
    if days is not None and not has_own_time_axis(data, days, grid):  # neighbours may be anywhere
        data, days = data.assign({GIVEN_TREND: _trends(data, wanted, level)}), None
    for block in blocks_of(grid):
        yield Part(block, data.isel(block), None if days is None else _around(data, block, days))


def _around(data: xr.Dataset, block: Block, days: xr.DataArray) -> Around:
    (time,), order = days.dims, days.values.argsort()
    own = np.arange(len(order))[block[time]]
    ranks = order.argsort()[own] + np.array([[-1], [0], [1]])
    steps = np.unique(order[ranks.clip(0, len(order) - 1)])
    return Around(data.isel({**block, time: steps}), {time: steps.searchsorted(own)})


def _trends(data: xr.Dataset, wanted: Sequence[Variable], level: float | None) -> xr.Variable:
    trend = next(each for each in wanted if each.derived and each.light)
    return Columns(data, level, labels_in(data, wanted), partial=True).take(trend)[1].variable


def require_small_negatives_in(extremes: Sequence[Extremes]) -> None:
    """Judge a grid by those of its parts, of which any one may hold only small values."""
    for name in {name for each in extremes for name in each}:
        lowest, high = np.transpose([each[name] for each in extremes if name in each])
        require_small_negatives(name, lowest.min(), high.max())
