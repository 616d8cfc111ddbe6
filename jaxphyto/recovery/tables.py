"""Estimates as a table, with the words for each status."""

import numpy as np
import pandas as pd

from jaxphyto.core.variables import Variable
from jaxphyto.recovery.estimates import Estimates, Status
from jaxphyto.recovery.law import Constant, Derived, Law

_REASONS = {
    Status.IDENTIFIED: "",
    Status.FIXED: "held fixed",
    Status.OPEN_BELOW: "any smaller value fits as well",
    Status.OPEN_ABOVE: "any larger value fits as well",
    Status.OPEN: "much smaller and much larger values fit as well",
    Status.TOO_WIDE: "its interval spans more than a thousandfold range",
    Status.RIVALLED: "another form of the law fits as well, and leaves it open",
    Status.DEPENDS: "it depends on a constant that is not identified",
    Status.UNDEFINED: "the fitted constants give it no positive value",
    Status.NOT_CONVERGED: "the fit did not converge",
    Status.NOT_FITTED: "the group has too few rows, or a variable that is constant in it",
}


def constants_table(
    law: Law, estimates: Estimates, labels: pd.DataFrame, variables: dict[str, Variable]
) -> pd.DataFrame:
    """One row for each group and reported quantity."""
    units, meanings = [], []
    for name, each in law.reported.items():
        like = variables[each.like] if each.like else Variable(name)
        units.append((getattr(each, "units", "") or "{}").replace("{}", like.units).strip())
        meanings.append(f"{each.meaning}; light is {like.meaning}" if like.light else each.meaning)
    reasons = [[_reason(each, status) for status in Status] for each in law.reported.values()]
    group, quantity = np.divmod(np.arange(estimates.status.size), len(law.reported))
    status = estimates.status.ravel()
    columns = {
        "parameter": pd.Index(list(law.reported))[quantity],
        "estimate": estimates.value.ravel(),
        "lower": estimates.lower.ravel(),
        "upper": estimates.upper.ravel(),
        "units": pd.Index(units)[quantity],
        "identified": status <= Status.FIXED,
        "reason": np.array(reasons, object)[quantity, status],
        "meaning": pd.Index(meanings)[quantity],
    }
    return labels.iloc[group].reset_index(drop=True).assign(**columns)


def _reason(quantity: Constant | Derived, status: Status) -> str:
    cause = ""
    if isinstance(quantity, Constant):
        causes = {Status.OPEN_BELOW: quantity.if_smaller, Status.OPEN_ABOVE: quantity.if_larger}
        cause = causes.get(status, "")
    return f"{cause}: {_REASONS[status]}" if cause else _REASONS[status]
