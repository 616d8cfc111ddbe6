"""Woelmer et al. (2022) at Beaverdam, which has no gauge, beside Falling Creek (Figs. 6-7)."""

import lakes
import pandas as pd

from jaxphyto.cli.runner import Outcome
from jaxphyto.forecast import WaterBalance
from jaxphyto.report import forecast_figures as figures
from jaxphyto.report.page import Page, Section

DATES = "2020-08-01", "2021-08-31"
CATCHMENT = WaterBalance(lakes.RAIN, "air_temp_min_C", "air_temp_max_C", 2.27, 37.31)
SITES = {
    "Beaverdam": ("beaverdam", "beaverdam_casts", CATCHMENT),
    "Falling Creek": ("falling_creek", "casts", lakes.GAUGE),
}
PUBLISHED = {
    **{("Beaverdam", 7): 2.44, ("Beaverdam", 14): 3.07},
    **{("Falling Creek", 7): 5.36, ("Falling Creek", 14): 5.16},
}


def work(data, seed) -> Outcome:
    # Only the mean temperature is forecast. Correcting its bias makes it the day's extremes.
    mean = data["weather"].air_temp_C
    weather = data["weather"].assign(air_temp_min_C=mean, air_temp_max_C=mean)
    runs = {}
    for site, (record, casts, inflow) in SITES.items():
        model = lakes.papers_model(7, inflow, seed)
        model.fit(data[record], lakes.CHLOROPHYLL, lakes.LIGHT, sites=site, history=data[casts])
        runs[site] = model.hindcast(*DATES, weather)
    scores = pd.concat([run.scores for run in runs.values()])
    compared = lakes.beside_paper(scores.query("model == 'paper'"), PUBLISHED, "site_id")
    null = lakes.beside_paper(scores.query("model == 'persistence'"), PUBLISHED, "site_id")
    compared["persistence_rmse"] = null.rmse

    own = lakes.panels({site: run.table.query("model == 'paper'") for site, run in runs.items()})
    splits = lakes.panels(
        {n: lakes.without_observation_error(r.uncertainty) for n, r in runs.items()}
    )
    sections = [
        Section("RMSE", "In ug/L. The paper's figures are from the real reservoirs.", compared),
        Section("Forecasts (Fig. 6)", "", figures.series(own, lakes.TARGET)),
        Section("Uncertainty (Fig. 7)", "", figures.shares_over_time(splits, lakes.TARGET)),
    ]
    first, lead = runs["Beaverdam"], f"Weekly models, issued from {DATES[0]} to {DATES[1]}."
    page = Page("Beaverdam and Falling Creek", lead, first.notes, sections)
    files = {"rmse.csv": compared, "scores.csv": scores}
    return Outcome(page, files, compared, first.records.rows_used, first.records.rows_dropped)


lakes.main("beaverdam", __doc__, work)
