"""Names as people type them, and the units that they carry."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence

import numpy as np
import xarray as xr

from jaxphyto.core.errors import InputError
from jaxphyto.core.limits import require_within

_BRACKETED = r"[(\[]([^()\[\]]*)[)\]]"


def without_units(name: Hashable) -> str:
    return re.sub(rf"(?<=\S)(\s*{_BRACKETED})+$", "", str(name).strip())


def folded(name: Hashable) -> str:
    return re.sub(r"[\s_]+", "_", unicodedata.normalize("NFKC", str(name)).strip().casefold())


def plain_name(name: Hashable) -> str:
    return folded(without_units(name))


def units_in(name: Hashable) -> str:
    """From a name such as "nitrate (uM)"."""
    found = re.search(rf"{_BRACKETED}\s*$", str(name))
    return found[1] if found else ""


def units_of(array: xr.DataArray) -> str:
    return str(array.attrs.get("units", units_in(array.name))).strip()


def listed(names: str | Iterable[str]) -> list[str]:
    """One name or several, as a list."""
    return [names] if isinstance(names, str) else list(names)


def checked_percentiles(percentiles: float | Sequence[float]) -> list[float]:
    """One percentile or several, as a list without repeats."""
    values = list(dict.fromkeys(np.ravel(percentiles).tolist()))
    require_within("percentiles", len(values))
    if not values or not all(0 <= each <= 100 for each in values):
        raise InputError("Give at least one percentile, each between 0 and 100.")
    if 0 < max(values) < 1:
        raise InputError("Percentiles run from 0 to 100: the median is 50, not 0.5.")
    return values
