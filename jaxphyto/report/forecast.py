"""The pages for `forecast` and `hindcast`."""

import pandas as pd

from jaxphyto.forecast.results import Forecast, Hindcast
from jaxphyto.forecast.scores import NULLS
from jaxphyto.report import forecast_figures as figures
from jaxphyto.report.page import Page, Section

_MOST_SITES = 12  # in one figure
_FEWEST_SCORED = 10


def forecast_page(result: Forecast) -> Page:
    summary, target = result.summary, result.records.target
    fresh = summary[summary.data_age_days <= summary.data_age_days.min() + 7]
    sites, peak = list(summary.site_id.unique()), fresh.loc[fresh.chance_of_bloom.idxmax()]
    units = f" {target.units}" if target.units else ""
    if len(sites) == 1:
        last = summary.iloc[-1]
        lead = (
            f"On {last.date.date()}, {target.name} is forecast at {last['median']:.3g}{units} "
            f"(95%: {last.lower:.3g} to {last.upper:.3g}). "
            f"The chance of passing {peak.threshold:.3g}{units}"
        )
    else:
        lead = f"Sites forecast: {len(sites)}. Among those with fresh data, the chance of a bloom"
    place = f" at {peak.site_id}" if len(sites) > 1 else ""
    lead += (
        f" is highest{place} on {peak.date.date()}, at {peak.chance_of_bloom:.0%}."
        if peak.chance_of_bloom >= 0.01
        else " is below 1% on every day."
    )
    more = f" The first {_MOST_SITES} sites are drawn." if len(sites) > _MOST_SITES else ""
    sections = [
        Section(
            "Forecast",
            f"The bands are where the day's mean reading should fall.{more}",
            figures.fans(result, sites[:_MOST_SITES]),
        ),
        Section(
            "Day by day",
            "lower and upper bound the 95% interval. chance_of_bloom runs from 0 to 1.",
            summary.drop(columns="issue_date"),
        ),
    ]
    if track := result.track_record:
        dates = track.table.issue_date
        lead += f" Since {dates.min().date()}: {_verdict(track)}"
        sections += _trust(track)
    else:
        lead += " No past forecasts were scored."
    title = f"Forecast of {target.name} from {peak.issue_date.date()}"
    return Page(title, lead, result.notes, [*sections, *_sources(result)])


def hindcast_page(result: Hindcast) -> Page:
    own, target = _own(result.table), result.records.target
    if (sites := own.site_id.unique()).size == 1:
        panels = at_horizons(own)
    else:
        middle = _horizons(own)[-2:][0]
        rows = own[own.site_id.isin(sites[:_MOST_SITES]) & (own.horizon_days == middle)]
        panels = {f"{site}, {_ahead(middle)}": each for site, each in rows.groupby("site_id")}
    caption = "Each forecast, on the date that it was for. The axis may cut off wide intervals."
    sections = [Section("Forecasts", caption, figures.series(panels, target)), *_trust(result)]
    if sites.size == 1:
        caption = "The black line is the forecast's standard deviation."
        figure = figures.shares_over_time(at_horizons(result.uncertainty), target)
        sections.append(Section("Uncertainty over time", caption, figure))
    first, last = own.issue_date.min().date(), own.issue_date.max().date()
    lead = f"Issued from {first} to {last}: {_verdict(result)}"
    return Page(f"Hindcast of {target.name}", lead, result.notes, [*sections, *_sources(result)])


def headline_scores(result: Hindcast) -> pd.DataFrame:
    """Over all periods, at the first, the middle and the last horizon."""
    scores = result.scores
    chosen = (scores.period == "all") & scores.horizon_days.isin(_horizons(scores))
    return scores[chosen].drop(columns="period")


def at_horizons(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {_ahead(lead): rows[rows.horizon_days == lead] for lead in _horizons(rows)}


def _verdict(result: Hindcast) -> str:
    scores = _own(headline_scores(result))
    scores = scores[scores.forecasts >= _FEWEST_SCORED].dropna(subset="skill")
    if scores.empty:
        return "too few forecasts could be scored to judge them."
    typical = scores.groupby("horizon_days")[["skill", "coverage"]].median()
    skills = ", ".join(
        f"{abs(skill):.0%} {'lower' if skill >= 0 else 'higher'} at {_ahead(lead)[:-6]}"
        for lead, skill in typical.skill.items()
    )
    where = "at the median site, " if scores.site_id.nunique() > 1 else ""
    beaten = "beat" if typical.skill.mean() >= 0.01 else "did not beat"
    return (
        f"{where}the model {beaten} persistence. Its error (CRPS) was {skills}. The 95% "
        f"intervals held {typical.coverage.mean():.0%} of observations."
    )


def _trust(result: Hindcast) -> list[Section]:
    scores, target = result.scores, result.records.target
    if scores.empty:
        return []
    overall = scores[scores.period == "all"]
    if scores.site_id.nunique() > 1:
        skill = figures.skill_by_site(_own(overall))
    else:
        panels = {name: (overall, name.lower()) for name in ("CRPS", "RMSE", "Coverage")}
        for period, rows in scores[scores.period != "all"].groupby("period"):
            panels[f"RMSE in {period} periods"] = rows, "rmse"
        skill = figures.by_horizon(panels, target)
    return [
        Section(
            "Skill by horizon",
            "CRPS is the mean error of the whole distribution, and RMSE that of its mean: lower is "
            "better. Persistence carries the last value on, and climatology uses earlier years.",
            skill,
        ),
        Section(
            "Calibration",
            "Flat bars are honest uncertainty. High ends mean intervals that are too narrow, and a "
            "slope means bias.",
            figures.ranks(at_horizons(_own(result.table))),
        ),
        Section("Scores", "All models are scored on the same dates.", headline_scores(result)),
    ]


def _sources(result: Forecast | Hindcast) -> list[Section]:
    sections = [
        Section(
            "Sources of uncertainty",
            "Process is what the model cannot foresee, and observation is the scatter of readings.",
            figures.shares_by_horizon(result.uncertainty),
        )
    ]
    if result.parameters is not None:
        caption = "On the square-root scale, at the last issue date, with 95% intervals."
        sections.append(Section("Parameters", caption, result.parameters))
    if result.selection is not None:
        caption = "By least squares, up to the first issue date. Within 2 of the best is as good."
        sections.append(Section("Choice of drivers", caption, result.selection))
    return sections


def _own(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[~rows.model.isin(NULLS)]


def _horizons(rows: pd.DataFrame) -> list[int]:
    leads = sorted(rows.horizon_days.unique())
    return sorted({*leads[:1], *leads[(len(leads) - 1) // 2 :][:1], *leads[-1:]})


def _ahead(days: object) -> str:
    return f"{days} {'day' if days == 1 else 'days'} ahead"
