"""A fitted law: its constants in each group, ready to predict and to be saved."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import ClassVar, Self

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jaxtyping import Array

from jaxphyto.core.errors import InputError
from jaxphyto.core.model import State
from jaxphyto.core.variables import Variable
from jaxphyto.fitting.chunking import in_chunks
from jaxphyto.fitting.devices import full_precision
from jaxphyto.recovery.forms import FORMS, Form, law_of
from jaxphyto.recovery.law import Law, Values

_CHUNK = 8192


@dataclass(frozen=True)
class GrowthModel:
    """The best-fitting curve of a law. Quote constants from `Recovery.constants`, not from here.

    Attributes:
        form: The built-in law's description, a user's `Law`, or None once that is saved.
        constants: Each constant's best value in each group, whether identified or not.
        covariance: That of each group's constants.
        labels: Each grouping variable's value in each group, as text.
    """

    kind: ClassVar[str] = "growth"

    form: Form | Law | None
    inputs: tuple[Variable, ...]
    target: Variable
    constants: dict[str, np.ndarray]
    covariance: np.ndarray
    labels: dict[str, list[str]]

    def with_law(self, law: Law) -> Self:
        """Reunite loaded constants with the user's own law, since code is never saved."""
        if list(law.constants) != list(self.constants):
            raise InputError(
                f"This model needs a law of the constants {', '.join(self.constants)}."
            )
        return replace(self, form=law)

    def predict_rows(self, columns: Mapping[str, np.ndarray]) -> dict[Variable, np.ndarray]:
        mean, sd = self.evaluate(columns, self._groups_of(columns))
        return {self.target.suffixed("predicted"): mean, self.target.suffixed("sd"): sd}

    def evaluate(self, drivers: Mapping[str, np.ndarray], groups: np.ndarray | int) -> np.ndarray:
        """The law and its standard error in each row, with the constants of that row's group."""
        if self.form is None:
            raise InputError(
                "This model holds the constants of your own law, whose code is not saved. "
                "Use it from Python: jaxphyto.load(path).with_law(law)."
            )
        law = law_of(self.form)
        columns = {name: drivers[name] for name in law.drivers}
        groups = np.broadcast_to(groups, len(columns[law.drivers[0]]))
        with full_precision():
            kernel = partial(_row_by_row, law, *jax.device_put((self._stacked, self.covariance)))
            return in_chunks(kernel, (columns, groups), _CHUNK)

    def to_state(self) -> State:
        settings = {
            "law": next((name for name, kind in FORMS.items() if type(self.form) is kind), None),
            "form": asdict(self.form) if isinstance(self.form, Form) else None,
            "inputs": [asdict(each) for each in self.inputs],
            "target": asdict(self.target),
            "constants": list(self.constants),
            "labels": self.labels,
        }
        return State(settings, {"constants": self._stacked, "covariance": self.covariance})

    @classmethod
    def from_state(cls, state: State) -> Self:
        settings, arrays = state
        form = {
            k: tuple(v) if isinstance(v, list) else v for k, v in (settings["form"] or {}).items()
        }
        return cls(
            FORMS[settings["law"]](**form) if form else None,
            tuple(map(Variable.from_json, settings["inputs"])),
            Variable.from_json(settings["target"]),
            dict(zip(settings["constants"], arrays["constants"].T, strict=True)),
            arrays["covariance"],
            settings["labels"],
        )

    @property
    def _stacked(self) -> np.ndarray:
        return np.column_stack(list(self.constants.values()))

    def _groups_of(self, columns: Mapping[str, np.ndarray]) -> np.ndarray | int:
        if not self.labels:
            return 0
        rows = pd.MultiIndex.from_arrays([as_text(columns[name]) for name in self.labels])
        groups = pd.MultiIndex.from_arrays(list(self.labels.values())).get_indexer(rows)
        if (groups < 0).any():
            unknown = dict(zip(self.labels, rows[groups.argmin()], strict=True))
            raise InputError(f"The model has no constants for the group {unknown}. Leave it out.")
        return groups


def as_text(labels: np.ndarray) -> list[str]:
    """Group labels as text, in which 3 and 3.0 are the same group."""
    codes, distinct = pd.factorize(labels)
    text = [
        str(int(each)) if isinstance(each, float) and each.is_integer() else str(each)
        for each in pd.Index(distinct).tolist()
    ]
    return np.array(text, object)[codes].tolist()


@partial(jax.jit, static_argnums=0)
def _row_by_row(law: Law, constants: Array, covariance: Array, rows: tuple[Values, Array]) -> Array:
    def one(row: tuple[Values, Array]) -> Array:
        drivers, group = {name: value[None] for name, value in row[0].items()}, row[1]
        value, slopes = jax.value_and_grad(lambda own: law.function(law.named(own), drivers)[0])(
            constants[group]
        )
        return jnp.stack([value, jnp.sqrt(jnp.abs(slopes @ covariance[group] @ slopes))])

    return jax.vmap(one, out_axes=1)(rows)
