"""Excel and OpenDocument workbooks."""

import re
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from jaxphyto.core.errors import InputError
from jaxphyto.io.tables import SAMPLE_ROWS, named_table
from jaxphyto.labelled.layout import find_layout
from jaxphyto.labelled.names import folded


def read_workbook(path: Path, sheet: str | None, decimal: str | None) -> pd.DataFrame:
    """Excel or OpenDocument: the sheet that is named, or the only one that holds a table."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:  # so that the content decides the format, not the name
            book = CalamineWorkbook.from_filelike(file)
            sheets = {name: _cells_of(book, name) for name in book.sheet_names}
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
    body = body.mask(body == "").infer_objects()
    for column in body.columns[body.dtypes == "object"]:  # numbers among text are no thousands
        body[column] = body[column].map(_unmistakable)
    return named_table(body, layout, ",", decimal)


def _cells_of(book: Any, name: str) -> pd.DataFrame:
    """A cell that is merged down several rows holds for each of them."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    cells = pd.DataFrame(sheet.to_python(skip_empty_area=False), dtype=object)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        if top < len(cells) and left < cells.shape[1]:
            cells.iloc[top : bottom + 1, left] = cells.iat[top, left]
    return cells.map(_native).astype(object)


def _native(cell: object) -> object:
    if isinstance(cell, date):
        return pd.Timestamp(cell)
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15 else cell


def _unmistakable(cell: object) -> object:
    three_decimals = isinstance(cell, float) and re.fullmatch(r"-?[1-9]\d*\.\d{3}", str(cell))
    return f"{cell}0" if three_decimals else cell
