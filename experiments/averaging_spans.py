"""Fig. 7 of Holder and Gnanadesikan (2021): the apparent response over spans of 1 to 720 hours."""

import common

import jaxphyto
from jaxphyto import synthetic
from jaxphyto.cli.runner import Outcome
from jaxphyto.report import studies
from jaxphyto.report.page import Page, Section

SPANS = (1, 2, 3, 4, 6, 8, 12, 24, 48, 72, 168, 720)


def work(drivers, args) -> Outcome:
    year, models, rows = synthetic.daily_year(drivers, seed=args.seed), {}, 0
    for hours in SPANS:
        table = synthetic.scenario2_rows(year, hours, args.rows, args.seed)
        models[f"{hours} h"] = common.ensemble(args).fit(table[common.PREDICTORS], table.biomass)
        rows += len(table)
    result = jaxphyto.compare(models, percentiles=[50])
    curves = result.curves.drop(columns="differs")

    in_light = curves[curves.predictor == common.LIGHT].groupby("model", sort=False)["mean"].mean()
    shares = (in_light / in_light.iloc[0]).rename("share of the hourly response to light")
    summary = shares.rename_axis("span").reset_index()
    sections = [
        Section(
            "Apparent responses", "The other drivers are at their medians.", studies.spans(result)
        ),
        Section("Mean over the curve for light", "", summary),
    ]
    daily, monthly = shares["24 h"], shares["720 h"]
    lead = f"Daily means show {daily:.0%} of the hourly response, and monthly ones {monthly:.0%}."
    report = Page("Averaging spans: synthetic biomass", lead, [year.note], sections)
    return Outcome(report, {"curves.csv": curves, "summary.csv": summary}, summary, rows, 0)


common.main("averaging_spans", __doc__, work)
