"""Features by name, their collinearity, and their scaling."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from jaxphyto.fitting.scaling import Scaler
from jaxphyto.habitats.grid import Grid, gradient

_AXES = {"vertical": 0, "horizontal": 1}


class Feature(NamedTuple):
    """A sensor's values or, with a `direction`, their change from cell to cell."""

    sensor: str
    direction: str = ""

    @classmethod
    def named(cls, name: str) -> "Feature":
        direction, _, sensor = name.partition(":")
        known = sensor and direction.casefold() in _AXES
        return cls(sensor.strip(), direction.casefold()) if known else cls(name)

    def field(self, grid: Grid, sensors: list[str]) -> np.ndarray:
        values = grid.fields[..., sensors.index(self.sensor)]
        if not self.direction:
            return values
        axis = _AXES[self.direction]
        return gradient(values, axis, grid.steps[1 - axis])


def inflation(cells: np.ndarray) -> np.ndarray:
    """Each column's variance inflation factor: the diagonal of the inverse correlation matrix."""
    correlation = np.atleast_2d(np.corrcoef(cells.T))
    return np.diag(np.linalg.inv(correlation + 1e-12 * np.eye(len(correlation))))


def screened(cells: pd.DataFrame, most: float | None) -> pd.DataFrame:
    """Each feature's VIF, and whether it is kept when the worst above `most` go one by one."""
    kept, vif = list(cells), pd.Series(inflation(cells.to_numpy()), cells.columns)
    now = vif
    while most is not None and now.max() > most:
        kept.remove(now.idxmax())
        now = pd.Series(inflation(cells[kept].to_numpy()), kept)
    return pd.DataFrame(
        {"vif": vif, "vif_among_used": now, "used": vif.index.isin(kept)}, vif.index
    )


def robust_scaler(cells: np.ndarray) -> Scaler:
    """The 1st and 99th percentiles go to -1 and 1."""
    ends = np.percentile(cells, [1, 99], axis=0)
    return Scaler.min_max(np.where(ends[0] < ends[1], ends, np.percentile(cells, [0, 100], axis=0)))
