"""Apply any fitted model to new data."""

from typing import overload

import numpy as np
import pandas as pd
import xarray as xr

from jaxphyto.core.errors import InputError
from jaxphyto.core.model import Model, require_model
from jaxphyto.labelled.samples import Samples, take_samples
from jaxphyto.labelled.tables import Data


@overload
def predict(model: Model, data: xr.Dataset, *, level: float | None = None) -> xr.Dataset: ...
@overload
def predict(model: Model, data: Data, *, level: float | None = None) -> pd.DataFrame: ...
def predict(model: Model, data: Data, *, level: float | None = None) -> pd.DataFrame | xr.Dataset:
    """Predictions shaped like `data`: a DataFrame for a table, a Dataset for a Dataset.

    Variables are found by name and converted to the units that the model was fitted in. Rows
    with gaps give NaN. `attrs` holds the rows used and dropped, and notes on what was done.
    """
    if hasattr(model, "predict_table"):  # such a model makes its own use of rows with gaps
        if level is not None:
            raise InputError("This model takes no level. Select it from the data first.")
        return _in_kind(model.predict_table(data), data)
    require_model(model, f"A {type(model).__name__}")
    samples = take_samples(data, model.inputs, level)
    if not len(samples):
        raise InputError(f"No row has all of {', '.join(samples.columns)}: nothing to predict.")
    outputs = model.predict_rows(samples.columns)
    used = int(np.isfinite(next(iter(outputs.values()))).sum())
    if not used:
        raise InputError(
            "The model has no value for any of these rows: their groups were not fitted."
        )
    notes = [*samples.notes, *_extrapolations(samples)]
    if used < len(samples):
        notes.append(f"Rows in groups that were not fitted have no value: {len(samples) - used:,}.")
    attrs = {"rows_used": used, "rows_dropped": samples.used.size - used, "notes": notes}
    arrays = {variable.name: samples.shaped(rows, variable) for variable, rows in outputs.items()}
    if isinstance(data, xr.Dataset):
        return xr.Dataset(arrays, attrs=attrs)
    index = data.index if isinstance(data, pd.DataFrame) else None
    table = pd.DataFrame({name: array.values for name, array in arrays.items()}, index)
    table.attrs = attrs | {"units": {variable.name: variable.units for variable in outputs}}
    return table


def _in_kind(rows: pd.DataFrame, data: Data) -> pd.DataFrame | xr.Dataset:
    """From the rows of `as_table(data)`."""
    if not isinstance(data, xr.Dataset):
        return rows.set_axis(data.index) if isinstance(data, pd.DataFrame) else rows
    attrs, arrays = dict(rows.attrs), {}
    units = attrs.pop("units", {})
    for name, column in rows.items():
        values = column.to_numpy(float, na_value=np.nan).reshape(tuple(data.sizes.values()))
        about = {"units": units[name]} if units.get(name) else {}
        if column.dtype.kind == "b":
            about = {"flag_values": [0.0, 1.0], "flag_meanings": "False True"}
        arrays[name] = tuple(data.sizes), values, about
    return xr.Dataset(arrays, data.coords, attrs)


def _extrapolations(samples: Samples) -> list[str]:
    notes = []
    for name, variable in samples.variables.items():
        if variable.percentiles and not variable.derived:
            low, *_, high = variable.percentiles
            values, slack = samples.columns[name], 1e-6 * (high - low)
            if outside := int(((values < low - slack) | (values > high + slack)).sum()):
                notes.append(
                    f"{name} is outside the range that the model was fitted to ({low:.3g} to "
                    f"{high:.3g}) in {outside:,} of {len(values):,} rows. Those are extrapolations."
                )
    return notes
