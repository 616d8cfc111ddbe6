"""The text formats of instruments and archives. What they flag as bad is left out, and counted."""

import csv
import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from jaxphyto.core.errors import InputError
from jaxphyto.io.tables import named_table
from jaxphyto.io.text import split_cells
from jaxphyto.labelled.layout import Layout, parse_dates
from jaxphyto.labelled.names import without_units

# In each scheme that Ocean Data View exports, the flags of questionable and bad values.
_BAD_FLAGS = {
    **dict.fromkeys(["SEADATANET", "ARGO", "GTSPP", "OCEANSITES", "IODE"], "34"),
    **dict.fromkeys(["WOCECTD", "WOCESAMPLE", "WOCEBOTTLE"], "34"),
    "ODV": "48",
    "ESEAS": "348",
    "BODC": "KLM",
    "PANGAEA": "?/",
    "WOD": "123456789",
}
_ODV_SPELLINGS = {r"~\$m~#": "µ", r"~\^o~#": "°", r"~\^": "^", "~%": "‰", "~[#_]": "", "^ｰC": "°C"}
_CNV_WIDTH = 11


def read_toa5(text: str) -> pd.DataFrame:
    """A Campbell logger's four lines: itself, names, units, and how each column was sampled."""
    *head, body = text.split("\n", 4)
    if len(head) < 4:
        raise InputError("A TOA5 file needs four lines of header and rows below them.")
    _, names, units, _ = (next(csv.reader([line]), []) for line in head)
    units = (units + [""] * len(names))[: len(names)]
    later = re.compile(r'(?m)^"?TOA5"?,.*\n(.*)\n(.*)\n.*\n')  # downloads are often appended
    if set(later.findall(body)) - {(head[1], head[2])}:
        raise InputError("Its columns change at a later header. Split it there.")
    body = later.sub("", body)
    cells = split_cells(body, ",", len(names))
    failed = cells.isin(
        ["-7999", "-7999.0", "INF", "-INF"]
    )  # what a reading out of range is stored as
    return named_table(cells, Layout(names, units, 4), ",", "point", failed)


def read_pangaea(text: str) -> pd.DataFrame:
    """A mark before a value is ? for questionable, / for not valid, * unknown, # its author's."""
    if not (found := re.search(r"(?m)^\*/\s*\n(.*)\n", text)):
        raise InputError("Its description never ends with */ and a row of names. Get it again.")
    names = found[1].split("\t")
    cells = split_cells(text[found.end() :], "\t", len(names), quoted=False)
    bad = cells.apply(lambda column: column.str.fullmatch(r"[?/]-?[\d.]+([eE].\d+)?", na=False))
    plain = cells.apply(lambda column: column.str.replace(r"^[?/*#](-?[\d.]+)", r"\1", regex=True))
    return _with_square_units(plain, names, bad)


def read_odv(text: str) -> pd.DataFrame:
    """A station's fields may be on its first row only. Columns of flags follow their variables."""
    header, _, body = re.sub(r"(?m)^(//.*|\s*)\n", "", text + "\n").partition("\n")
    separator = "\t" if "\t" in header else ";"
    names = [name.strip() for name in header.rstrip(separator).split(separator)]
    cells = split_cells(body, separator, header.count(separator) + 1, quoted=False)
    cells = cells.iloc[:, : len(names)].dropna(how="all")
    where = [n for n, name in enumerate(names) if re.match("(?i)cruise$|station$|lon|lat", name)]
    first = cells[where[:4]].notna().any(axis=1)
    fields = int(cells[~first].notna().any().argmax())  # the leading columns that later rows lack
    for column in range(fields):
        cells[column] = cells[column].groupby(first.cumsum()).ffill()

    is_flag = [bool(re.match("QV:|QF$", name)) for name in names]
    kept = [n for n in range(len(names)) if not is_flag[n]]
    bad = pd.DataFrame(False, cells.index, kept)
    for column in np.flatnonzero(is_flag).tolist():
        _, scheme, subject = (*names[column].split(":", 2), "", "")[:3]
        if (codes := _BAD_FLAGS.get(scheme.upper() or "ODV")) is None:
            raise InputError(f"Its {scheme} flags are not known. Export it with ODV's own flags.")
        before = [n for n in kept if n < column]
        about = [n for n in kept if subject in (names[n], without_units(names[n]))] or before[-1:]
        if subject == "SAMPLE":
            about = [n for n in before if n >= fields and is_flag[n + 1]]
        for each in about:
            bad[each] |= cells[column].str.strip().isin(list(codes))
    table = _with_square_units(cells[kept], [names[n] for n in kept], bad)
    for name, units in table.attrs["units"].items():
        for pattern, replacement in _ODV_SPELLINGS.items():
            table.attrs["units"][name] = units = re.sub(pattern, replacement, units)
    for name in table.columns:  # dates are named by their format
        if re.fullmatch(r"(?i)yyyy-mm-dd.*|mon/day/yr", name) and "date" not in table:
            dates = parse_dates(table[name].to_numpy(), name, "mdy")
            table = table.assign(**{name: dates}).rename(columns={name: "date"})
    return table


def read_cnv(text: str) -> pd.DataFrame:
    """A Sea-Bird cast. Its fields have a fixed width, and may touch."""
    header, _, body = text.partition("*END*")
    columns = re.findall(r"(?m)^# name \d+ = ([^:\n]*):?(.*)", header)
    width, lines = _CNV_WIDTH * len(columns), [line for line in body.split("\n") if line.strip()]
    if not columns or any(len(line.rstrip()) != width for line in lines):
        raise InputError(
            "Its rows do not match the columns in its header. It may be cut short, or not be ASCII "
            "as SBE Data Processing writes it."
        )
    fields = np.array(lines, f"U{width}").view(f"U{_CNV_WIDTH}").reshape(len(lines), len(columns))
    names = [name.strip() for name, _ in columns]
    units = [_square(about).rpartition(",")[2].strip() for _, about in columns]  # "ITS-90, deg C"
    cells = pd.DataFrame(fields)
    mark = re.search(r"(?m)^# bad_flag = *(-?\d\.\d+e-\d+)", header)
    bad = cells.apply(pd.to_numeric, errors="coerce") == float(mark[1] if mark else -9.99e-29)
    if "flag" in names:  # marks whole scans, as where the ship's roll reversed the descent
        bad.loc[bad[names.index("flag")]] = True
    table = named_table(cells, Layout(names, units, 0), ",", "point", bad)
    table = table.drop(columns="flag", errors="ignore")
    table.attrs["long_name"] = {name.strip(): about.strip() for name, about in columns}
    for name, pattern in (("latitude", "Latitude"), ("longitude", "Longitude")):
        fix = re.search(rf"(?m)^\* NMEA {pattern} = *(\d+) +(\d+\.?\d*) *([NSEW])", header)
        if fix and name not in table:
            table[name] = (int(fix[1]) + float(fix[2]) / 60) * (-1 if fix[3] in "SW" else 1)
    start = re.search(r"(?m)^# start_time = *(\w{3} \d\d \d{4} \d\d:\d\d:\d\d)", header)
    if start and "time" not in table:
        table["time"] = pd.to_datetime(start[1], format="%b %d %Y %H:%M:%S", errors="coerce")
    return table


# Each format's name, how a file of it begins, and its reader.
FORMATS: list[tuple[str, str, Callable[[str], pd.DataFrame]]] = [
    ("Campbell TOA5", r'"?TOA5"?,', read_toa5),
    ("PANGAEA", r"/\* DATA DESCRIPTION", read_pangaea),
    ("Sea-Bird", r"\* Sea-Bird|(\*.*\n)*# nquan", read_cnv),
    (
        "Ocean Data View",
        r"(?i)(//.*\n)+\s*cruise[\t;]station[\t;]|\s*cruise[\t;]station[\t;]type[\t;].*[\t;](QV:|QF\b|Bot\.)",
        read_odv,
    ),
]


def _with_square_units(cells: pd.DataFrame, names: list[str], bad: pd.DataFrame) -> pd.DataFrame:
    """In these archives units stand in square brackets, and round ones hold a remark."""
    layout = Layout(names, [""] * len(names), 0)
    table = named_table(cells.set_axis(range(len(names)), axis=1), layout, "\t", "point", bad)
    table.attrs["units"] = {name: _square(name) for name in table}
    return table


def _square(text: str) -> str:
    return "".join(re.findall(r"\[([^\[\]]*)\]", text)[-1:])
