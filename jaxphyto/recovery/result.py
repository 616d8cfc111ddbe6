"""What `recover` returns, and the words for it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from jaxphyto.core.variables import Variable
from jaxphyto.fitting.devices import full_precision
from jaxphyto.growth import nutrient_limitation
from jaxphyto.labelled.samples import Samples
from jaxphyto.recovery.forms import Form
from jaxphyto.recovery.model import GrowthModel
from jaxphyto.recovery.profiles import profile_curves
from jaxphyto.recovery.search import Fit

if TYPE_CHECKING:
    from jaxphyto.recovery.posterior import Posterior

_VERDICTS = {
    "good": "The law fits well",
    "moderate": "The law fits only moderately",
    "poor": "The law fits badly",
}


@dataclass(frozen=True, repr=False)
class Recovery:
    """The result of `recover`.

    Attributes:
        constants: One row for each group and constant, with its 95% interval. `estimate` is NaN
            where `identified` is False, and `reason` says why.
        fit: One row for each group: its rows, R2, RMSE and a verdict.
        model: The best-fitting curve, for `jaxphyto.predict` and `jaxphyto.save`.
        notes: What was dropped, changed or chosen, in sentences.
        samples: The rows that were used.
        groups: Each of those rows' number in `fit`.
        predictions: The law's value in each of those rows.
    """

    constants: pd.DataFrame
    fit: pd.DataFrame
    model: GrowthModel
    notes: list[str]
    samples: Samples
    groups: np.ndarray
    predictions: np.ndarray
    _fits: list[Fit]
    _rivalled: bool
    _both_cycles: Callable[[], pd.DataFrame | None]

    @cached_property
    def light_cycles(self) -> pd.DataFrame | None:
        """The constants under steady light and under the daily cycle, if both were fitted."""
        with full_precision():
            return self._both_cycles()

    @property
    def fitted(self) -> xr.DataArray:
        """The law's values, shaped like the data."""
        return self.samples.shaped(self.predictions, self.model.target.suffixed("fitted"))

    @property
    def residuals(self) -> xr.DataArray:
        """The data minus the law, shaped like the data."""
        errors = self.samples.columns[self.model.target.name] - self.predictions
        return self.samples.shaped(errors, self.model.target.suffixed("residual"))

    @cached_property
    def limiting(self) -> xr.DataArray | None:
        """The number of the most limiting nutrient in each cell, if there are several.

        `attrs["flag_meanings"]` names them in order.
        """
        form = self.model.form
        if not isinstance(form, Form) or len(form.nutrients) < 2:
            return None
        columns, constants = self.samples.columns, self.model.constants
        with full_precision():
            terms = [
                nutrient_limitation(columns[n], constants[f"k_{n}"][self.groups])
                for n in form.nutrients
            ]
        scarcest = np.argmin(terms, axis=0)
        scarcest = np.where(np.isnan(self.predictions), np.nan, scarcest)
        return self.samples.shaped(scarcest, Variable("limiting_nutrient")).assign_attrs(
            flag_values=np.arange(len(form.nutrients), dtype=float),
            flag_meanings=" ".join(name.replace(" ", "_") for name in form.nutrients),
        )

    @property
    def verdict(self) -> str:
        """How well the law fits, in plain words."""
        fit = self.fit.dropna(subset="rmse")
        if len(self.fit) == 1:
            row = fit.iloc[0]
            error = f"{row.rmse:.3g} {self.model.target.units}".strip()
            words = f"{_VERDICTS[row.verdict]}: R2 {row.r2:.4f}, RMSE {error}, {row.rows:,} rows."
        else:
            counts = fit.verdict.value_counts()
            shares = ", ".join(
                f"{word} in {counts[word]:,}" for word in _VERDICTS if word in counts
            )
            shares += f", and {counts['not fitted']:,} have none" if "not fitted" in counts else ""
            words = f"Of {len(self.fit):,} groups, the fit is {shares}; "
            words += f"the median R2 is {fit.r2.median():.3f}."
        if unknown := int((~self.constants.identified).sum()):
            words += f" Not identified: {unknown:,} of {len(self.constants):,} constants."
        if (fit.verdict == "poor").any():
            words += (
                " A poor fit means much noise or the wrong law: look at the residuals before "
                "reading its constants as physiology."
            )
        return words

    def profiles(self) -> pd.DataFrame:
        """Profile-likelihood curves: how the best fit worsens as one constant is moved.

        A `value` fits as well as the estimate where `rise` is below `threshold`.
        """
        with full_precision():
            return profile_curves(self._fits, self.fit[list(self.model.labels)])

    def posterior(
        self,
        priors: Mapping[str, Any] | None = None,
        *,
        draws: int = 500,
        chains: int = 4,
        seed: int = 0,
    ) -> "Posterior":
        """Sample the constants' posterior with NumPyro's NUTS.

        Args:
            priors: By constant, a NumPyro distribution in the data's units, or a pair (low, high)
                for the log-normal that has 95% between them.
            draws: In each chain, after half as many to warm up.
        """
        from jaxphyto.recovery.posterior import sample_posterior

        with full_precision():
            posterior = sample_posterior(
                self._fits,
                self.constants,
                list(self.model.labels),
                priors or {},
                draws,
                chains,
                seed,
            )

        if self._rivalled:
            posterior.notes.append(
                "The posterior is for the chosen law alone. Another fits as well, so it is "
                "narrower than the data warrant: prefer the intervals."
            )
        return posterior

    def __repr__(self) -> str:
        table = self.constants.drop(columns="meaning").to_string(index=False, max_rows=30)
        return "\n".join([table, self.verdict, *self.notes])
