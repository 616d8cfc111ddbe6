"""Complete rows from a table or a grid, and the way back."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from jaxphyto.core.errors import InputError
from jaxphyto.core.variables import Variable
from jaxphyto.labelled.axes import find_like, find_position, is_axis
from jaxphyto.labelled.columns import Columns, on_one_grid
from jaxphyto.labelled.lookup import find, find_each
from jaxphyto.labelled.tables import Data, as_dataset, notes_on_origin


@dataclass(frozen=True)
class Samples:
    """The rows of some data in which every wanted variable has a value.

    Attributes:
        columns: Each variable's values in those rows.
        variables: Each variable, with its units.
        used: Which cells of the data those rows are.
        positions: Their latitude and longitude in degrees, if the data has them.
        notes: What was dropped or changed on the way.
    """

    columns: dict[str, np.ndarray]
    variables: dict[str, Variable]
    used: xr.DataArray
    positions: np.ndarray | None
    notes: list[str]

    def __len__(self) -> int:
        return int(self.used.values.sum())

    @property
    def dropped(self) -> int:
        return self.used.size - len(self)

    def matrix(self, names: Sequence[str]) -> np.ndarray:
        return np.column_stack([self.columns[name] for name in names])

    def shaped(self, values: np.ndarray, variable: Variable) -> xr.DataArray:
        """One value for each row, put back in the shape of the data, with NaN in the gaps."""
        cells = np.full(self.used.shape, np.nan)
        cells[self.used.values] = values
        array = self.used.copy(data=cells).rename(variable.name)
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


def take_samples(data: Data, wanted: Sequence[Variable], level: float | None = None) -> Samples:
    """Find the wanted variables, put them on one grid, and drop the rows that have gaps."""
    data = as_dataset(data)
    find_each(data, [each.name for each in wanted if not each.derived])
    labels = {find(data, each.name).name for each in wanted if each.label}
    columns = Columns(data, level, keep=labels)
    taken = [columns.take(variable) for variable in wanted]
    if level is not None and not columns.chose_level:
        raise InputError(
            "A level was given, but there is no depth axis. In a table, group by depth."
        )
    columns.notes += _notes_on_single_steps(taken)
    arrays = on_one_grid({variable.name: array for variable, array in taken})
    cells = {variable.name: array.values for variable, array in zip(wanted, arrays, strict=True)}

    gaps = {name: pd.isna(values) for name, values in cells.items()}
    complete = ~np.any(list(gaps.values()), axis=0)
    if dropped := int((~complete).sum()):
        causes = ", ".join(f"{name} {gap.sum():,}" for name, gap in gaps.items() if gap.any())
        land = "" if arrays[0].ndim == 1 else ", land included"
        columns.notes.insert(
            0, f"{dropped:,} of {complete.size:,} rows were dropped for gaps{land} ({causes})."
        )
    columns.notes += [
        f"Light is {each.meaning}." for each in wanted if each.light and not each.derived
    ]
    columns.notes[:0] = notes_on_origin(data)
    used, positions = xr.DataArray(complete, arrays[0].coords, arrays[0].dims), None
    if len(axes := find_position(data, used.dims)) == 2:
        latitude, longitude = axes
        used = used.assign_coords({axis.name: axis.variable for axis in (latitude, longitude)})
        spread = on_one_grid({"data": used, "latitude": latitude, "longitude": longitude})[1:]
        # Rows without a position count as one site.
        positions = np.column_stack([axis.values[complete] for axis in spread])
        positions = np.nan_to_num(positions) if np.isfinite(positions).all(axis=1).any() else None
    elif (text := find_like(data, "lat(itude)?|long?(itude)?", "OU")) is not None:
        columns.notes.append(f"Positions were not used: {text.name} is not all in decimal degrees.")
    return Samples(
        {name: values[complete] for name, values in cells.items()},
        {variable.name: variable for variable, _ in taken},
        used,
        positions,
        columns.notes,
    )


def _notes_on_single_steps(taken: list[tuple[Variable, xr.DataArray]]) -> list[str]:
    """An axis of one step that other variables lack may be an annual mean, or the wrong month."""
    return [
        f"{variable.name} is given only at {dim} = {array[dim].values[0]}, and used for all rows."
        for variable, array in taken
        for dim in array.dims
        if array.sizes[dim] == 1
        and dim in array.coords
        and not (variable.label or variable.derived)
        and not is_axis(array[dim], "depth")
        and any(dim not in other.dims for each, other in taken if not (each.label or each.derived))
    ]
