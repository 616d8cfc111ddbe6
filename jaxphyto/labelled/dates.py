"""Dates that are written as text."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from jaxphyto.core.errors import InputError


def parse_dates(cells: np.ndarray, name: str) -> np.ndarray | None:
    """By one format for the whole column. None if the cells are not dates."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    column = pd.Series(distinct).astype("string")
    column = column.str.replace(
        r"(:\d\d)\s*(?:Z|[-+]\d\d:?\d\d)$", r"\1", regex=True
    )  # keep local dates
    if (known := column.dropna()).empty:
        return None
    with warnings.catch_warnings(action="ignore"):  # it warns when it overrules `dayfirst`
        guesses = {guess_datetime_format(known.iloc[0], dayfirst=order) for order in (True, False)}
    guesses |= _numeric_formats(known.iloc[0])
    formats = [
        "ISO8601",
        *sorted(
            f
            for f in guesses
            if f and "%y" in f.lower() and not (f.startswith("%Y") and f[3:5] == "%d")
        ),
    ]
    readings = [pd.to_datetime(column, format=f, errors="coerce", utc=True) for f in formats]
    readings = [each for each in readings if each.count() == len(known)]
    if not all(readings[0].equals(each) for each in readings[1:]):
        raise InputError(
            f"The dates in {name}, such as {known.iloc[0]}, could have the day or the month first. "
            "Write them as year-month-day."
        )
    return readings[0].dt.tz_localize(None).to_numpy()[codes] if readings else None


def _numeric_formats(cell: str) -> set[str]:
    """Pandas guesses neither a year of two digits nor most times with AM or PM."""
    parts = re.fullmatch(r"\d\d?([/.])\d\d?\1(\d\d|\d{4})( \d\d?:\d\d(:\d\d)?( ?[AP]M)?)?", cell)
    if not parts:
        return set()
    mark, year, clock, seconds, half = parts.groups("")
    time = clock and f" {'%I' if half else '%H'}:%M{seconds and ':%S'}{half and half[:-2] + '%p'}"
    tail = ("%y" if len(year) == 2 else "%Y") + time
    return {mark.join([*order, tail]) for order in (("%d", "%m"), ("%m", "%d"))}


def one_date(date: object) -> pd.Timestamp:
    """A day that a user gave, as text or as any kind of date."""
    text = str(date).strip()
    if len(text) < 8 or (parsed := parse_dates(np.array([text]), "the settings")) is None:
        raise InputError(f"{date!r} is not a date. Write it as year-month-day.")
    return pd.Timestamp(parsed[0]).normalize()
