"""A large grid as parts that each give what the whole would give there."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import xarray as xr

from jaxphyto.core.variables import Variable
from jaxphyto.core.workers import CORES
from jaxphyto.labelled.chunks import Block, blocks_of
from jaxphyto.labelled.columns import Columns
from jaxphyto.labelled.daylight import with_calendar, with_neighbours, with_trends
from jaxphyto.labelled.samples import Samples, take_samples

THREADS = min(CORES, 4)  # each holds a block in memory


class Part(NamedTuple):
    """`around` adds the time steps on either side, if the light's trend is wanted."""

    block: Block
    data: xr.Dataset
    around: xr.Dataset | None

    def samples(self, wanted: Sequence[Variable], level: float | None) -> Samples:
        data = self.data
        for variable in wanted:
            if self.around is not None and variable.derived and variable.light:
                trends = Columns(self.around, level, partial=True).take(variable)[1]
                data = with_trends(data, self.around, trends)
        return take_samples(data, wanted, level, partial=True)


def parts_of(data: xr.Dataset, grid: xr.DataArray, wanted: Sequence[Variable]) -> Iterator[Part]:
    """Nothing is read yet. `grid` is as `grid_of` gives it."""
    derived = [each for each in wanted if each.derived]
    data = with_calendar(data) if derived else data
    for block in blocks_of(grid):
        steps = with_neighbours(data, block) if any(each.light for each in derived) else None
        yield Part(block, data.isel(block), data.isel(block | steps) if steps else None)
