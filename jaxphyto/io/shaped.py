"""Results for each row or cell, in the form that the input had."""

from collections.abc import Iterable

import pandas as pd
import xarray as xr

from jaxphyto.labelled.samples import ROW


def shaped_like(
    data: xr.Dataset, stem: str, arrays: Iterable[xr.DataArray]
) -> dict[str, pd.DataFrame | xr.Dataset]:
    """A file name and its content: the input's table with more columns, or a grid."""
    if set(data.dims) != {ROW}:
        grid = xr.Dataset({array.name: array for array in arrays})
        synthetic = {key: data.attrs[key] for key in data.attrs.keys() & {"synthetic"}}
        return {f"{stem}.nc": grid.assign_attrs(synthetic)}
    table = pd.DataFrame({name: data[name].values for name in data.variables})
    for array in arrays:
        column = pd.Series(array.values)
        if "flag_meanings" in array.attrs:
            column = column.map(dict(enumerate(array.attrs["flag_meanings"].split())))
        name = str(array.name)
        while name in table:  # the input's own columns are never replaced
            name += "_new"
        table[name] = column
    return {f"{stem}.csv": table}
