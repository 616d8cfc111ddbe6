"""Delimited text."""

import csv
import gzip
import io
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from jaxphyto.core.errors import InputError
from jaxphyto.core.limits import LIMITS, SMALLER, require_within
from jaxphyto.io.tables import SAMPLE_ROWS, TOO_LONG, named_table
from jaxphyto.labelled.layout import DECIMAL_MARKS, find_layout, measurements

# Among all encodings, the few accents and unit signs of a table are too little to go on.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]


def read_text(path: Path, zipped: bool) -> str:
    import chardet

    with gzip.open(path) if zipped else path.open("rb") as file:
        # Seeking unpacks without keeping anything.
        size = file.seek(LIMITS["bytes in a table"] + 1) if zipped else 0
        require_within("bytes in a table", size, SMALLER)
        file.seek(0)
        raw = file.read()
    found = chardet.detect(raw, max_bytes=len(raw) + 1, include_encodings=_ENCODINGS)
    text = io.TextIOWrapper(io.BytesIO(raw), found["encoding"] or "latin-1").read()
    if "\0" in text:
        raise InputError(
            "It is not text, a workbook, Parquet or netCDF, or else it holds NUL characters. "
            "Save it as CSV."
        )
    require_within("rows in a table", text.count("\n"), SMALLER)
    return text


def read_delimited(text: str, decimal: str | None) -> pd.DataFrame:
    """A table as people save it."""
    import clevercsv

    head = text[: _end_of_line(text, SAMPLE_ROWS)]
    sample = "\n".join([line for line in head.split("\n") if line.strip()][-30:])[-100_000:]
    dialect = clevercsv.Detector().detect(sample, delimiters=list(",;\t| "))
    separator = (dialect and dialect.delimiter) or ","
    stream, rows, ends = io.StringIO(head), [], []
    for row in csv.reader(stream, delimiter=separator, skipinitialspace=True):
        rows.append(row)
        ends.append(stream.tell())
    if (
        separator in " \t"
        and rows
        and {len(row) for row in rows[1:] if row and row[-1]} == {len(rows[0]) + 1}
    ):
        rows[0].insert(0, "")  # R gives its row names no heading
    layout = find_layout(rows)
    measured, mark = measurements(rows[layout.start : -1])
    body = text[ends[layout.start - 1] :]
    cells = split_cells(body, separator, len(layout.names), True, measured, mark or "point")
    return named_table(cells, layout, separator, decimal or mark)


def split_cells(
    body: str,
    separator: str,
    width: int,
    quoted: bool = True,
    measured: Sequence[int] = (),
    decimal: str = "point",
) -> pd.DataFrame:
    """As text, in numbered columns. The `measured` ones go straight to numbers, if all are."""
    require_within("columns in a table", width, SMALLER)
    too_long = InputError(TOO_LONG.format(separator))
    try:
        cells = pd.read_csv(
            io.BytesIO(body.encode()),
            sep=separator,
            names=range(width + 1),  # one to spare, for a separator at the end of a row
            dtype={n: "string[pyarrow]" for n in range(width + 1) if n not in measured},
            decimal=DECIMAL_MARKS[decimal],
            low_memory=False,
            skipinitialspace=True,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            keep_default_na=False,  # NA may be the North Atlantic
            na_values={
                n: ["", "NA", "NAN", "NaN"] if n in measured else [""] for n in range(width + 1)
            },
        )
    except pd.errors.ParserError as error:
        if "EOF" in str(error):
            raise InputError(
                "A cell opens a quote that never closes. Remove that quote."
            ) from error
        raise too_long from error
    if cells.pop(width).count() or not isinstance(cells.index, pd.RangeIndex):
        raise too_long
    return cells


def _end_of_line(text: str, lines: int) -> int:
    end = 0
    for _ in range(lines):
        end = text.find("\n", end) + 1 or len(text)
    return end
