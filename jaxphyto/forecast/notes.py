"""What a user should know about how a forecast was made."""

import pandas as pd

from jaxphyto.forecast.paper import Paper
from jaxphyto.forecast.site import Site


def on_site(
    site: Site, parameters: pd.DataFrame | None, asked: list[str], modelled: str | None
) -> list[str]:
    """`asked` are the drivers that the user named, and an inflow model forecasts `modelled`."""
    drivers, notes = site.drivers, []
    empty = [name for name in asked if name not in drivers.past or not drivers.past[name].count()]
    if site.selection is not None:
        notes.append(f"AICc chose the drivers: {', '.join(drivers.past) or 'none'}.")
    elif empty:
        notes.append(f"Not used, for lack of earlier values: {', '.join(empty)}.")
    for name, count in drivers.forecast.items():
        if count and name not in (*empty, modelled):
            share = f" for {_percent(count / drivers.total)} of its values"
            share *= bool(count < drivers.total)
            notes.append(
                f"{name} had no issued forecast{share}, and was forecast from its own past."
            )
    for name, count in drivers.clipped.items():
        if count > 0.01 * drivers.total:
            notes.append(
                f"{name} is forecast far outside its range in {_percent(count / drivers.total)} "
                "of its values. Those were held at half a range beyond it. Check its units."
            )
    for name, values in drivers.past.items():
        missed = site.observed[values.isna()].count()
        if missed and isinstance(site.engine, Paper):
            notes.append(f"Observations from before {name} begins were not used: {missed:,}.")
    if parameters is not None and "r_hat" in parameters and isinstance(site.engine, Paper):
        r_hat, size = parameters.r_hat.max(), parameters.effective_size.min()
        verdict = "" if r_hat < 1.05 and size > 100 else " The chains have not converged."
        notes.append(
            f"NUTS: R-hat at most {r_hat:.3f}, effective sample size at least {size:,.0f}, "
            f"{site.engine.diverged} divergences.{verdict}"
        )
    return notes


def on_latest(observed: pd.Series) -> list[str]:
    """How old a record is, by the clock and by its last day, and whether its sensor has stuck."""
    seen, issued = observed.dropna(), observed.index[-1]
    last = seen.index[-1]
    days = (pd.Timestamp.today() - last).days
    age = f"{days:,} days ago" if days > 0 else "in the future"
    age = {0: "today", 1: "yesterday"}.get(days, age)
    behind = f", and {_days((issued - last).days)} before the issue date" if last < issued else ""
    notes = [f"The data ends on {last.date()}, which is {age}{behind}."]
    if seen.iloc[-7:].nunique() == 1:
        notes.append(f"The last 7 values are all {seen.iloc[-1]:g}. Check that the sensor works.")
    return notes


def merged(by_site: dict[str, list[str]]) -> list[str]:
    """Each note once, with the sites that it is about unless those are all."""
    sites: dict[str, list[str]] = {}
    for site, notes in by_site.items():
        for note in notes:
            sites.setdefault(note, []).append(site)
    return [
        note if len(names) == len(by_site) else f"{', '.join(names)}: {note}"
        for note, names in sites.items()
    ]


def _days(count: int) -> str:
    return "1 day" if count == 1 else f"{count:,} days"


def _percent(share: float) -> str:
    return "under 1%" if share < 0.01 else "over 99%" if share > 0.99 else f"{share:.0%}"
