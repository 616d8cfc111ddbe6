"""Numeric, yes/no and categorical columns with gaps, as the numbers that trees split on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self
from unicodedata import normalize

import numpy as np
import pandas as pd
import xarray as xr

from jaxphyto.core.errors import InputError
from jaxphyto.core.variables import Variable
from jaxphyto.labelled.columns import Columns
from jaxphyto.labelled.lookup import find

_YES_NO = dict.fromkeys(["y", "true", "1"], "yes") | dict.fromkeys(["n", "false", "0"], "no")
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
        cells = words(array)
        if (seen := cells.dropna()).empty:
            raise InputError(f"{name} has no values: all are missing. Choose another variable.")
        if kind != "number":
            answers = seen.isin(["yes", "no"])
            numeric = pd.to_numeric(_text(array), errors="coerce").notna()
            ticks = seen.nunique() == 1 and len(seen) < len(cells)  # a box that is ticked or blank
            if not (kind or ticks) and answers.all():
                return cls(Variable(name), "yes/no", float((seen == "yes").mean() > 0.5))
            if kind or ticks or numeric.sum() < 0.8 * len(seen):
                return cls(
                    Variable(name, label=True), "category", categories=sorted(set(cells.fillna("")))
                )
        variable, numbers = Columns(table).take(Variable(name))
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
            codes = {normalize("NFKC", name): code for code, name in enumerate(self.categories)}
            cells = words(array).fillna("")
            if "flag_meanings" in array.attrs and not cells.isin([*codes.keys() - {""}]).any():
                names = str(array.flag_meanings).lower().split()  # a map's classes are numbered
                numbers = words(xr.DataArray(np.ravel(array.attrs.get("flag_values", []))))
                cells = cells.replace(dict(zip(numbers, names, strict=False)))
                codes |= {name.replace(" ", "_"): code for name, code in codes.items()}
            return cells.map(codes).fillna(len(self.categories)).to_numpy(float)
        if _empty(array):
            return np.full(array.size, np.nan)
        if self.kind == "yes/no":
            cells = words(array)
            numbers = pd.to_numeric(cells.replace({"yes": "1", "no": "0"}), errors="coerce")
            if len(odd := cells[numbers.isna() & cells.notna()]):
                raise InputError(f"{self.name} must be yes or no, but holds {odd.iloc[0]!r}.")
            return numbers.to_numpy(float, na_value=np.nan) - self.centre
        columns = Columns(table)
        values = columns.take(self.variable)[1].values
        if (
            array.attrs.get("positive") == "up"
            and self.variable.percentiles[0] >= 0
            and "depth" in self.name.lower()
        ):
            values = -values
            notes.append(f"{self.name} is a height, and was turned into a depth.")
        notes += columns.notes
        return (values - self.centre) / self.spread

    def undo(self, scaled: np.ndarray) -> np.ndarray:
        return self.centre + self.spread * scaled

    def gaps(self, table: xr.Dataset, values: np.ndarray) -> np.ndarray:
        """Which of the `values` that were read from `table` were missing."""
        if self.kind == "category":
            return words(find(table, self.name)).isna().to_numpy()
        return np.isnan(values)


def filled(values: np.ndarray) -> np.ndarray:
    """For the trees, which work in single precision."""
    return np.nan_to_num(values).clip(-1e30, 1e30).astype(np.float32, order="C")


def _empty(array: xr.DataArray) -> bool:
    return bool((pd.isna(array.values) if array.dtype.kind == "f" else words(array).isna()).all())


def words(array: xr.DataArray) -> pd.Series:
    """Without regard to case, outer spaces or the spelling of yes and no, and with 2.0 as 2."""
    return _text(array).replace(_YES_NO)


def _text(array: xr.DataArray) -> pd.Series:
    codes, distinct = pd.factorize(array.values, use_na_sentinel=False)
    cells = pd.Series(distinct).astype("string").str.normalize("NFKC").str.strip().str.lower()
    cells = cells.str.removesuffix(".0").mask(cells.isin(_GAPS))
    return cells.take(codes).reset_index(drop=True)
