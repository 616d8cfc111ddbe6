"""What all tables share once they are split into cells, and those that come split already."""

import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pandas as pd

from jaxphyto.core.errors import InputError
from jaxphyto.core.limits import require_within
from jaxphyto.labelled.layout import Layout, find_layout, with_numbers
from jaxphyto.labelled.names import folded, units_in

SAMPLE_ROWS = 500  # in which the header must stand
SMALLER = "Split the file, or keep only what is needed."
_SUMMARY = r"(grand )?totals?|sums?|means?|averages?"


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
        raise InputError(
            "It has rows with more cells than it has column names. Name every column, "
            f"and put quotes around cells that contain {separator!r}."
        )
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
    for row in (layout.names, layout.units):
        same = cells
        for column, text in enumerate(row):
            same = same[same[column].isin([text])] if text else same
        cells = cells.drop(same.index) if len(same) and any(row) else cells
    return cells


def _refuse_summary(table: pd.DataFrame) -> None:
    for name, column in table.items():
        for cell in column[-3:] if column.dtype.kind == "O" else ():
            if re.fullmatch(_SUMMARY, str(cell).rstrip(":"), re.I) and (column == cell).sum() == 1:
                raise InputError(
                    f"It ends with a row {cell!r} in {name}, which would count as a sample. "
                    "Remove that row, or rename it if it is one."
                )


def read_workbook(path: Path, sheet: str | None, decimal: str | None) -> pd.DataFrame:
    """Excel or OpenDocument: the sheet that is named, or the only one that holds a table."""
    from python_calamine import CalamineError

    try:
        with path.open("rb") as file:  # so that the content decides the format, not the name
            sheets = pd.read_excel(
                file, None, header=None, dtype=object, na_filter=False, engine="calamine"
            )
    except CalamineError as error:
        raise InputError(
            f"It is no workbook that can be opened ({error}). Save the table as CSV, or if this "
            "is an archive, unpack it."
        ) from error
    tables = {}
    for name, cells in sheets.items():
        with suppress(InputError):
            tables[name] = cells, find_layout(cells[:SAMPLE_ROWS].map(str).to_numpy().tolist())
    if not tables:
        raise InputError("No sheet has a row of column names with rows of numbers below it.")
    named = [name for name in sheets if sheet and folded(name) == folded(sheet)]
    chosen = [name for name in tables if name in named] if sheet and len(sheets) > 1 else [*tables]
    if len(chosen) != 1:
        raise InputError(
            f"Its sheets with tables are: {', '.join(tables)}. Choose one with --sheet."
        )
    cells, layout = tables[chosen[0]]
    body = cells[layout.start :]
    return named_table(body.mask(body == "").infer_objects(), layout, ",", decimal)


def read_parquet(path: Path, decimal: str | None) -> pd.DataFrame:
    import pyarrow.parquet

    require_within("rows in a table", pyarrow.parquet.read_metadata(path).num_rows, SMALLER)
    try:
        cells = pd.read_parquet(path)
    except (KeyError, TypeError, AttributeError, AssertionError) as error:
        raise InputError("Its description of its columns is damaged. Get it again.") from error
    units = cells.attrs.get("units", {})
    cells = cells.reset_index([name for name in cells.index.names if name not in (None, *cells)])
    names = [str(name).strip() for name in cells]
    layout = Layout(names, [str(units.get(name, "")) for name in cells], 0)
    cells = cells.set_axis(range(len(names)), axis=1).reset_index(drop=True)
    return named_table(cells, layout, ",", decimal)
