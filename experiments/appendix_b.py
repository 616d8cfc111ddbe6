"""Appendix B of Holder and Gnanadesikan (2021): width, depth, activation, and the forest's size."""

import common
import pandas as pd
from sklearn.model_selection import train_test_split

from jaxphyto import synthetic
from jaxphyto.cli.runner import Outcome
from jaxphyto.fitting.forest import Forest
from jaxphyto.report import studies
from jaxphyto.report.page import Page, Section
from jaxphyto.response.network import ACTIVATIONS

STUDIES = {
    "Table B1: width": [{"width": width} for width in (1, 2, 5, 10, 15, 20, 25, 35, 50)],
    "Table B2: depth": [{"width": widths} for widths in (25, (25, 10), (25, 25))],
    "Table B3: activation": [{"activation": name} for name in ACTIVATIONS],
}


def work(drivers, args) -> Outcome:
    year = synthetic.daily_year(drivers, seed=args.seed)
    spans = {"daily": 24, "weekly": 168, "monthly": 720}
    tables = {
        name: synthetic.scenario2_rows(year, hours, args.rows, args.seed)
        for name, hours in spans.items()
    }
    tables["Scenario 1"] = synthetic.scenario1(drivers).to_dataframe().dropna()
    tables["Scenario 3"] = synthetic.scenario3(year).to_dataframe().dropna()
    splits = {
        name: train_test_split(
            rows[common.PREDICTORS].to_numpy(float),
            rows.biomass.to_numpy(float),
            train_size=0.6,
            random_state=args.seed,
        )
        for name, rows in tables.items()
    }

    def score(settings, x, x_test, y, y_test) -> float:
        return common.ensemble(args, **settings).fit(x, y).score(x_test, y_test)

    scores = pd.DataFrame(
        {"study": study, "setting": str(*settings.values())}
        | {name: score(settings, *splits[name]) for name in spans}
        for study, choices in STUDIES.items()
        for settings in choices
    )
    errors = pd.DataFrame(
        {
            name: Forest(args.trees, args.seed).fit(x, y).out_of_bag_errors(x, y)
            for name, (x, _, y, _) in splits.items()
        },
        pd.RangeIndex(1, args.trees + 1, name="trees"),
    )
    caption = "R2 on held-out rows of Scenario 2's means."
    sections = [
        Section(study, caption, part.drop(columns="study"))
        for study, part in scores.groupby("study")
    ]
    sections.append(
        Section("Fig. B1: out-of-bag error", "In (mol/kg)2.", studies.out_of_bag(errors))
    )
    report = Page(
        "Appendix B: synthetic biomass", "How large the models need to be.", [year.note], sections
    )
    files = {"scores.csv": scores, "out_of_bag.csv": errors.reset_index()}
    return Outcome(report, files, scores, sum(map(len, tables.values())), 0)


common.main("appendix_b", __doc__, work)
