"""Numeric, yes/no and categorical columns with gaps, as the numbers that trees split on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd
import xarray as xr

from jaxphyto.core.errors import InputError
from jaxphyto.core.variables import Variable
from jaxphyto.labelled.columns import Columns
from jaxphyto.labelled.names import find

_YES_NO = dict.fromkeys(["yes", "y", "true", "1"], 1.0) | dict.fromkeys(
    ["no", "n", "false", "0"], 0.0
)
_GAPS = ["", "na", "n/a", "nan"]


@dataclass(frozen=True)
class Column:
    """How one is read. A gap in numbers takes their median, and in categories is one of them.

    Attributes:
        categories: Those seen, with "" for a gap. Any other gets the code after theirs.
    """

    variable: Variable
    kind: Literal["number", "yes/no", "category"]
    centre: float = 0.0
    spread: float = 1.0
    categories: Sequence[str] = ()

    @classmethod
    def learned(cls, table: xr.Dataset, name: str, kind: str | None = None) -> Self:
        array = find(table, name)
        words = (
            _words(array).dropna() if array.dtype.kind not in "fiu" or kind == "category" else None
        )
        if words is not None and words.empty:
            raise InputError(f"{name} has no values: all are missing. Choose another variable.")
        if words is not None and kind != "number":
            if kind is None and words.isin(_YES_NO).all():
                return cls(Variable(name), "yes/no", float(words.map(_YES_NO).median()))
            if kind or pd.to_numeric(words, errors="coerce").notna().mean() < 0.8:
                seen = sorted(set(_words(array).fillna("")))
                return cls(Variable(name, label=True), "category", categories=seen)
        variable, numbers = Columns(table, None, set()).take(Variable(name))
        known = numbers.values[np.isfinite(numbers.values)]
        low, centre, high = np.percentile(known, [25, 50, 75])
        spread = (high - low) or np.ptp(known) or 1  # one wild value must not squash the rest
        return cls(variable.spanning(known), "number", float(centre), float(spread))

    @property
    def name(self) -> str:
        return self.variable.name

    @property
    def levels(self) -> int:
        return len(self.categories) + (self.kind == "category")

    def read(self, table: xr.Dataset, notes: list[str]) -> np.ndarray:
        """Scaled numbers with NaN in their gaps, or codes."""
        array = find(table, self.name)
        if self.kind == "category":
            codes = pd.Index(self.categories).get_indexer(_words(array).fillna(""))
            return np.where(codes < 0, len(self.categories), codes).astype(float)
        if _empty(array):
            return np.full(array.size, np.nan)
        if self.kind == "yes/no":
            words = _words(array)
            if len(odd := words[words.notna() & ~words.isin(_YES_NO)]):
                raise InputError(f"{self.name} must be yes or no, but holds {odd.iloc[0]!r}.")
            return words.map(_YES_NO).to_numpy(float, na_value=np.nan) - self.centre
        columns = Columns(table, None, set())
        values = columns.take(self.variable)[1].values
        notes += columns.notes
        return (values - self.centre) / self.spread

    def undo(self, scaled: np.ndarray) -> np.ndarray:
        return self.centre + self.spread * scaled

    def gaps(self, table: xr.Dataset, values: np.ndarray) -> np.ndarray:
        """Which of the `values` that were read from `table` were missing."""
        if self.kind == "category":
            return _words(find(table, self.name)).isna().to_numpy()
        return np.isnan(values)


def filled(values: np.ndarray) -> np.ndarray:
    """For the trees, which work in single precision."""
    return np.nan_to_num(values).clip(-1e30, 1e30).astype(np.float32, order="C")


def _empty(array: xr.DataArray) -> bool:
    return bool((pd.isna(array.values) if array.dtype.kind == "f" else _words(array).isna()).all())


def _words(array: xr.DataArray) -> pd.Series:
    """Without regard to case or outer spaces, and with 1.0 as 1."""
    words = pd.Series(array.values).astype("string").str.strip().str.lower()
    return words.str.replace(r"^(-?\d+)\.0$", r"\1", regex=True).mask(words.isin(_GAPS))
