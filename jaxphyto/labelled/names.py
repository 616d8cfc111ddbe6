"""Names as people type them, and the units that they carry."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence

import numpy as np
import xarray as xr

from jaxphyto.core.errors import InputError
from jaxphyto.core.limits import require_within

_UNITS = r" {0,9}[(\[]([^()\[\]]*)[)\]]| ([µμunm]?(?:g|mol|S)/[a-zL]{1,2}\^?\d?|°[CF])"


def without_units(name: Hashable) -> str:
    return re.sub(rf"(?<=\S)(?:{_UNITS}){{1,3}}$", "", str(name).strip())


def folded(name: Hashable) -> str:
    return re.sub(r"[\s_]+", "_", unicodedata.normalize("NFKC", str(name)).strip().casefold())


def plain_name(name: Hashable) -> str:
    return folded(without_units(name))


def units_in(name: Hashable) -> str:
    """From a name such as "nitrate (uM)" or "nitrate mg/L"."""
    found = re.search(rf"(?:{_UNITS})$", str(name).strip())
    return (found[1] or found[2] or "") if found else ""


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
