"""Check what `recover` was asked for, and turn it into laws, rows and groups."""

from collections.abc import Mapping, Sequence

import jax
import numpy as np
import pandas as pd

from jaxphyto.core.errors import InputError, require_choice
from jaxphyto.core.variables import Variable
from jaxphyto.growth import COLIMITATIONS
from jaxphyto.labelled.samples import Samples
from jaxphyto.recovery.law import Law
from jaxphyto.recovery.limitation_law import Limitation

_RESULT_COLUMNS = {
    *("parameter", "estimate", "lower", "upper", "units", "identified", "reason", "meaning"),
    *("rows", "r2", "rmse", "verdict", "better_colimitation"),
}


def built_in_forms(
    target: str, nutrients: Sequence[str], light: str | None, loss: bool, colimitation: str
) -> list[Limitation]:
    """The forms of the built-in law to fit: both colimitations, where they differ."""
    require_choice("colimitation", colimitation, ("auto", *COLIMITATIONS))
    if not nutrients and not light:
        raise InputError("Name at least one nutrient, or light, for the target to respond to.")
    kinds = COLIMITATIONS if len(nutrients) > 1 else COLIMITATIONS[:1]
    return [Limitation(target, tuple(nutrients), light, loss, kind) for kind in kinds]


def check_own_law(law: Law, target: str) -> None:
    """Refuse a law whose parts do not match, before it is compiled."""
    if isinstance(law.drivers, str) or not law.drivers or not law.constants:
        raise InputError("A law needs a list of drivers and at least one constant.")
    for name, constant in law.declared.items():
        if constant.like not in (None, target, *law.drivers):
            raise InputError(
                f"The constant {name} is like {constant.like!r}, which is neither the target nor "
                "one of the law's drivers."
            )
    constants, drivers = dict.fromkeys(law.constants, 1.0), dict.fromkeys(law.drivers, np.ones(3))
    try:
        shape = jax.eval_shape(law.function, constants, drivers).shape
    except KeyError as error:
        raise InputError(f"The law uses {error}: add it to its constants or drivers.") from error
    except jax.errors.JAXTypeError as error:
        raise InputError(
            "The law cannot be differentiated. Write it with jax.numpy in place of numpy or "
            "math, and with jnp.where in place of if."
        ) from error
    if shape != (3,):
        raise InputError("The law must return one value for each row of its drivers.")


def check_fixed(law: Law, fixed: Mapping[str, float]) -> None:
    for name, value in fixed.items():
        require_choice("A fixed constant", name, law.constants)
        if not np.isfinite(value) or (value <= 0 and not law.declared[name].signed):
            raise InputError(f"{name} cannot be fixed at {value}: it must be a positive number.")
    if len(fixed) == len(law.constants):
        raise InputError("Every constant is fixed, so nothing is left to fit. Free at least one.")


def group_variables(by: Sequence[str]) -> list[Variable]:
    if taken := _RESULT_COLUMNS.intersection(by):
        raise InputError(f"The results have a column {taken.pop()!r} of their own. Rename yours.")
    return [Variable(name, label=True) for name in by]


def number_groups(samples: Samples, by: Sequence[str]) -> tuple[np.ndarray, pd.DataFrame]:
    """Each row's group number, and each group's labels in sorted order."""
    if not by:
        return np.zeros(len(samples), int), pd.DataFrame(index=range(1))
    grouped = pd.DataFrame({name: samples.columns[name] for name in by}).groupby(list(by))
    return grouped.ngroup().to_numpy(), grouped.size().index.to_frame(index=False)


def usable_groups(samples: Samples, groups: np.ndarray, rows: int) -> np.ndarray:
    """Which groups have enough rows, and vary in every variable."""
    usable = np.bincount(groups) >= rows
    any_row = np.empty(len(usable), int)
    any_row[groups] = np.arange(len(groups))
    for name, values in samples.columns.items():
        if not samples.variables[name].label:
            usable &= np.bincount(groups, values != values[any_row][groups]) > 0
    if not usable.any():
        raise InputError(
            f"No group can be fitted: each needs at least {rows} rows, over which every variable "
            "varies. Group by fewer variables."
        )
    return usable
