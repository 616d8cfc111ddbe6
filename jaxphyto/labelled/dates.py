"""Dates that are written as text."""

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
    if len(readings) > 1 and not readings[0].equals(readings[1]):
        raise InputError(
            f"The dates in {name}, such as {known.iloc[0]}, could have the day or the month first. "
            "Write them as year-month-day."
        )
    return readings[0].dt.tz_localize(None).to_numpy()[codes] if readings else None


def one_date(date: object) -> pd.Timestamp:
    """A day that a user gave, as text or as any kind of date."""
    if (parsed := parse_dates(np.array([str(date).strip()]), "the settings")) is None:
        raise InputError(f"{date!r} is not a date. Write it as year-month-day.")
    return pd.Timestamp(parsed[0]).normalize()
