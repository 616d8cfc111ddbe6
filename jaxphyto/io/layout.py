"""What no CSV library settles: the header row, a row of units, and how numbers are written."""

import re
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import pandas as pd

from jaxphyto.core.errors import InputError

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "nd", "n.d.", "missing", "-", "--", "."}
_NUMBER = re.compile("[-+\u2212]?" r"[\d.,'\s]*\d[.,]?([eE][-+]?\d+)?")
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*([/%°µμ^]|[a-z]-\d).*|[unmk]?(m|mol|g|l|s)|deg.*|[cdh1-]|days?|psu|ntu|dbar",
    re.IGNORECASE,
)
_SPACED_THOUSANDS = "[' \xa0\u2009\u202f]" r"(\d{3})"
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:{}\d{{3}})+"


class Layout(NamedTuple):
    """The names and units of a table's columns, and the number of rows above its data."""

    names: list[str]
    units: list[str]
    start: int


def find_layout(rows: list[list[str]]) -> Layout | None:
    """From a table's first rows. None if no row of names stands above rows of numbers."""
    cells = pd.DataFrame(list(zip_longest(*rows, fillvalue=""))).T.map(str.strip)
    filled = (cells != "").to_numpy()
    number = cells.map(lambda cell: bool(_NUMBER.fullmatch(cell.lstrip("<>")))).to_numpy(bool)
    text = ~number & ~cells.map(lambda cell: cell.casefold() in _MISSING).to_numpy(bool)
    numeric = number.sum(axis=0) > text.sum(axis=0) / 4
    # A data row has numbers, and hardly any words, where the table has numbers.
    is_data = number[:, numeric].sum(axis=1) > text[:, numeric].sum(axis=1)
    # It also stands below a row that could name those columns. An index column needs no name.
    needs_name = numeric & (2 * number.sum(axis=0) > number.sum(axis=0).max())
    needs_name[0] = False
    could_name = text.any(axis=1) & (filled[:, needs_name].sum(axis=1) >= 0.75 * needs_name.sum())
    is_data &= np.cumsum(could_name) - could_name > 0

    above = np.flatnonzero(text[: is_data.argmax()].any(axis=1))
    if not len(above):
        return None
    words = text[above].sum(axis=1)
    header = above[words == words.max()][-1]  # below any remarks that are just as wide
    before, after = above[above < header][-1:], above[above > header][:1]
    if len(before) and _holds_units(cells.iloc[header]) and could_name[before[0]]:
        header, after = before[0], np.array([header])
    names = [name.lstrip("# ") for name in cells.iloc[header]]
    if len(after) and _holds_units(units := cells.iloc[after[0]]):
        return Layout(names, [re.sub(r"^[(\[](.*)[)\]]$", r"\1", u) for u in units], after[0] + 1)
    return Layout(names, [""] * len(names), header + 1)


def _holds_units(row: pd.Series) -> bool:
    cells = [cell for cell in row if cell]
    units = [cell for cell in cells if _UNIT.fullmatch(cell) and not re.match(r"\w.*[(\[]", cell)]
    return 2 * len(units) >= len(cells)


def with_numbers(table: pd.DataFrame, separator: str) -> pd.DataFrame:
    """A table of text, with its columns of numbers as numbers and NaN for missing ones.

    A column stays text if it has any other text, or if numbers would lose what tells its cells
    apart (007, or 1.1 beside 1.10). It is still read as numbers where it is used as such.
    """
    numbers, codes, cleaned = {}, {}, {}
    for name, cells in table.items():  # each distinct cell is read once
        codes[name], distinct = pd.factorize(cells, use_na_sentinel=False)
        cleaned[name] = column = pd.Series(distinct, name=name).str.strip().replace("", None)
        cells = column.mask(column.str.lower().isin(_MISSING)).str.replace("\u2212", "-")
        first = cells.take(codes[name]).dropna()[:100]
        if 2 * first.str.fullmatch(_NUMBER.pattern).sum() > len(first):
            numbers[name] = cells.str.replace(_SPACED_THOUSANDS, r"\1", regex=True)

    proofs = {name: _proven_marks(column) for name, column in numbers.items()}
    elsewhere = set().union(*proofs.values())
    for name, column in numbers.items():
        marks = proofs[name] or _assumed_mark(column, elsewhere, separator)
        if len(marks) == 1:
            column = _with_decimal_points(column, *marks)
        parsed = pd.to_numeric(column.astype(object), errors="coerce")
        unread = parsed.isna() & column.notna()
        lossy = column.str.fullmatch(r"0\d+|\d{16,}").any() or parsed.nunique() < column.nunique()
        cleaned[name] = column.mask(unread, cleaned[name]) if unread.any() or lossy else parsed
    return pd.DataFrame({name: cleaned[name].array.take(codes[name]) for name in table})


def _proven_marks(column: pd.Series) -> set[str]:
    """The decimal marks of cells, such as 0.312 or 2,5, that cannot be groups of thousands."""
    proven = set()
    for mark in ",.":
        marked = column[column.str.contains(rf"\{mark}\d+(?:[eE][-+]?\d+)?$", na=False)]
        if not marked.str.fullmatch(_GROUPED.format(re.escape(mark))).all():
            proven.add(mark)
    return proven


def _assumed_mark(column: pd.Series, elsewhere: set[str], separator: str) -> set[str]:
    """For a column of whole numbers, or whose every mark could be either kind, as in 1.234."""
    marked = column[column.str.contains("[.,]", na=False)]
    if marked.empty:
        return set()
    own = "." if "." in marked.iloc[0] else ","
    usual = {";": ",", ",": "."}.get(separator)
    if (
        elsewhere == {own}
        or (own == "." and "," not in elsewhere)
        or (own == usual and not elsewhere)
    ):
        return {own}
    if (usual and elsewhere <= {usual}) or elsewhere == {"."}:
        return {"," if own == "." else "."}
    raise InputError(
        f"In {column.name}, the mark in {marked.iloc[0]} could be a decimal mark or separate "
        "thousands. Save the table with decimal points only, and without thousands separators."
    )


def _with_decimal_points(column: pd.Series, decimal: str) -> pd.Series:
    grouping = "." if decimal == "," else ","
    grouped = column.str.match(_GROUPED.format(re.escape(grouping)) + r"(?:\D|$)", na=False)
    return column.mask(grouped, column.str.replace(grouping, "")).str.replace(decimal, ".")
