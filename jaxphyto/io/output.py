"""Results for each row, in the form that the input had, and tables as CSV."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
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

    texts = [_as_text(column) for _, column in table.items()]
    header = [_as_text(pd.Series([str(name)])) for name in table]
    pieces = ([own[row : row + 2**16] for own in texts] for row in range(0, len(table), 2**16))
    with path.open("wb") as file:
        for columns in (header, *pieces):  # Arrow joins them in a fifth of the time of pandas
            lines = pc.binary_join_element_wise(*columns, ",", null_handling="replace")
            whole = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")
            file.writelines([whole[0].as_buffer(), b"\n"])


def _as_text(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiu":
        values = column.to_numpy(column.dtype.newbyteorder("="))
        text = pa.array(values, from_pandas=True).cast(pa.string())
        # Arrow would write 6.0 as 6, which reads back as an integer.
        whole = (np.abs(values) < 1e15) & (values == np.round(values))
        if values.dtype.kind != "f" or not whole.any():
            return text
        digits = pa.array(np.where(whole, values, 0).astype(int)).cast(pa.string())
        return pc.if_else(whole, pc.binary_join_element_wise(digits, ".0", ""), text)
    codes, distinct = (column.astype("string") if column.dtype == object else column).factorize()
    texts = list(distinct.astype(str))
    if column.dtype.kind == "O":
        texts = [_FORMULA.sub(r"\1'", text) for text in texts]
    quoted = ['"{}"'.format(t.replace('"', '""')) if re.search('[,"\r\n]', t) else t for t in texts]
    return pa.array(quoted, pa.string()).take(pa.array(codes, mask=codes < 0))
