"""A random sample of the complete rows, in bounded memory however large the grid."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from jaxphyto.core.errors import InputError
from jaxphyto.core.notes import summed
from jaxphyto.core.progress import progress
from jaxphyto.core.variables import Variable
from jaxphyto.core.workers import Scheduler, mapped
from jaxphyto.labelled.axes import find_position
from jaxphyto.labelled.parts import THREADS, Part, parts_of, require_small_negatives_in
from jaxphyto.labelled.samples import Samples, at_rows, grid_of, positions_of, take_samples
from jaxphyto.labelled.tables import ROW, Data, as_dataset

_HELD_WHOLE = 5_000_000  # cells


class Sampling(NamedTuple):
    """At most `rows`. Which they are depends on the seed, and not on chunks or on workers."""

    rows: int
    seed: int
    scheduler: Scheduler = None

    def take(self, data: Data, wanted: Sequence[Variable], level: float | None) -> Samples:
        if self.rows < 100:
            raise InputError("--max-rows must be at least 100.")
        data = as_dataset(data)
        grid, notes = grid_of(data, wanted, level)
        if grid.size > max(self.rows, _HELD_WHOLE) and grid.dims != (ROW,):
            samples = self._from_parts(data, grid, wanted, level, notes)
        elif len(samples := take_samples(data, wanted, level)) > self.rows:
            samples = self._thinned(samples)
        if (complete := grid.size - samples.dropped) > len(samples):
            samples.notes.append(
                f"A random sample of {len(samples):,} of the {complete:,} complete rows was used. "
                "--max-rows sets its size."
            )
        return samples

    def _chosen(self, cells: np.ndarray) -> np.ndarray:
        """Those of the lowest hashes, so that a sample of samples is a sample of the whole."""
        if len(cells) <= self.rows:
            return np.arange(len(cells))
        salt = pd.util.hash_array(np.array([self.seed + 1]))
        keys = pd.util.hash_array(cells.astype(np.uint64) ^ salt)
        return np.sort(np.argpartition(keys, self.rows)[: self.rows])

    def _thinned(self, samples: Samples) -> Samples:
        cells = np.flatnonzero(samples.used.values)
        rows = self._chosen(samples.in_order().argsort() if samples.used.dims == (ROW,) else cells)
        used = np.zeros(samples.used.shape, bool)
        used.flat[cells[rows]] = True
        return replace(
            samples,
            columns={name: values[rows] for name, values in samples.columns.items()},
            used=samples.used.copy(deep=False, data=used),
            positions=None if samples.positions is None else samples.positions[rows],
        )

    def _from_parts(
        self,
        data: xr.Dataset,
        grid: xr.DataArray,
        wanted: Sequence[Variable],
        level: float | None,
        notes: list[str],
    ) -> Samples:
        take, held = partial(self._of_part, wanted, level, dict(grid.sizes)), list[Drawn]()
        extremes, dropped = [], 0
        with progress("Sampling the grid", grid.size) as advance:
            parts = parts_of(data, grid, wanted, level)
            for size, about, drawn in mapped(take, parts, self.scheduler, THREADS):
                held.append(drawn)
                if sum(len(each.cells) for each in held) > 2 * self.rows:
                    held = [self._merged(held)]
                notes, dropped = notes + about.notes, dropped + about.dropped
                extremes.append(about.extremes)
                advance(size)
        cells, columns, places = self._merged(held)
        require_small_negatives_in(extremes)

        indices = dict(zip(grid.dims, np.unravel_index(cells, grid.shape), strict=True))
        axes = {dim: grid[dim].variable[indices[dim]] for dim in grid.indexes if dim in indices}
        coords = {dim: ("cell", axis.values, axis.attrs) for dim, axis in axes.items()}
        coords |= {name: ("cell", places[name], data[name].attrs) for name in places}
        used = xr.DataArray(np.ones(len(cells), bool), coords, "cell")
        positions = positions_of(np.column_stack([*places.values()])) if places else None
        return Samples(columns, about.variables, used, positions, summed(notes), dropped)

    def _of_part(
        self, wanted: Sequence[Variable], level: float | None, sizes: dict, part: Part
    ) -> tuple[int, Samples, "Drawn"]:
        samples = part.samples(wanted, level)
        used = samples.used
        within = dict(zip(used.dims, np.nonzero(used.values), strict=True))
        indices = [within[dim] + part.block[dim].start for dim in sizes]
        axes = find_position(part.data, used.dims)
        places = {axis.name: at_rows(axis, used) for axis in axes} if len(axes) == 2 else {}
        drawn = Drawn(np.ravel_multi_index(indices, tuple(sizes.values())), samples.columns, places)
        about = replace(samples, columns={}, used=xr.DataArray(False), positions=None)
        return used.size, about, self._merged([drawn])

    def _merged(self, parts: list["Drawn"]) -> "Drawn":
        cells = np.concatenate([each.cells for each in parts])
        rows = self._chosen(cells)
        rows = rows[cells[rows].argsort()]
        columns, places = (
            {name: np.concatenate([each[name] for each in own])[rows] for name in own[0]}
            for own in ([each.columns for each in parts], [each.places for each in parts])
        )
        return Drawn(cells[rows], columns, places)


class Drawn(NamedTuple):
    """Rows of a grid: their flat indices in it, their values, and their latitude and longitude."""

    cells: np.ndarray
    columns: dict
    places: dict
