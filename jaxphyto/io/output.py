"""Results as files."""

import re
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import xarray as xr

from jaxphyto.labelled.tables import ROW, as_frame, origin_of

# A spreadsheet that splits at semicolons or tabs starts a new cell after them.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?= *[=+\-@])(?! *[-+]?[\d.,]*([eE][-+]?\d+)?$)")


def shaped_like(
    data: xr.Dataset, stem: str, arrays: Iterable[xr.DataArray]
) -> dict[str, pd.DataFrame | xr.Dataset]:
    """A file name and its content: the input's table with more columns, or a grid."""
    if set(data.dims) != {ROW}:
        grid = xr.Dataset({array.name: array for array in arrays})
        return {f"{stem}.nc": grid.assign_attrs(origin_of(data))}
    table = as_frame(data)
    for array in arrays:
        column = pd.Series(array.values)
        if "flag_meanings" in array.attrs:
            column = column.map(dict(enumerate(array.attrs["flag_meanings"].split())))
        name = str(array.name)
        while name in table:  # the input's own columns are never replaced
            name += "_new"
        table[name] = column
    return {f"{stem}.csv": table}


def write_table(table: pd.DataFrame, path: Path) -> None:
    """As CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def inert(cells: pd.Series | pd.Index) -> pd.Series | pd.Index:
        if cells.dtype.kind != "O":
            return cells
        cells = cells.astype("string")
        return cells.map({text: _FORMULA.sub(r"\1'", text) for text in cells.dropna().unique()})

    table.apply(inert).set_axis(inert(table.columns), axis=1).to_csv(path, index=False)


def write_grid(grid: xr.Dataset, path: Path) -> None:
    with netcdf_errors():
        storable(grid).to_netcdf(path, engine="netcdf4")


@contextmanager
def netcdf_errors() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:  # as netCDF reports a full disk
        raise OSError(f"{error}; the disk may be full") from error


def storable(grid: xr.Dataset) -> xr.Dataset:
    """With names that netCDF and Zarr allow, and no links to variables that were left behind."""
    names: dict[Hashable, str] = {}
    for name in grid.variables:
        allowed = re.sub(r"^\W|[\x00-\x1f\x7f\\]", "_", str(name).replace("/", "_per_"))[
            :60
        ].strip()
        while allowed != name and allowed in (*grid.variables, *names.values()):
            allowed += "_"
        names[name] = allowed
    grid = grid.rename({name: new for name, new in names.items() if new != name}).drop_encoding()
    for variable in grid.variables.values():
        stale = ("bounds", "climatology", "ancillary_variables", "valid_min", "valid_max")
        variable.attrs = {key: own for key, own in variable.attrs.items() if key not in stale}
    return grid
