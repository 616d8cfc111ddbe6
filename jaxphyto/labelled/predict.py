"""Apply any fitted model to new data."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple, overload

import numpy as np
import pandas as pd
import xarray as xr

from jaxphyto.core.errors import InputError, NoRowsError
from jaxphyto.core.model import Model, require_model
from jaxphyto.core.notes import Counted, summed
from jaxphyto.core.workers import Scheduler, mapped
from jaxphyto.labelled.chunks import Block
from jaxphyto.labelled.columns import Extremes
from jaxphyto.labelled.lookup import find
from jaxphyto.labelled.names import units_of
from jaxphyto.labelled.parts import THREADS, Part, parts_of, require_small_negatives_in
from jaxphyto.labelled.samples import Samples, grid_of, take_samples
from jaxphyto.labelled.tables import Data, as_table, table_sizes

_EXTRAPOLATED = (
    "{name} in {count} of {total} rows. Those are extrapolations."  # `name` tells of the range
)


class Predicted(NamedTuple):
    """Arrays on the axes of some data. There are none if no row could be used."""

    arrays: dict[str, xr.DataArray]
    used: int
    notes: list[str]
    extremes: Extremes | None = None


@overload
def predict(model: Model, data: xr.Dataset, *, level: float | None = None) -> xr.Dataset: ...
@overload
def predict(model: Model, data: Data, *, level: float | None = None) -> pd.DataFrame: ...
def predict(model: Model, data: Data, *, level: float | None = None) -> pd.DataFrame | xr.Dataset:
    """Predictions shaped like `data`: a DataFrame for a table, a Dataset for a Dataset.

    Variables are found by name and converted to the units that the model was fitted in. Rows
    with gaps give NaN. `attrs` holds the rows used and dropped, and notes on what was done.
    """
    _check(model, level)
    if not hasattr(model, "predict_table"):
        found = _of_samples(model, take_samples(data, model.inputs, level))
    elif isinstance(data, xr.Dataset):
        found = _of_table(model, data)
    else:  # such a model makes its own use of rows with gaps
        rows = model.predict_table(data)
        rows.attrs["notes"] = summed(rows.attrs["notes"])
        return rows.set_axis(data.index) if isinstance(data, pd.DataFrame) else rows
    size = max((array.size for array in found.arrays.values()), default=0)
    attrs = summary_of(found.used, size, found.notes)
    if isinstance(data, xr.Dataset):
        return xr.Dataset(found.arrays, attrs=attrs)
    index = data.index if isinstance(data, pd.DataFrame) else None
    table = pd.DataFrame({name: array.values for name, array in found.arrays.items()}, index)
    table.attrs = attrs | {"units": {name: units_of(each) for name, each in found.arrays.items()}}
    return table


def predicted_blocks(
    model: Any, data: xr.Dataset, level: float | None, scheduler: Scheduler
) -> tuple[xr.DataArray, list[str], Iterator[tuple[Block, Predicted]]]:
    """The grid that predictions will lie on, notes on it, and the predictions block by block."""
    _check(model, level)
    if not hasattr(model, "inputs"):
        raise InputError("A model of habitats needs whole transects. Use predict.")
    if hasattr(model, "predict_table"):
        data, notes = _on_own_axes(model, data), list[str]()
        grid = _empty_grid(data)
    else:
        grid, notes = grid_of(data, model.inputs, level)

    def blocks() -> Iterator[tuple[Block, Predicted]]:
        parts, extremes = parts_of(data, grid, model.inputs, level), []
        for block, found in mapped(partial(_of_part, model, level), parts, scheduler, THREADS):
            extremes.append(found.extremes or {})
            yield block, found
        require_small_negatives_in(extremes)

    return grid, notes, blocks()


def summary_of(used: int, size: int, notes: list[str]) -> dict[str, Any]:
    notes = summed(notes)
    if not used:
        raise InputError(" ".join(["No row can be predicted.", *notes]))
    return {"rows_used": used, "rows_dropped": size - used, "notes": notes}


def _check(model: Any, level: float | None) -> None:
    if not hasattr(model, "predict_table"):
        require_model(model, f"A {type(model).__name__}")
    elif level is not None:
        raise InputError("This model takes no level. Select it from the data first.")


def _of_part(model: Any, level: float | None, part: Part) -> tuple[Block, Predicted]:
    if not hasattr(model, "predict_table"):
        found = _of_samples(model, part.samples(model.inputs, level))
    else:
        try:
            found = _of_table(model, part.data)
        except NoRowsError:
            found = Predicted({}, 0, [])
    arrays = {name: array.drop_vars(array.coords) for name, array in found.arrays.items()}
    return part.block, found._replace(arrays=arrays)


def _of_samples(model: Model, samples: Samples) -> Predicted:
    if not len(samples):
        return Predicted({}, 0, samples.notes, samples.extremes)
    outputs = model.predict_rows(samples.columns)
    used = int(np.isfinite(next(iter(outputs.values()))).sum())
    unfitted = Counted(
        "Rows in groups that were not fitted have no value: {count}.", len(samples) - used
    )
    arrays = {variable.name: samples.shaped(rows, variable) for variable, rows in outputs.items()}
    return Predicted(
        arrays, used, [*samples.notes, *_extrapolations(samples), unfitted], samples.extremes
    )


def _of_table(model: Any, data: xr.Dataset) -> Predicted:
    """For a model that takes a table. One that goes row by row can take any grid."""
    row_by_row = hasattr(model, "inputs")
    data = _on_own_axes(model, data) if row_by_row else data
    rows, grid = model.predict_table(as_table(data, any_grid=row_by_row)), _empty_grid(data)
    units, arrays = rows.attrs.get("units", {}), {}
    for name, column in rows.items():
        values = column.to_numpy(float, na_value=np.nan).reshape(grid.shape)
        about = {"units": units[name]} if units.get(name) else {}
        if column.dtype.kind == "b":
            about = {"flag_values": [0.0, 1.0], "flag_meanings": "False True"}
        arrays[name] = xr.DataArray(values, grid.coords, grid.dims, name, about)
    return Predicted(arrays, rows.attrs["rows_used"], rows.attrs["notes"])


def _on_own_axes(model: Any, data: xr.Dataset) -> xr.Dataset:
    own = {dim for each in model.inputs for dim in find(data, each.name).dims}
    return data.drop_dims(set(data.dims) - own)


def _empty_grid(data: xr.Dataset) -> xr.DataArray:
    """In the shape of `as_table`'s rows. It takes no memory."""
    sizes = table_sizes(data)
    coords = {name: each for name, each in data.coords.items() if set(each.dims) <= set(sizes)}
    return xr.DataArray(np.broadcast_to(np.nan, tuple(sizes.values())), coords, tuple(sizes))


def _extrapolations(samples: Samples) -> Iterator[str]:
    for name, variable in samples.variables.items():
        if variable.percentiles and not variable.derived:
            low, *_, high = variable.percentiles
            values, slack = samples.columns[name], 1e-6 * (high - low)
            outside = int(((values < low - slack) | (values > high + slack)).sum())
            told = f"{name} is outside the range that the model was fitted to"
            told += f" ({low:.3g} to {high:.3g})"
            yield Counted(_EXTRAPOLATED, outside, len(values), name=told)
