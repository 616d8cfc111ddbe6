"""Woelmer et al. (2022) at Falling Creek: daily, weekly and fortnightly models (Figs. 3-5).

The default model runs beside them. As in the paper, the copper sulfate doses are not scored.
"""

import lakes
import pandas as pd

import jaxphyto
from jaxphyto.cli.runner import Outcome
from jaxphyto.report import forecast_figures as figures
from jaxphyto.report.page import Page, Section

DATES, COPPER = ("2019-01-02", "2020-08-15"), ("2019-02-28", "2019-03-20")
STEPS = {"daily": 1, "weekly": 7, "fortnightly": 14}
PUBLISHED = {
    **{("daily", lead): rmse for lead, rmse in {1: 3.9, 7: 8.5, 14: 12.3}.items()},
    **{("weekly", 7): 6.1, ("weekly", 14): 6.8, ("fortnightly", 14): 7.0},
    **{("persistence", lead): rmse for lead, rmse in {1: 2.8, 7: 6.0, 14: 7.9}.items()},
    **{("default", lead): None for lead in (1, 7, 14)},
}


def work(data, seed) -> Outcome:
    record = data["falling_creek"].query("date >= '2018-08-15'")
    runs = {}
    for name, step in STEPS.items():
        model = lakes.papers_model(step, lakes.GAUGE, seed)
        model.fit(
            record, lakes.CHLOROPHYLL, lakes.LIGHT, history=data["casts"] if step > 1 else None
        )
        runs[name] = model.hindcast(*DATES, data["weather"], name)
    default = jaxphyto.Forecaster(threshold=17.1, random_state=seed)
    default = default.fit(data["falling_creek"], lakes.CHLOROPHYLL).hindcast(*DATES)

    own = {name: run.table[run.table.model == name] for name, run in runs.items()}
    table = pd.concat([*own.values(), default.table.query("model != 'climatology'")])
    scores = jaxphyto.forecast.scores(table[~table.date.between(*COPPER)])
    compared = lakes.beside_paper(scores, PUBLISHED, "model")

    periods = {period: (rows, "rmse") for period, rows in scores.groupby("period")}
    splits = {name: lakes.without_observation_error(run.uncertainty) for name, run in runs.items()}
    sections = [
        Section("RMSE", "In ug/L. The paper's figures are from the real reservoir.", compared),
        Section("Forecasts (Fig. 3)", "", figures.series(lakes.panels(own), lakes.TARGET)),
        Section("RMSE by horizon (Fig. 4)", "", figures.by_horizon(periods, lakes.TARGET)),
        Section(
            "Uncertainty (Fig. 5)", "", figures.shares_over_time(lakes.panels(splits), lakes.TARGET)
        ),
    ]
    daily = runs["daily"]
    page = Page(
        "Falling Creek", f"Forecasts issued from {DATES[0]} to {DATES[1]}.", daily.notes, sections
    )
    files = {"rmse.csv": compared, "scores.csv": scores}
    return Outcome(page, files, compared, daily.records.rows_used, daily.records.rows_dropped)


lakes.main("falling_creek", __doc__, work)
