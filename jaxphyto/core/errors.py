"""The one error that users are meant to see."""

from collections.abc import Iterable


class InputError(ValueError):
    """Something is wrong with the data or the settings. The message names cause and remedy."""


class AmbiguousError(InputError):
    """The data can be read in two ways. Work that could go on without it must not."""


class NoRowsError(InputError):
    """Nothing can be predicted. In one block of a grid, that is only land."""


def require_choice(setting: str, value: object, choices: Iterable[str]) -> None:
    """Refuse a setting that is not one of its choices."""
    if value not in (choices := list(choices)):
        raise InputError(f"{setting} cannot be {value!r}. Choose from: {', '.join(choices)}.")
