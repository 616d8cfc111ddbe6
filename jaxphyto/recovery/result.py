"""What `recover` returns, and the words for it."""

from dataclasses import dataclass
from functools import cached_property

import jax
import numpy as np
import pandas as pd
import xarray as xr

from jaxphyto.core.variables import Variable
from jaxphyto.labelled.samples import Samples
from jaxphyto.recovery.estimates import Estimates, Status
from jaxphyto.recovery.law import Constant, Derived, Law
from jaxphyto.recovery.limitation_law import Limitation
from jaxphyto.recovery.model import GrowthModel

_REASONS = {
    Status.IDENTIFIED: "",
    Status.FIXED: "held fixed",
    Status.OPEN_BELOW: "any smaller value fits as well",
    Status.OPEN_ABOVE: "any larger value fits as well",
    Status.OPEN: "much smaller and much larger values fit as well",
    Status.TOO_WIDE: "its interval spans more than a thousandfold range",
    Status.DEPENDS: "it depends on a constant that is not identified",
    Status.UNDEFINED: "the fitted constants give it no positive value",
    Status.NOT_CONVERGED: "the fit did not converge",
    Status.NOT_FITTED: "the group has too few rows, or a variable that is constant in it",
}
_LIMITATION_CAUSES = {
    ("k", Status.OPEN_BELOW): "{} never measurably limits",
    ("k", Status.OPEN_ABOVE): "the response to {} never saturates",
    ("scale", Status.OPEN_ABOVE): "the response never saturates",
    ("loss", Status.OPEN_BELOW): "the loss cannot be told from zero",
}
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

    @property
    def fitted(self) -> xr.DataArray:
        """The law's values, shaped like the data."""
        return self.samples.shaped(self.predictions, self.model.target.suffixed("fitted"))

    @cached_property
    def limiting(self) -> xr.DataArray | None:
        """The number of the most limiting nutrient in each cell, if there are several.

        `attrs["flag_meanings"]` names them in order.
        """
        form = self.model.form
        if not isinstance(form, Limitation) or len(form.nutrients) < 2:
            return None
        constants = {name: values[self.groups] for name, values in self.model.constants.items()}
        with jax.enable_x64(True):
            terms = form.growth_law(constants).nutrient_limitations(self.samples.columns)
        scarcest = np.argmin([terms[name] for name in form.nutrients], axis=0)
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
            words = f"Of {len(self.fit):,} groups, the fit is {shares}; "
            words += f"the median R2 is {fit.r2.median():.3f}."
        if (fit.verdict == "poor").any():
            words += (
                " A poor fit means much noise or the wrong law: look at the residuals before "
                "reading its constants as physiology."
            )
        return words

    def __repr__(self) -> str:
        table = self.constants.drop(columns="meaning").to_string(index=False, max_rows=30)
        return "\n".join([table, self.verdict, *self.notes])


def constants_table(
    law: Law,
    built_in: bool,
    estimates: Estimates,
    labels: pd.DataFrame,
    variables: dict[str, Variable],
) -> pd.DataFrame:
    """One row for each group and reported quantity."""
    reported: dict[str, Constant | Derived] = {**law.declared, **law.derived}
    units, meanings, reasons = [], [], []
    for name, each in reported.items():
        like = variables[each.like] if each.like else Variable(name, getattr(each, "units", ""))
        units.append(like.units)
        meanings.append(f"{each.meaning}; light is {like.meaning}" if like.light else each.meaning)
        causes = _LIMITATION_CAUSES if built_in else {}
        keys = [(name.partition("_")[0], status) for status in Status]
        reasons += [
            f"{causes[key].format(each.like)}: {_REASONS[key[1]]}"
            if key in causes
            else _REASONS[key[1]]
            for key in keys
        ]
    group, quantity = np.divmod(np.arange(estimates.status.size), len(reported))
    status = estimates.status.ravel()
    columns = {
        "parameter": pd.Index(list(reported))[quantity],
        "estimate": estimates.value.ravel(),
        "lower": estimates.lower.ravel(),
        "upper": estimates.upper.ravel(),
        "units": pd.Index(units)[quantity],
        "identified": status <= Status.FIXED,
        "reason": pd.Index(reasons)[quantity * len(Status) + status],
        "meaning": pd.Index(meanings)[quantity],
    }
    return labels.iloc[group].reset_index(drop=True).assign(**columns)
