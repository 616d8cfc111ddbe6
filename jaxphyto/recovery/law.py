"""What `recover` needs to know about a law, whether built in or a user's own."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from jaxtyping import Array

from jaxphyto.core.errors import InputError

Values = Mapping[str, Array]


@dataclass(frozen=True)
class Constant:
    """A constant to be fitted.

    Args:
        like: The variable whose units it shares. That also tells its magnitude.
        between: The range that starts are drawn from: in multiples of the median of `like`, or
            plain values without one. The fit may leave this range.
        signed: Whether it may be zero or negative. Otherwise it is fitted in logarithms.
        units: Its units, if not those of `like`, for which "{}" stands in them.
        meaning: A few words for the results.
        spread: Whether it is a coefficient of variation, from 0 to 1.
        if_smaller, if_larger: What it means if any smaller, or any larger, value fits as well.
    """

    like: str | None = None
    between: tuple[float, float] = (0.1, 10.0)
    signed: bool = False
    units: str = ""
    meaning: str = ""
    spread: bool = False
    if_smaller: str = ""
    if_larger: str = ""

    def __post_init__(self) -> None:
        low, high = self.between
        if not low < high or (low <= 0 and not self.signed):
            raise InputError(
                f"between={self.between} must be (low, high), both positive unless signed=True."
            )


@dataclass(frozen=True)
class Derived:
    """A positive quantity that follows from the constants, and is reported with them."""

    function: Callable[[Values], Array]
    like: str
    meaning: str = ""


@dataclass(frozen=True, eq=False)
class Law:
    """A differentiable law.

    Args:
        function: `function(constants, drivers)` gives the target for each row. Both arguments
            are dictionaries by name, in the data's own units. Write it with `jax.numpy`.
        drivers: The variables that it reads.
        constants: For each constant, the variable whose units it shares, or a `Constant`.
        amounts: The drivers that cannot be negative, such as concentrations.
        derived: Quantities to report beside the constants.
        switches: Whether it takes a minimum or maximum. A switch can bend to fit a few noisy
            rows, so its constants need more evidence to count as identified.
    """

    function: Callable[[Values, Values], Array]
    drivers: Sequence[str]
    constants: Mapping[str, str | Constant]
    amounts: Sequence[str] = ()
    derived: Mapping[str, Derived] = field(default_factory=dict)
    switches: bool = False
    _form: Any = field(default=None, repr=False, kw_only=True)

    def __reduce_ex__(self, protocol: Any) -> Any:
        """A built-in law travels to a worker as its description, and so compiles there once."""
        return (getattr, (self._form, "law")) if self._form else super().__reduce_ex__(protocol)

    @cached_property
    def declared(self) -> dict[str, Constant]:
        return {
            name: Constant(like=each) if isinstance(each, str) else each
            for name, each in self.constants.items()
        }

    @cached_property
    def signed(self) -> np.ndarray:
        return np.array([constant.signed for constant in self.declared.values()])

    @cached_property
    def spreads(self) -> np.ndarray:
        return np.array([constant.spread for constant in self.declared.values()])

    @property
    def reported(self) -> dict[str, Constant | Derived]:
        return {**self.declared, **self.derived}

    def constant_called(self, name: str, hint: str = "") -> str:
        """A constant's own name, from one in any letter case."""
        matches = [own for own in self.constants if own.casefold() == name.casefold()]
        if name not in self.constants and not matches:
            raise InputError(
                f"The law has no constant {name!r}.{hint} It has: {', '.join(self.constants)}."
            )
        return name if name in self.constants else matches[0]

    def named(self, constants: Array) -> dict[str, Array]:
        """Constants that are stacked in their declared order, by name."""
        return dict(zip(self.constants, constants, strict=True))

    def residuals(self, constants: Array, data: Array) -> Array:
        """Weighted errors, for `data` that stacks the drivers, the target and the weights."""
        *drivers, target, weight = data
        fitted = self.function(self.named(constants), dict(zip(self.drivers, drivers, strict=True)))
        return (fitted - target) * weight
