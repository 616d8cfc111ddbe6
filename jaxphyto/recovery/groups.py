"""Split rows into the groups that are fitted on their own."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from jaxphyto.core.errors import InputError
from jaxphyto.core.variables import Variable
from jaxphyto.fitting.blocks import spatial_blocks
from jaxphyto.labelled.samples import Samples
from jaxphyto.recovery.packing import BLOCKS, Pack, pack_groups

_RESULT_COLUMNS = {
    *("parameter", "estimate", "lower", "upper", "units", "identified", "reason", "meaning"),
    *("rows", "r2", "rmse", "verdict", "light_cycle", "value", "mean", "median"),
}


class Groups(NamedTuple):
    """Each row's group number, each group's labels, and the groups that can be fitted."""

    numbers: np.ndarray
    labels: pd.DataFrame
    packs: list[Pack]


def group_variables(by: Sequence[str]) -> list[Variable]:
    if taken := _RESULT_COLUMNS.intersection(by):
        raise InputError(f"The results have a column {taken.pop()!r} of their own. Rename yours.")
    return [Variable(name, label=True) for name in by]


def split_groups(samples: Samples, by: Sequence[str], rows: int, varying: Sequence[str]) -> Groups:
    """A group is fitted if it has that many `rows`, over which the `varying` variables vary."""
    numbers, labels = np.zeros(len(samples), int), pd.DataFrame(index=range(1))
    if by:
        grouped = pd.DataFrame({name: samples.columns[name] for name in by}).groupby(list(by))
        labels = grouped.size().index.to_frame(index=False).sort_values(list(by), key=_natural)
        numbers = np.argsort(labels.index)[grouped.ngroup()]

    usable, any_row = np.bincount(numbers) >= rows, np.empty(len(labels), int)
    any_row[numbers] = np.arange(len(numbers))
    for values in (samples.columns[name] for name in varying):
        usable &= np.bincount(numbers, values != values[any_row][numbers]) > 0
    if not usable.any():
        raise InputError(
            f"No group can be fitted: each needs at least {rows} rows, over which every variable "
            "varies. Group by fewer variables."
        )
    blocks = np.full(len(samples), -1)
    if samples.positions is not None:
        blocks = spatial_blocks(samples.positions, BLOCKS, numbers)
    return Groups(
        numbers, labels.reset_index(drop=True), list(pack_groups(numbers, blocks, usable))
    )


def _natural(labels: pd.Series) -> pd.Series:
    """So that "strain 2" comes before "strain 10"."""
    if labels.dtype.kind != "O":
        return labels
    return labels.map(lambda label: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(label)))
