"""From what a file holds to numbers, with NaN for gaps and for what the file flags as bad."""

import re
import zlib

import numpy as np
import pandas as pd
import xarray as xr

from jaxphyto.core.errors import InputError
from jaxphyto.core.limits import require_within

_FILL = 1e20  # this and beyond are netCDF's fill values, whether or not a file declares them
_MISSING_MARKS = [-999, -999.9, -999.99, -9999, -9999.9, -99999, -999999]
_BAD = re.compile("bad|fail|suspect|questionable|doubtful|(in|not_)valid|missing", re.IGNORECASE)
_FLAG_ENDINGS = ("_qc", "_quality_control", "_flag")


def loaded(array: xr.DataArray) -> np.ndarray:
    """Grids are opened lazily, so this is where damage within one shows."""
    require_within("cells in memory", array.size, f"Select a part of {array.name}.")
    try:
        return array.values
    except (OSError, RuntimeError, ValueError, TypeError, EOFError, zlib.error) as error:
        raise InputError(
            f"The values of {array.name} cannot be read ({error}). Get the file again."
        ) from error


def numbers(array: xr.DataArray, name: str) -> xr.DataArray:
    """As float64, with NaN for every kind of gap."""
    values = loaded(array)
    if values.dtype.kind in "mM":
        raise InputError(f"{name} holds dates or times, where numbers are needed.")
    if values.dtype.kind not in "fiub":
        cells = pd.Series(values.ravel(), dtype=object)
        parsed = pd.to_numeric(cells, errors="coerce")
        if (text := parsed.isna() & cells.notna()).any():
            raise InputError(
                f"{name} holds {cells[text].iloc[0]!r} in row {text.argmax() + 1} of the data, "
                "which cannot be read as a number. Write it as a plain number or leave it empty."
            )
        values = parsed.to_numpy(float, na_value=np.nan).reshape(values.shape)
    values = values.astype(float)
    values[is_gap(values)] = np.nan
    return array.copy(deep=False, data=values)


def is_gap(values: np.ndarray) -> np.ndarray:
    gaps = ~(np.abs(values) < 0.99 * _FILL)
    if (values <= max(_MISSING_MARKS)).any():
        gaps |= np.isin(np.where(gaps, 0, values).round(2), _MISSING_MARKS)
    return gaps


def without_flagged(array: xr.DataArray, data: xr.Dataset) -> xr.DataArray:
    """By CF's quality flags and valid range. `attrs["flagged"]` counts what has been left out.

    `array` is a variable of `data`, or a part of one that still has its coordinates.
    """
    ends, flags = valid_range(array), list(filter(_explained, _flags_of(array, data)))
    if array.dtype.kind not in "fiu" or array.name in data.indexes or not (ends or flags):
        return array
    values = loaded(array)
    bad = (values < ends[0]) | (values > ends[1]) if ends else np.zeros(values.shape, bool)
    for flag in flags:
        known = flag.flag_values
        known = map(int, re.findall(r"-?\d+", known)) if isinstance(known, str) else np.ravel(known)
        meanings = zip(known, str(flag.flag_meanings).split(), strict=False)
        codes = [code for code, meaning in meanings if _BAD.search(meaning)]
        marks = flag.variable.copy(deep=False, data=np.isin(loaded(flag), codes))
        bad |= marks.set_dims(dict(array.sizes)).values
    if not (count := int((bad & ~is_gap(values)).sum())):
        return array
    kept = array.copy(deep=False, data=np.where(bad, np.nan, values))
    return kept.assign_attrs(flagged=count + flagged(array))


def flagged(array: xr.DataArray) -> int:
    count = array.attrs.get("flagged")
    return count if isinstance(count, int) else 0  # a file's own attribute comes as a NumPy number


def _flags_of(array: xr.DataArray, data: xr.Dataset) -> list[xr.DataArray]:
    linked = str(array.attrs.get("ancillary_variables", "")).casefold().split()
    linked += [f"{array.name}{ending}".casefold() for ending in _FLAG_ENDINGS]
    return [
        data[name]
        for name, flag in data.variables.items()
        if str(name).casefold() in linked and set(flag.dims) <= set(array.dims)
    ]


def _explained(flag: xr.DataArray) -> bool:
    return flag.attrs.keys() >= {"flag_values", "flag_meanings"} and "flag_masks" not in flag.attrs


def notes_on_unread_flags(array: xr.DataArray, data: xr.Dataset) -> list[str]:
    return [
        f"{flag.name} does not say which of its values are bad, and was not applied."
        for flag in _flags_of(array, data)
        if str(flag.name).casefold().endswith(_FLAG_ENDINGS) and not _explained(flag)
    ]


def valid_range(array: xr.DataArray) -> list[float]:
    """Only while values are as they were stored: arithmetic keeps attributes, but not encoding."""
    attrs, stored = array.attrs, array.encoding
    if "dtype" not in stored or not attrs.keys() & {"valid_range", "valid_min", "valid_max"}:
        return []
    given = attrs.get("valid_range", [attrs.get("valid_min"), attrs.get("valid_max")])
    ends = [np.ravel(each) for each in given] if np.ndim(attrs.get("valid_range", [])) else []
    if len(ends) != 2:
        return []
    limits = []
    for end, open_end in zip(ends, (-np.inf, np.inf), strict=True):
        value = float(end[0]) if end.dtype.kind in "fiu" else open_end
        if end.dtype.kind in "iu":  # then it is packed as the values are
            value = value * stored.get("scale_factor", 1) + stored.get("add_offset", 0)
        limits.append(float(value))
    low, high = limits
    return [low - 1e-6 * abs(low), high + 1e-6 * abs(high)] if low < high else []
