"""Delimited text, in and out."""

import csv
import gzip
import io
from itertools import islice
from pathlib import Path

import pandas as pd

from jaxphyto.core.errors import InputError
from jaxphyto.io.layout import find_layout, with_numbers

# Among all encodings, the few accents and unit signs of a table are too little to go on.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
_SAMPLE_ROWS = 300
_FORMULA = r"^(?=[=+\-@\t\r])(?![-+]?[\d.]+$)"


def read_table(path: Path) -> pd.DataFrame:
    """A table as people save it. Units, where a row gives them, are in `attrs["units"]`."""
    import chardet
    import clevercsv

    raw = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    found = chardet.detect(raw, max_bytes=len(raw) + 1, include_encodings=_ENCODINGS)
    text = io.TextIOWrapper(io.BytesIO(raw), found["encoding"] or "latin-1").read()
    if "\0" in text:
        raise InputError(f"{path.name} is neither text nor netCDF. Save it as CSV.")
    lines = [line for line in islice(io.StringIO(text), _SAMPLE_ROWS) if line.strip()]
    dialect = clevercsv.Detector().detect("".join(lines[-30:]), delimiters=list(",;\t| "))
    separator = (dialect and dialect.delimiter) or ","
    stream = io.StringIO(text)
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
    rows, ends = [], []
    for row in islice(reader, _SAMPLE_ROWS):
        rows.append(row)
        ends.append(stream.tell())
    if not any(rows) or not (layout := find_layout(rows)):
        raise InputError(f"{path.name} has no row of column names with rows of numbers below it.")

    names = [name or f"column {number}" for number, name in enumerate(layout.names, 1)]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{path.name} has two columns called {twice[0]!r}. Rename one.")
    stream.seek(ends[layout.start - 1])
    table = pd.read_csv(
        stream,
        sep=separator,
        names=names,
        dtype=str,
        skipinitialspace=True,
        keep_default_na=False,  # NA may be the North Atlantic
        na_values=[""],
    )
    table = with_numbers(table, separator).dropna(how="all").reset_index(drop=True)
    unnamed = [name for name, given in zip(names, layout.names, strict=True) if not given]
    spilled = names[max(i for i, name in enumerate(layout.names) if name) + 1 :]
    if table[spilled].notna().any(axis=None):
        raise InputError(
            f"{path.name} has rows with more cells than it has column names. Name every column, "
            f"and put quotes around cells that contain {separator!r}."
        )
    table = table.drop(columns=[name for name in unnamed if table[name].isna().all()])
    table.attrs["units"] = {n: unit for n, unit in zip(names, layout.units, strict=True) if unit}
    return table


def write_table(table: pd.DataFrame, path: Path) -> None:
    """As CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def inert(cells: pd.Series | pd.Index) -> pd.Series | pd.Index:
        if cells.dtype.kind != "O":
            return cells
        return cells.astype("string").str.replace(_FORMULA, "'", regex=True)

    table.apply(inert).set_axis(inert(table.columns), axis=1).to_csv(path, index=False)
