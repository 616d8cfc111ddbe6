"""What no library settles: the header row, a row of units, the decimal mark, a format of dates."""

import re
import warnings
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from jaxphyto.core.errors import AmbiguousError, InputError
from jaxphyto.core.limits import require_within
from jaxphyto.labelled.values import is_gap

DATE_ORDERS = ("dmy", "mdy", "ymd")
DECIMAL_MARKS = {"point": ".", "comma": ","}
_MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "none", "nd", "n.d.", "missing", "-", "--", "."]
_MISSING += ["nat", "-999", "-9999"]
_NUMBER = re.compile("[-+\u2212]?" r"[\d.,'\s]*\d[.,]?([eE][-+]?\d+)?")
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*([/%°µμ^]|[a-z]-\d).*|[unmk]?(m|mol|g|l|s)|deg.*|[cdh1-]|days?|psu|ntu|dbar"
    r"|#?(yr|mo|dy|hr|mn|min)|\d+[sdn]",  # the last are USGS's widths and types of columns
    re.IGNORECASE,
)
_PLAIN = r"[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[iI]nf(?:inity)?)"
_SPACED_THOUSANDS = "[' \xa0\u2009\u202f]" r"(\d{3})"
_ZONE = r"(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)$"
_NEVER_LABELS = (
    r"(?i)(?<![a-z])(month|day|hour|minute|doy|lat(itude)?|long?(itude)?|depth)(?![a-z])"
)
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:{}\d{{3}})+"


class Layout(NamedTuple):
    """The names and units of a table's columns, and the number of rows above its data."""

    names: list[str]
    units: list[str]
    start: int


def find_layout(rows: list[list[str]]) -> Layout:
    """From a table's first rows."""
    no_table = InputError("It has no row of column names with rows of numbers below it.")
    if not any(rows):
        raise no_table
    require_within("columns in a table", max(map(len, rows)), "Keep only those that are needed.")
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
        raise no_table
    words = text[above].sum(axis=1)
    header = above[words == words.max()][-1]  # below any remarks that are just as wide
    before, after = above[above < header][-1:], above[above > header][:1]
    if len(before) and _holds_units(cells.iloc[header]) and could_name[before[0]]:
        header, after = before[0], np.array([header])
    names = [name.lstrip("# ") for name in cells.iloc[header]]
    if len(after) and _holds_units(units := cells.iloc[after[0]]):
        plain = [re.sub(r"^[(\[](.*)[)\]]$|^\d+[sdn]$", r"\1", each) for each in units]
        return Layout(names, plain, after[0] + 1)
    return Layout(names, [""] * len(names), header + 1)


def _holds_units(row: pd.Series) -> bool:
    cells = [cell for cell in row if cell]
    units = [cell for cell in cells if _UNIT.fullmatch(cell) and not re.match(r"\w.*[(\[]", cell)]
    return 2 * len(units) >= len(cells)


def without_gap_words(cells: pd.Series) -> pd.Series:
    """As text without outer spaces, and with NA and its like as gaps."""
    cells = cells.astype("string").str.strip()
    return cells.mask(cells.str.lower().isin(_MISSING))


def with_numbers(table: pd.DataFrame, separator: str, decimal: str | None) -> pd.DataFrame:
    """With columns of numbers as numbers, and NaN for missing ones.

    A column stays text if it has any other text, or if numbers would lose what tells its cells
    apart (007, or 1.1 beside 1.10). It is still read as numbers where it is used as such.
    """
    numbers, codes, texts, columns = {}, {}, {}, dict(table.items())
    for name, cells in table.items():  # each distinct cell is read once
        if cells.dtype.kind == "O":
            if pd.api.types.infer_dtype(cells) == "bytes":
                cells = cells.map(bytes.hex, na_action="ignore")
            codes[name], distinct = cells.astype("string[pyarrow]").factorize(use_na_sentinel=False)
            texts[name] = pd.Series(distinct, name=name).str.strip().replace("", None)
            cells = without_gap_words(texts[name]).str.replace("\u2212", "-")
            first = cells.dropna()[:100]
            common = cells.take(codes[name][:1000]).dropna()
            if first.empty or any(_mostly_numbers(each) for each in (first, common)):
                numbers[name] = cells

    proofs = {name: _proven_marks(column) for name, column in numbers.items()}
    elsewhere = set().union(*proofs.values())
    for name, column in numbers.items():
        marks = proofs[name] or (
            {DECIMAL_MARKS[decimal]} if decimal else _assumed_mark(column, elsewhere, separator)
        )
        texts[name] = _parsed(column, marks, texts[name])
    for name, distinct in texts.items():
        text = distinct.dtype.kind == "O"
        columns[name] = distinct.to_numpy(object if text else None, na_value=np.nan)[codes[name]]
    for name, values in columns.items():
        if values.dtype.kind in "fi" and (gaps := is_gap(np.asarray(values, float))).any():
            columns[name] = np.where(gaps, np.nan, np.asarray(values, float))
    return pd.DataFrame(columns, table.index)


def measurements(rows: list[list[str]]) -> tuple[list[int], str | None]:
    """The columns whose first rows show many plain fractions, which need no closer look."""
    found: dict[str, list[int]] = {}
    for column, cells in enumerate(zip_longest(*rows, fillvalue="")):
        for name, mark in DECIMAL_MARKS.items():
            fractions = {cell for cell in cells if re.fullmatch(rf"-?\d+\{mark}\d+(e.\d+)?", cell)}
            values = {float(cell.replace(",", ".")) for cell in fractions}
            if len(values) == len(fractions) > 100 and _proven_marks(pd.Series([*fractions])):
                found.setdefault(name, []).append(column)
    return found.popitem()[::-1] if len(found) == 1 else ([], None)


def _mostly_numbers(cells: pd.Series) -> bool:
    return 2 * cells.str.fullmatch(_NUMBER.pattern).sum() > len(cells)


def _parsed(column: pd.Series, marks: set[str], text: pd.Series) -> pd.Series:
    """As numbers if nothing is lost by that, and else as text in which numbers have points."""
    if not column.str.fullmatch(_PLAIN).all() or marks == {","}:
        column = column.str.replace(_SPACED_THOUSANDS, r"\1", regex=True)
        column = _with_decimal_points(column, *marks) if len(marks) == 1 else column
    if (unread := ~column.str.fullmatch(_PLAIN, na=True)).any():
        return column.mask(unread, text)
    parsed = column.str.lstrip("+").astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
    lossy = column.str.fullmatch(r"0\d+|-?\d{16,}|\d+E\d+").any()
    fractions = parsed[np.modf(parsed)[0] > 0]
    lossy |= len(np.unique(fractions)) < column[np.modf(parsed)[0] > 0].nunique()
    if lossy and not re.search(_NEVER_LABELS, str(column.name)):
        return column
    return pd.Series(
        parsed.astype(int) if column.str.fullmatch(r"-?\d{1,15}", na=False).all() else parsed
    )


def _proven_marks(column: pd.Series) -> set[str]:
    """The decimal marks of cells, such as 0.312 or 2,5, that cannot be groups of thousands."""
    proven = set()
    for mark in ",.":
        marked = column[column.str.contains(mark, regex=False, na=False)]
        marked = marked[marked.str.contains(rf"\{mark}\d+(?:[eE][-+]?\d+)?$", na=False)]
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
        or (own == "." and "," not in elsewhere and usual != ",")
        or (own == usual and not elsewhere)
    ):
        return {own}
    if (usual and elsewhere == {usual}) or (usual == "." and not elsewhere) or elsewhere == {"."}:
        return {"," if own == "." else "."}
    raise AmbiguousError(
        f"In {column.name}, the mark in {marked.iloc[0]} could be a decimal mark or separate "
        "thousands. Say which marks decimals, with --decimal point or --decimal comma."
    )


def _with_decimal_points(column: pd.Series, decimal: str) -> pd.Series:
    grouping = "." if decimal == "," else ","
    grouped = column.str.match(_GROUPED.format(re.escape(grouping)) + r"(?:\D|$)", na=False)
    return column.mask(grouped, column.str.replace(grouping, "")).str.replace(decimal, ".")


def parse_dates(cells: np.ndarray, name: str, order: str | None = None) -> np.ndarray:
    """By one format for the whole column. `order` settles those written in numbers alone."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    column = without_gap_words(pd.Series(distinct)).str.replace(r"^(\d{8})\.0$", r"\1", regex=True)
    column = column.str.replace(r"(:\d\d(?:\.\d+)?)\s*" + _ZONE, r"\1", regex=True)  # local dates
    if (known := column.dropna()).empty:
        raise InputError(f"{name} has no dates.")
    formats = ["ISO8601", *sorted(_formats(known.iloc[0], order))]
    readings = [pd.to_datetime(column, format=f, errors="coerce", utc=True) for f in formats]
    if not (whole := [each for each in readings if each.count() == len(known)]):
        odd = known[max(readings, key=pd.Series.count).isna()].iloc[0]
        raise InputError(
            f"{name} cannot be read as dates in one format{f' ({order})' if order else ''}, "
            f"as in {odd!r}. Write them all as year-month-day."
        )
    if not all(whole[0].equals(each) for each in whole[1:]):
        raise AmbiguousError(
            f"The dates in {name}, such as {known.iloc[0]}, could have the day or the month first. "
            "Say which with --date-order dmy or mdy, or write them as year-month-day."
        )
    dates = whole[0].dt.tz_localize(None)
    if not re.search(r"\d{4}", known.iloc[0]):  # 65 is 1965
        dates = dates.mask(
            dates.dt.year > pd.Timestamp.now().year + 1, dates - pd.DateOffset(years=100)
        )
    return dates.to_numpy()[codes]


def _formats(cell: str, order: str | None) -> set[str]:
    """Pandas guesses neither a year of two digits nor most times with AM or PM."""
    parts = re.fullmatch(r"(\d\d?([-/.])(\d\d?|[A-Za-z]{3})\2(\d\d|\d{4}))(,? .*|T.*)?", cell)
    if not parts:
        with warnings.catch_warnings(action="ignore"):  # it warns when it overrules `dayfirst`
            guess = guess_datetime_format(cell) or ""
        whole = "%y" in guess.lower() and not re.match("%Y.?%d", guess)
        return {re.sub("%[bB]", month, guess) for month in ("%b", "%B") if whole}  # May is both
    _, mark, month, year, time = parts.groups("")
    half = re.search("(?i)[ap]m$", time)
    for code in ("%I" if half else "%H", "%M", "%S", "%f"):
        time = re.sub(r"\d+", code, time, count=1)
    time = re.sub("(?i)[ap]m$", "%p", time)
    codes = {
        "d": "%d",
        "m": "%m" if month.isdigit() else "%b",
        "y": "%y" if len(year) < 4 else "%Y",
    }
    likely = DATE_ORDERS if mark == "-" else DATE_ORDERS[:2]
    orders = ["dmy"] if month.isalpha() else [order] if order else likely
    return {mark.join(codes[letter] for letter in each) + time for each in orders}
