"""Complete rows from a table or a grid, and the way back."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import xarray as xr

from jaxphyto.core.errors import InputError
from jaxphyto.core.notes import Counted, summed
from jaxphyto.core.variables import Variable
from jaxphyto.labelled.axes import find_like, find_position, is_axis
from jaxphyto.labelled.columns import Columns, Extremes, on_one_grid, widest_of
from jaxphyto.labelled.daylight import notes_on_trends
from jaxphyto.labelled.lookup import find, find_each
from jaxphyto.labelled.tables import Data, as_dataset, notes_on_origin

_DROPPED = "{count} of {total} rows{name} were dropped for gaps in {causes}."


@dataclass(frozen=True)
class Samples:
    """The rows of some data in which every wanted variable has a value.

    Attributes:
        columns: Each variable's values in those rows.
        variables: Each variable, with its units.
        used: Which cells of the data those rows are.
        positions: Their latitude and longitude in degrees, if the data has them.
        notes: What was dropped or changed on the way.
        dropped: The number of cells with gaps.
        extremes: See `Columns`.
    """

    columns: dict[str, np.ndarray]
    variables: dict[str, Variable]
    used: xr.DataArray
    positions: np.ndarray | None
    notes: list[str]
    dropped: int
    extremes: Extremes = field(default_factory=dict)

    def __len__(self) -> int:
        return int(self.used.values.sum())

    def matrix(self, names: Sequence[str]) -> np.ndarray:
        return np.column_stack([self.columns[name] for name in names])

    def shaped(self, values: np.ndarray, variable: Variable) -> xr.DataArray:
        """One value for each row, put back in the shape of the data, with NaN in the gaps."""
        cells = np.full(self.used.shape, np.nan)
        cells[self.used.values] = values
        array = self.used.copy(deep=False, data=cells).rename(variable.name)
        return array.assign_attrs({"units": variable.units} if variable.units else {})

    def in_order(self) -> np.ndarray:
        """A table's rows sorted by their values, so that the order they came in changes nothing."""
        if self.used.ndim > 1:
            return np.arange(len(self))
        places = [] if self.positions is None else list(self.positions.T)
        return np.lexsort([*places, *self.columns.values()])

    def described(self, name: str) -> Variable:
        """A variable with its percentiles in these rows, for a model to keep."""
        variable = self.variables[name]
        return variable if variable.label else variable.spanning(self.columns[name])

    def require(self, rows: int, purpose: str, varying: Sequence[str]) -> None:
        """Refuse data from which nothing can be learned."""
        if len(self) < rows:
            gaps = f" ({self.dropped:,} more have gaps)" if self.dropped else ""
            raise InputError(
                f"Too few rows: {purpose} needs at least {rows}, "
                f"and {len(self)} are complete{gaps}."
            )
        for name in varying:
            if np.ptp(values := self.columns[name]) == 0:
                raise InputError(
                    f"{name} is constant ({values[0]:g} in every complete row), so the data cannot "
                    "show a response. Use a variable that varies."
                )


def grid_of(
    data: xr.Dataset, wanted: Sequence[Variable], level: float | None
) -> tuple[xr.DataArray, list[str]]:
    """The variable whose cells will be the rows, still unread, and notes on the data as a whole."""
    given = [each for each in wanted if not each.derived]
    find_each(data, [each.name for each in given])
    columns = Columns(data, level, labels_in(data, wanted))
    depths = [each.light.mixed_layer_depth for each in given if each.light]
    taken = [
        (each, columns.unread(each)[0]) for each in (*given, *map(Variable, filter(None, depths)))
    ]
    if level is not None and not columns.chose_level:
        raise InputError(
            "A level was given, but there is no depth axis, or each depth is a group. Leave it out."
        )
    notes = [*notes_on_origin(data), *columns.notes, *_notes_on_single_steps(taken)]
    notes += [f"Light is {each.meaning}." for each in given if each.light]
    if any(each.derived and each.light for each in wanted):
        notes += notes_on_trends(data)
    return widest_of({variable.name: array for variable, array in taken}), notes


def take_samples(
    data: Data, wanted: Sequence[Variable], level: float | None = None, partial: bool = False
) -> Samples:
    """Find the wanted variables, put them on one grid, and drop the rows that have gaps.

    The notes on a block that is `partial` are left to be summed with those of the others.
    """
    data = as_dataset(data)
    notes = [] if partial else grid_of(data, wanted, level)[1]
    columns = Columns(data, level, labels_in(data, wanted), partial)
    taken = [columns.take(variable) for variable in wanted]
    arrays = on_one_grid({variable.name: array for variable, array in taken})
    cells = {variable.name: array.values for variable, array in zip(wanted, arrays, strict=True)}

    gaps = {name: pd.isna(values) for name, values in cells.items()}
    complete = ~np.any(list(gaps.values()), axis=0)
    dropped, causes = int((~complete).sum()), {n: int(gap.sum()) for n, gap in gaps.items()}
    land = "" if arrays[0].ndim == 1 else ", land included,"
    notes += [Counted(_DROPPED, dropped, complete.size, causes, land), *columns.notes]
    used, positions = arrays[0].copy(deep=False, data=complete).drop_encoding(), None
    if len(axes := find_position(data, used.dims)) == 2:
        used = used.assign_coords({axis.name: axis.variable for axis in axes})
        if not partial:
            positions = positions_of(np.column_stack([at_rows(axis, used) for axis in axes]))
    elif (text := find_like(data, "lat(itude)?|long?(itude)?", "OU")) is not None:
        notes.append(f"Positions were not used: {text.name} is not all in decimal degrees.")
    return Samples(
        {name: values[complete] for name, values in cells.items()},
        {variable.name: variable for variable, _ in taken},
        used,
        positions,
        notes if partial else summed(notes),
        dropped,
        columns.extremes,
    )


def at_rows(axis: xr.DataArray, used: xr.DataArray) -> np.ndarray:
    """A coordinate's value at each cell that is used."""
    return axis.variable.set_dims(dict(used.sizes)).values[used.values]


def positions_of(degrees: np.ndarray) -> np.ndarray | None:
    """Rows without a position count as one site."""
    return np.nan_to_num(degrees) if np.isfinite(degrees).all(axis=1).any() else None


def labels_in(data: xr.Dataset, wanted: Sequence[Variable]) -> set[Hashable]:
    return {find(data, each.name).name for each in wanted if each.label}


def _notes_on_single_steps(taken: list[tuple[Variable, xr.DataArray]]) -> list[str]:
    """An axis of one step that other variables lack may be an annual mean, or the wrong month."""
    return [
        f"{variable.name} is given only at {dim} = {array[dim].values[0]}, and used for all rows."
        for variable, array in taken
        for dim in array.dims
        if array.sizes[dim] == 1
        and dim in array.coords
        and not variable.label
        and not is_axis(array[dim], "depth")
        and any(dim not in other.dims for each, other in taken if not each.label)
    ]
