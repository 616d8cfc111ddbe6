"""What no CSV library settles: the header row, a row of units, and how numbers are written."""

import re
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import pandas as pd

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "nd", "n.d.", "missing", "-", "--", "."}
_MISSING_NUMBERS = [-999, -999.9, -999.99, -9999, -9999.9, -99999]
_NUMBER = re.compile("[-+\u2212]?" r"[\d.,'\s]*\d[.,]?([eE][-+]?\d+)?")
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*([/%°µμ^]|[a-z]-\d).*|[unmk]?(m|mol|g|l|s)|deg.*|[cdh1-]|days?|psu|ntu|dbar",
    re.IGNORECASE,
)
_PADDED = r"0\d+"  # such as station 007, whose zeros are part of its name
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:{}\d{{3}})+"


class Layout(NamedTuple):
    """A table's columns, and the number of rows above its data.

    Attributes:
        as_text: Which columns a CSV parser could misread, and must leave to `with_numbers`.
    """

    names: list[str]
    units: list[str]
    as_text: list[bool]
    start: int


def find_layout(rows: list[list[str]]) -> Layout | None:
    """From a table's first rows. None if no row of names stands above rows of numbers."""
    cells = pd.DataFrame(list(zip_longest(*rows, fillvalue=""))).T.map(str.strip)
    filled = (cells != "").to_numpy()
    number = cells.map(lambda cell: bool(_NUMBER.fullmatch(cell))).to_numpy(bool)
    text = ~number & ~cells.map(lambda cell: cell.casefold() in _MISSING).to_numpy(bool)
    numeric = number.sum(axis=0) > text.sum(axis=0) / 4
    # A data row has numbers, and hardly any words, where the table has numbers.
    is_data = number[:, numeric].sum(axis=1) > text[:, numeric].sum(axis=1)
    # It also stands below a row that could name those columns. An index column needs no name.
    needs_name = numeric & (2 * number.sum(axis=0) > number.sum(axis=0).max())
    needs_name[0] = False
    could_name = text.any(axis=1) & (filled[:, needs_name].sum(axis=1) >= 0.75 * needs_name.sum())
    is_data &= np.cumsum(could_name) - could_name > 0
    above = np.flatnonzero(filled[: is_data.argmax()].any(axis=1))
    if not len(above):
        return None
    widths = filled[above].sum(axis=1)
    above = above[2 * widths > widths.max()]  # not titles, remarks or rows of gaps
    above = above[text[above].any(axis=1)]
    header, units = above[-1], [""] * cells.shape[1]
    last = cells.iloc[header][filled[header]]
    beneath_names = len(above) > 1 and filled[above[-2]].sum() >= len(last)
    if beneath_names and last.map(lambda cell: bool(_UNIT.fullmatch(cell))).mean() >= 0.5:
        header, units = above[-2], [cell.strip("()[]") for cell in cells.iloc[header]]
    numbers = cells.where(number, "")[above[-1] + 1 :]
    commas = numbers.map(lambda cell: "," in cell).any(axis=None)  # then 1.234 may be thousands
    as_text = [commas or numbers[column].str.fullmatch(_PADDED).any() for column in numbers]
    return Layout([name.lstrip("# ") for name in cells.iloc[header]], units, as_text, above[-1] + 1)


def with_numbers(table: pd.DataFrame, separator: str) -> pd.DataFrame:
    """Columns of numbers as numbers, with NaN for the usual marks of a missing value.

    A column with any other text stays text, and is refused if it is used as a number.
    """
    texts = {
        name: column.astype("string").str.strip().replace("", None)
        for name, column in table.items()
        if column.dtype.kind not in "fiub"
    }
    numbers = {
        name: column.mask(column.str.casefold().isin(_MISSING)).str.replace("\u2212", "-")
        for name, column in texts.items()
    }
    numbers = {
        name: column.str.replace(r"['\s]", "", regex=True)
        for name, column in numbers.items()
        if 2 * (first := column.dropna()[:100]).str.fullmatch(_NUMBER.pattern).sum() >= len(first)
    }
    decimal = _decimal_mark(list(numbers.values()), separator)
    table = table.assign(**texts)
    for name, column in numbers.items():
        if decimal:
            grouping = "." if decimal == "," else ","
            grouped = column.str.match(_GROUPED.format(re.escape(grouping)) + r"(?!\d)", na=False)
            column = column.mask(grouped, column.str.replace(grouping, ""))
            column = column.str.replace(decimal, ".")
        parsed = pd.to_numeric(column.astype(object), errors="coerce").astype(float)
        unread = parsed.isna() & column.notna()
        stays_text = unread.any() or column.str.fullmatch(_PADDED).any()
        table[name] = column.mask(unread, texts[name]) if stays_text else parsed
    return table.mask(table.isin([*_MISSING_NUMBERS, *map(str, _MISSING_NUMBERS)]))


def _decimal_mark(columns: list[pd.Series], separator: str) -> str | None:
    """The mark that the numbers themselves prove, or None if all could be read both ways."""
    cells = pd.concat(columns).dropna() if columns else pd.Series([], dtype="string")
    for mark in ",.":
        marked = cells[cells.str.contains(rf"{re.escape(mark)}\d+(?:[eE][-+]?\d+)?$")]
        if not marked.str.fullmatch(_GROUPED.format(re.escape(mark))).all():
            return mark
    return {";": ",", ",": "."}.get(separator)
