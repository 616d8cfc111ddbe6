"""Sizes past which a request is refused, before memory is taken for it."""

from jaxphyto.core.errors import InputError

LIMITS = {
    "bytes in a table": 2_000_000_000,
    "rows in a table": 20_000_000,
    "columns in a table": 5_000,
    "points along an axis": 200_000_000,
    "cells in memory": 100_000_000,
    "cells in a transect": 20_000_000,
    "days in a record": 73_000,
    "days ahead": 120,
    "predictors": 200,
    "percentiles": 101,
    "members": 2_000,
    "layers": 20,
    "members times squared weights": 500_000_000,
    "trees": 20_000,
    "starts": 256,
    "draws in all": 200_000_000,
}
SMALLER = "Split the file, or keep only what is needed."


def require_within(limit: str, count: float, remedy: str = "Ask for fewer.") -> None:
    if count > LIMITS[limit]:
        raise InputError(
            f"Too many {limit}: {count:,.0f}, where the limit is {LIMITS[limit]:,}. {remedy}"
        )
