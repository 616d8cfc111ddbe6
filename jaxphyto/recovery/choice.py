"""Choose among fitted laws, and say why."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from jaxphyto.core.workers import Scheduler, mapped
from jaxphyto.fitting.devices import full_precision
from jaxphyto.recovery.comparison import compare_fits, held_out_errors
from jaxphyto.recovery.estimates import Estimates, estimate
from jaxphyto.recovery.forms import Form, law_of
from jaxphyto.recovery.law import Law
from jaxphyto.recovery.search import Fit

_WORDS = {
    "liebig": "Liebig colimitation",
    "multiplicative": "multiplicative colimitation",
    "source": "the source's smoothing",
    "paper": "the paper's smoothing",
    "steady": "steady light",
    "diurnal": "the daily light cycle",
}


@dataclass
class Candidate:
    """One law, fitted to every pack of `groups` groups."""

    form: Form | Law
    fits: list[Fit]
    groups: int
    found: Estimates | None = None

    @property
    def law(self) -> Law:
        return law_of(self.form)

    @property
    def estimates(self) -> Estimates:
        """For all groups. Finding them may improve `fits`."""
        estimate_together([self])
        assert self.found is not None
        return self.found


def estimate_together(candidates: Sequence[Candidate], scheduler: Scheduler = None) -> None:
    """Find the estimates that are not yet known, side by side."""
    if not (waiting := [each for each in candidates if each.found is None]):
        return
    results = iter(list(mapped(_estimated, [f for each in waiting for f in each.fits], scheduler)))
    for candidate in waiting:
        own = [next(results) for _ in candidate.fits]
        candidate.fits = [fit for fit, _ in own]
        candidate.found = Estimates.for_all(own, candidate.groups)


def _estimated(fit: Fit) -> tuple[Fit, Estimates]:
    with full_precision():
        return estimate(fit)


@dataclass
class Choice:
    """The law to report, and those that the data cannot tell from it.

    Attributes:
        columns: What to add to each group's row of the fit table.
        held_out_rmse: Under each light cycle, if both were fitted.
    """

    chosen: Candidate
    rivals: list[Candidate] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    columns: dict[str, Any] = field(default_factory=dict)
    held_out_rmse: dict[str, float] = field(default_factory=dict)

    @property
    def estimates(self) -> Estimates:
        """The chosen law's, with intervals that take in its rivals'."""
        estimates, names = self.chosen.estimates, self.chosen.law.reported
        for rival in self.rivals:
            estimates = estimates.widened(names, rival.estimates, rival.law.reported)
        return estimates


def choose_variant(candidates: Sequence[Candidate], asked: str) -> Choice:
    """The variant that was asked for or, for "auto", the first unless it is clearly worse."""
    if len(candidates) == 1:
        return Choice(candidates[0])
    first, second = candidates
    assert isinstance(first.form, Form) and isinstance(second.form, Form)
    names = first.form.variant, second.form.variant
    found = compare_fits(first.fits, second.fits)
    chosen = int(found.overall > 0) if asked == "auto" else names.index(asked)
    unclear = asked == "auto" and not found.overall
    each = np.zeros(first.groups, int)
    each[np.concatenate([fit.pack.groups for fit in first.fits])] = found.each
    words = np.select([each < 0, each > 0], names, "unclear")
    note = _finding(names, found.overall, found.rmse, "RMSE", chosen, unclear)
    rivals = [candidates[1 - chosen]] if unclear else []
    return Choice(candidates[chosen], rivals, [note], {f"better_{first.form.choice}": words})


def choose_cycle(choices: dict[str, Choice]) -> Choice:
    """The light cycle that predicts held-out regions better."""
    names, options = list(choices), list(choices.values())
    if len(options) == 1:
        return options[0]
    found = compare_fits(options[0].chosen.fits, options[1].chosen.fits, held_out_errors)
    index = int(found.leaning > 0)
    kept, other = options[index], options[1 - index]
    note = _finding(names, found.overall, found.rmse, "held-out RMSE", index, not found.overall)
    rivals = kept.rivals if found.overall else [*kept.rivals, other.chosen]
    rmse = dict(zip(names, found.rmse, strict=True))
    return Choice(kept.chosen, rivals, [note, *kept.notes], kept.columns, rmse)


def _finding(
    names: Sequence[str],
    overall: int,
    rmse: Sequence[float],
    score: str,
    chosen: int,
    widened: bool,
) -> str:
    won, lost = (1, 0) if overall > 0 else (0, 1)
    better, worse = _WORDS[names[won]], _WORDS[names[lost]]
    finding = (
        f"The data favour {better} over {worse}"
        if overall
        else f"The data cannot tell {better} from {worse}"
    )
    finding += f" ({score} {rmse[won]:.3g} against {rmse[lost]:.3g})."
    if widened:
        return f"{finding} Estimates are for {_WORDS[names[chosen]]}, and intervals take in both."
    return (
        finding
        if overall and chosen == won
        else f"{finding} As asked, estimates are for {_WORDS[names[chosen]]}."
    )
