"""What all tables share once they are split into cells, and Parquet, which comes so."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from jaxphyto.core.errors import InputError
from jaxphyto.core.limits import SMALLER, require_within
from jaxphyto.labelled.layout import Layout, with_numbers
from jaxphyto.labelled.names import units_in
from jaxphyto.labelled.tables import with_named_dates

SAMPLE_ROWS = 500  # in which the header must stand
TOO_LONG = (
    "It has rows with more cells than it has column names. Name every column, and put quotes "
    "around cells that contain {!r}."
)
_SUMMARY = r"(grand )?totals?|sums?|means?|averages?|medians?|st\.? ?dev"


def named_table(
    cells: pd.DataFrame,
    layout: Layout,
    separator: str,
    decimal: str | None,
    bad: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Numbered columns of cells as a table of numbers and text.

    `attrs["units"]` has their units, and `attrs["flagged"]` counts the cells that were `bad`.
    """
    counts = Counter(layout.names)
    names = [
        name if name and counts[name] == 1 else f"{name} (column {n})" if name else f"column {n}"
        for n, name in enumerate(layout.names, 1)
    ]
    if len(set(names)) < len(names):
        raise InputError("Its columns cannot be told apart. Give each a name of its own.")
    cells = _without_headers(cells, layout).set_axis(names, axis=1)
    table = with_numbers(cells, separator, decimal).dropna(how="all")
    flagged = {}
    if bad is not None:
        bad = bad.set_axis(names, axis=1).loc[table.index].astype(bool) & table.notna()
        table, flagged = table.mask(bad), {name: int(n) for name, n in bad.sum().items() if n}
    table = table.reset_index(drop=True)
    if table.empty:
        raise InputError("It has no rows of data.")
    unnamed = [name for name, given in zip(names, layout.names, strict=True) if not given]
    spilled = names[max((i for i, name in enumerate(layout.names) if name), default=-1) + 1 :]
    if table[spilled].notna().any(axis=None):
        raise InputError(TOO_LONG.format(separator))
    table = table.drop(columns=[name for name in unnamed if table[name].isna().all()])
    _refuse_summary(table)
    table.attrs["units"] = {
        name: units or units_in(given)
        for name, given, units in zip(names, layout.names, layout.units, strict=True)
        if name in table and (units or counts[given] > 1)
    }
    table.attrs["flagged"] = flagged
    return table


def _without_headers(cells: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Files that were joined end to end repeat theirs."""
    same = cells
    for column, name in enumerate(layout.names):
        same = same[same[column].isin([name])] if name else same
    if not any(layout.names) or same.empty:
        return cells
    below = same.index + 1 if any(layout.units) else []
    return cells.drop([*same.index, *below], errors="ignore")


def _refuse_summary(table: pd.DataFrame) -> None:
    remedy = "which would count as a sample. Remove that row, or rename it if it is one."
    for name, column in table.items():
        for cell in column[-8:] if column.dtype.kind == "O" else ():
            if re.fullmatch(_SUMMARY, str(cell).rstrip(":"), re.I) and (column == cell).sum() == 1:
                raise InputError(f"It ends with a row {cell!r} in {name}, {remedy}")
    numbers = table.select_dtypes("number")
    last = numbers.iloc[-1].dropna()
    sums = numbers[last.index][:-1].sum()
    if len(table) > 5 and (last != 0).sum() > 1 and np.allclose(last, sums, 1e-9, 0):
        raise InputError(f"It ends with the totals of its columns, {remedy}")


def read_parquet(path: Path, decimal: str | None) -> pd.DataFrame:
    import pyarrow.parquet

    require_within("rows in a table", pyarrow.parquet.read_metadata(path).num_rows, SMALLER)
    try:
        cells = pd.read_parquet(path)
    except (KeyError, TypeError, AttributeError, AssertionError) as error:
        raise InputError("Its description of its columns is damaged. Get it again.") from error
    units = given if isinstance(given := cells.attrs.get("units"), dict) else {}
    cells = with_named_dates(cells)
    cells = cells.reset_index([name for name in cells.index.names if name not in (None, *cells)])
    names = [str(name).strip() for name in cells]
    layout = Layout(names, [str(units.get(name, "")) for name in cells], 0)
    cells = cells.set_axis(range(len(names)), axis=1).reset_index(drop=True)
    return named_table(cells, layout, ",", decimal)
