"""The protocol that every fitted model implements."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from jaxphyto.core.errors import InputError
from jaxphyto.core.variables import Variable


class State(NamedTuple):
    """All that a model needs to be rebuilt: plain JSON, and numeric arrays."""

    settings: dict[str, Any]
    arrays: dict[str, np.ndarray]


class Model(Protocol):
    """A fitted model. Names, units, gaps, grids and files are handled above it."""

    kind: ClassVar[str]

    @property
    def inputs(self) -> tuple[Variable, ...]: ...

    @property
    def target(self) -> Variable: ...

    def predict_rows(self, columns: Mapping[str, np.ndarray]) -> dict[Variable, np.ndarray]:
        """Predictions for complete rows that are already in the units of `inputs`.

        The target's expected value comes first, then its standard deviation.
        """

    def to_state(self) -> State: ...

    @classmethod
    def from_state(cls, state: State) -> Self: ...


def require_model(candidate: object, name: str) -> None:
    """Refuse what is no model, such as the result that holds one."""
    if hasattr(candidate, "predict_rows"):
        return
    if kind := getattr(candidate, "kind", None):
        raise InputError(f"{name} is of the kind {kind!r}, which does not predict row by row.")
    raise InputError(f"{name} is not a model. For a result, use its .model.")
