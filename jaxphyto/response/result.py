"""What `explain` returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from jaxphyto.core.variables import Variable
from jaxphyto.fitting.metrics import verdict
from jaxphyto.labelled.samples import Samples
from jaxphyto.response.ensemble import NeuralEnsemble

_VERDICTS = {
    "good": "The predictors explain {} well",
    "moderate": "The predictors explain {} only in part",
    "poor": "The predictors explain little of {}: noise or other drivers dominate",
}


@dataclass(frozen=True, repr=False)
class Explanation:
    """The result of `explain`. Its tables are in long form and in the data's own units.

    Attributes:
        metrics: R2 and RMSE of each model on training and test rows.
        curves: The response to each predictor, with the others held at a percentile.
        half_saturations: scale * x / (K + x) fitted to each of those curves.
        surfaces: The response to two predictors, with the others at their medians.
        importance: The fall in test R2 when a predictor is shuffled.
        effects: Accumulated local effects.
        models: The fitted "linear", "forest" and "ensemble".
        notes: What was dropped, changed or chosen, in sentences.
        samples: The rows that were used.
        training: Which of those rows the models learned from.
        predictions: Each model's value in each of those rows.
    """

    metrics: pd.DataFrame
    curves: pd.DataFrame
    half_saturations: pd.DataFrame
    surfaces: pd.DataFrame
    importance: pd.DataFrame
    effects: pd.DataFrame
    models: dict[str, Any]
    notes: list[str]
    samples: Samples
    training: np.ndarray
    predictions: dict[str, np.ndarray]

    @property
    def model(self) -> NeuralEnsemble:
        """The ensemble, for `jaxphyto.predict` and `jaxphyto.save`."""
        return self.models["ensemble"]

    @property
    def target(self) -> Variable:
        return self.model.target

    @property
    def fitted(self) -> xr.Dataset:
        """Each model's values, shaped like the data."""
        rows = self.predictions.items()
        return xr.Dataset({name: self.samples.shaped(each, self.target) for name, each in rows})

    @property
    def verdict(self) -> str:
        """How well the predictors explain the target, in plain words."""
        r2 = self.metrics.query("split == 'test'").set_index("model").r2
        words = _VERDICTS[str(verdict(r2["ensemble"]))].format(self.target.name)
        scores = ", ".join(f"{name} {value:.4f}" for name, value in r2.items())
        return f"{words}. R2 on held-out rows: {scores}."

    def __repr__(self) -> str:
        return "\n".join([self.metrics.to_string(index=False), self.verdict, *self.notes])
