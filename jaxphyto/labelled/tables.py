"""Tables and grids as one kind of data: a table is a dataset along one dimension."""

from collections.abc import Hashable, Mapping
from math import prod
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr

from jaxphyto.core.errors import InputError
from jaxphyto.core.limits import require_within
from jaxphyto.labelled.values import without_flagged

Data: TypeAlias = pd.DataFrame | xr.Dataset | Mapping[str, Any]
ROW = "row"
_BY_COLUMN = ("units", "long_name", "flagged")


def as_dataset(data: Data) -> xr.Dataset:
    """A table becomes a dataset along `ROW`, with units from its `attrs["units"]`."""
    if isinstance(data, xr.Dataset):
        return data
    if not isinstance(data, pd.DataFrame | Mapping):
        raise InputError(
            f"Data must be a pandas DataFrame or an xarray Dataset, not {type(data).__name__}. "
            "jaxphyto.read(path) opens a file."
        )
    table = data
    if not isinstance(table, pd.DataFrame):
        table = pd.DataFrame(data, None if any(map(np.ndim, data.values())) else [0])
    if not table.columns.is_unique:
        twice = table.columns[table.columns.duplicated()][0]
        raise InputError(f"Two columns are called {twice!r}. Rename one.")
    about = {key: own for key in _BY_COLUMN if isinstance(own := table.attrs.get(key), Mapping)}
    levels = [name for name in table.index.names if name is not None and name not in table]
    table = table.reset_index(levels) if levels else table.copy(deep=False)
    table.attrs = {}  # pandas would copy them for each column
    arrays = {
        str(name): _variable(column, {key: own[name] for key, own in about.items() if name in own})
        for name, column in table.items()
    }
    # A column that happens to share the dimension's name must not become its index.
    index = xr.Coordinates({ROW: arrays.pop(ROW)} if ROW in arrays else {}, indexes={})
    return xr.Dataset(arrays, index)


def _variable(column: pd.Series, attrs: dict[str, Any]) -> xr.Variable:
    """Times keep their local clock, as those written as text do."""
    if column.dtype == object and pd.api.types.infer_dtype(column).startswith("datetime"):
        column = column.infer_objects()
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        column = column.dt.tz_localize(None)
    return xr.Variable(ROW, column.to_numpy(), attrs, fastpath=True)  # or text is scanned again


def as_table(data: Data, any_grid: bool = False) -> xr.Dataset:
    """Along `ROW`: data on one axis or two, such as sites and times, is laid out flat."""
    table = as_dataset(with_named_dates(data) if isinstance(data, pd.DataFrame) else data)
    if set(table.dims) != {ROW}:
        sizes = table_sizes(table)
        if len(sizes) > 2 and not any_grid:
            raise InputError("This needs a table, not a grid. Pick a place or a section from it.")
        require_within("rows in a table", prod(sizes.values()), "Pick a part of the grid.")
        table = table.drop_dims(set(table.dims) - set(sizes))
        arrays = {name: without_flagged(table[name], table) for name in (*sizes, *table.variables)}
        flat = {name: each.variable.set_dims(sizes).values.ravel() for name, each in arrays.items()}
        table = as_dataset(flat)
        for name, array in arrays.items():
            table[str(name)].attrs = array.attrs
    return table.assign_attrs(origin_of(data))


def with_named_dates(table: pd.DataFrame) -> pd.DataFrame:
    dated = isinstance(table.index, pd.DatetimeIndex)
    return table.rename_axis(table.index.name or "date") if dated else table


def table_sizes(data: xr.Dataset) -> dict[Hashable, int]:
    """The axes that make rows. One that only the bounds of cells have does not."""
    bounds = {(each.encoding | each.attrs).get("bounds") for each in data.variables.values()}
    used = {dim for name, each in data.variables.items() if name not in bounds for dim in each.dims}
    return {dim: size for dim, size in data.sizes.items() if dim in used}


def as_frame(table: xr.Dataset) -> pd.DataFrame:
    return pd.DataFrame({name: table[name].values for name in table.variables})


def origin_of(data: Data) -> dict[str, str]:
    """The attribute by which synthetic data says so, to hand on to what is made of it."""
    attrs = getattr(data, "attrs", {})
    return {key: str(attrs[key]) for key in attrs.keys() & {"synthetic"}}


def notes_on_origin(data: xr.Dataset) -> list[str]:
    return list(origin_of(data).values())


def cell_text(value: object) -> str:
    """Five significant digits, and nothing for a gap."""
    if pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, pd.Timestamp) and value == value.normalize():
        return str(value.date())
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() and 1 < abs(value) < 1e15 else f"{value:.5g}"
    return str(value)
