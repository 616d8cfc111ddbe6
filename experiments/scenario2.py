"""Scenario 2 of Holder and Gnanadesikan (2021): biomass follows the hour, but data are means.

The report has the paper's Figs. 4-6, 8 and 9, and the constants with and without the daily cycle.
"""

import common
import pandas as pd

import jaxphyto
from jaxphyto import synthetic
from jaxphyto.cli.runner import Outcome
from jaxphyto.report import response, studies
from jaxphyto.report.curves import response_curves
from jaxphyto.report.page import Page, Section


def work(drivers, args) -> Outcome:
    year, truth = synthetic.daily_year(drivers, seed=args.seed), synthetic.paper_law
    spans = {"hourly": 1, "daily": 24, "weekly": 168}
    tables = {
        name: synthetic.scenario2_rows(year, hours, args.rows, args.seed)
        for name, hours in spans.items()
    }
    monthly = synthetic.scenario2(year)
    tables["monthly"] = monthly.to_dataframe().dropna()
    sources = {"daily": tables["daily"], "weekly": tables["weekly"], "monthly": monthly}
    learned = {name: common.explained(data, args) for name, data in sources.items()}

    ours = jaxphyto.recover(monthly, "biomass", common.NUTRIENTS, common.LIGHT, seed=args.seed)
    cycles = {f"recover, {name}": part for name, part in ours.light_cycles.groupby("light_cycle")}
    constants = common.constants(synthetic.PAPER_CONSTANTS, cycles, learned["monthly"])
    metrics = pd.concat({name: each.metrics for name, each in learned.items()}, names=["means"])
    metrics = metrics.reset_index("means")
    both = jaxphyto.compare({name: each.model for name, each in learned.items()})
    curves = both.curves.drop(columns="differs")

    variables = list(learned["monthly"].samples.variables.values())
    sections = [
        Section("Constants from monthly means", common.CONSTANTS_CAPTION, constants),
        Section("Scores", "RMSE is in mol/kg.", metrics),
        Section(
            "Fig. 4: three methods on monthly means",
            "",
            response.curves(common.up_to_quartiles(learned["monthly"]), truth),
        ),
        Section(
            "Fig. 5: ensembles on three spans",
            "",
            response_curves(curves, both.predictors, both.target, truth),
        ),
        Section("Fig. 6: what averaging removes", "", studies.boxes(tables, variables)),
        *(
            Section(
                f"Figs. 8 and 9: interactions in {name} means", "", response.surfaces(each, truth)
            )
            for name, each in learned.items()
        ),
    ]
    files = {"constants.csv": constants, "metrics.csv": metrics, "curves.csv": curves}
    report = Page("Scenario 2: synthetic biomass", ours.verdict, ours.notes, sections)
    return Outcome(report, files, constants, len(ours.samples), ours.samples.dropped)


common.main("scenario2", __doc__, work)
