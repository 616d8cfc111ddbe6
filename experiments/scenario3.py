"""Scenario 3 of Holder and Gnanadesikan (2021): monthly means of BLING, stepped hour by hour.

The report has the paper's Figs. 10-12, and the constants that fitting BLING itself recovers.
"""

import common
import numpy as np

import jaxphyto
from jaxphyto import growth, synthetic
from jaxphyto.cli.runner import Outcome
from jaxphyto.report import response, studies
from jaxphyto.report.page import Page, Section

OUTPUTS = "growth_rate", "grazing_rate", "nutrient_limitation", "light_limitation", "light_scale"
FIG_10 = [
    ("growth over grazing", "biomass"),
    ("limitation by mean nutrients", "nutrient_limitation"),
    ("limitation by mean light", "light_limitation"),
]


def work(drivers, args) -> Outcome:
    bling = growth.Bling()
    data = synthetic.scenario3(
        synthetic.daily_year(drivers, seed=args.seed), bling, outputs=OUTPUTS
    )
    ours = jaxphyto.recover(
        data,
        "biomass",
        common.NUTRIENTS,
        common.LIGHT,
        law="bling",
        temperature="sst",
        seed=args.seed,
    )
    theirs = common.explained(data, args)
    truth = {
        "scale": bling.biomass_scale,
        "k_po4": bling.phosphate_half_saturation,
        "k_fe": bling.iron_half_saturation,
    }
    constants = common.constants(truth, {"recover": ours.constants}, theirs)

    rows = data.to_dataframe().dropna()
    means = growth.Conditions(*(rows[name].to_numpy() for name in ("po4", "fe", "sst", "irr_mix")))
    rows[FIG_10[0][0]] = rows.growth_rate / rows.grazing_rate
    rows[FIG_10[1][0]] = np.asarray(bling.physiology(means, means.light).nutrient_limitation)
    rows[FIG_10[2][0]] = np.asarray(
        growth.light_limitation(means.light, rows.light_scale.to_numpy())
    )
    sections = [
        Section("Constants", common.CONSTANTS_CAPTION, constants),
        Section("Scores", "RMSE is in mol P/kg.", theirs.metrics),
        Section(
            "Fig. 10: monthly means against what mean drivers suggest",
            "",
            studies.scatters(rows, FIG_10),
        ),
        Section("Fig. 11: sensitivity curves", "", response.curves(common.up_to_quartiles(theirs))),
        Section("Fig. 12: interactions", "", response.surfaces(theirs)),
    ]
    report = Page("Scenario 3: synthetic BLING biomass", ours.verdict, ours.notes, sections)
    files = {"constants.csv": constants, "metrics.csv": theirs.metrics, "curves.csv": theirs.curves}
    return Outcome(report, files, constants, len(ours.samples), ours.samples.dropped)


common.main("scenario3", __doc__, work)
