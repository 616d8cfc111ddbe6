"""Apply any fitted model to new data."""

from typing import overload

import pandas as pd
import xarray as xr

from jaxphyto.core.errors import InputError
from jaxphyto.core.model import Model
from jaxphyto.labelled.samples import Data, take_samples


@overload
def predict(model: Model, data: xr.Dataset, *, level: float | None = None) -> xr.Dataset: ...
@overload
def predict(model: Model, data: Data, *, level: float | None = None) -> pd.DataFrame: ...
def predict(model: Model, data: Data, *, level: float | None = None) -> pd.DataFrame | xr.Dataset:
    """Predictions shaped like `data`: a DataFrame for a table, a Dataset for a Dataset.

    Variables are found by name and converted to the units that the model was fitted in. Rows
    with gaps give NaN. `attrs` holds the rows used and dropped, and notes on what was done.
    """
    samples = take_samples(data, model.inputs, level)
    if not len(samples):
        raise InputError(f"No row has all of {', '.join(samples.columns)}: nothing to predict.")
    outputs = model.predict_rows(samples.columns)
    attrs = {"rows_used": len(samples), "rows_dropped": samples.dropped, "notes": samples.notes}
    arrays = {variable.name: samples.shaped(rows, variable) for variable, rows in outputs.items()}
    if isinstance(data, xr.Dataset):
        return xr.Dataset(arrays, attrs=attrs)
    index = data.index if isinstance(data, pd.DataFrame) else None
    table = pd.DataFrame({name: array.values for name, array in arrays.items()}, index)
    table.attrs = attrs | {"units": {variable.name: variable.units for variable in outputs}}
    return table
