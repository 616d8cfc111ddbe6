"""What a model knows about each quantity that it reads or predicts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from jaxphyto.core.errors import InputError


@dataclass(frozen=True)
class Light:
    """How to get the light that cells grow in from the variable `name`.

    Args:
        name: The variable that holds light.
        mixed_layer_depth: If given, `name` is light at the surface, and is averaged over the
            depth that this variable holds.
        shortwave: Whether `name` is total shortwave radiation, of which 0.43 is visible.
        attenuation: How fast light fades with depth, per metre.
    """

    name: str
    mixed_layer_depth: str | None = None
    shortwave: bool = False
    attenuation: float = 0.04

    def __post_init__(self) -> None:
        if not 0 < self.attenuation < float("inf"):
            raise InputError(f"The attenuation must be a positive number, not {self.attenuation}.")

    @property
    def meaning(self) -> str:
        """The kind of light that results refer to."""
        source = f"the visible part of shortwave {self.name}" if self.shortwave else self.name
        if self.mixed_layer_depth:
            return f"mixed-layer mean of {source}"
        return source if self.shortwave else f"{self.name} as given"


@dataclass(frozen=True)
class Variable:
    """A named quantity.

    Attributes:
        name: Its name in the data.
        units: Its units as the data spell them, or "" if unknown.
        nonnegative: Whether it is an amount, to which the rule for negative values applies.
        light: How it is derived, if it is light.
        label: Whether it names groups, and so is not a number.
        derived: Whether it is worked out from the calendar, as the length of the day is.
        level: The depth at which it was taken from a grid, if one was asked for.
        explained: For a model's target, the share of its variance that the model explained.
        percentiles: Its percentiles from 0 to 100 in the data that a model was fitted to.
    """

    name: str
    units: str = ""
    nonnegative: bool = False
    light: Light | None = None
    label: bool = False
    derived: bool = False
    level: float | None = None
    explained: float | None = field(default=None, compare=False)
    percentiles: Sequence[float] = field(default=(), repr=False, compare=False)

    @property
    def meaning(self) -> str:
        return self.light.meaning if self.light else self.name

    def spanning(self, values: np.ndarray) -> Self:
        """With the percentiles of `values`."""
        ranks = np.linspace(0, len(values) - 1, 101).round().astype(int)
        return replace(self, percentiles=np.sort(values)[ranks].tolist())

    def suffixed(self, suffix: str) -> Self:
        """A quantity in the same units, such as "chl_predicted"."""
        return type(self)(f"{self.name}_{suffix}", self.units)

    @classmethod
    def for_light(cls, light: str | Light) -> Self:
        light = Light(light) if isinstance(light, str) else light
        return cls(light.name, nonnegative=True, light=light)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        """The inverse of `dataclasses.asdict`."""
        return replace(cls(**fields), light=fields["light"] and Light(**fields["light"]))
