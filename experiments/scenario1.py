"""Scenario 1 of Holder and Gnanadesikan (2021): can the known limitations be recovered?

Biomass is made from phosphate, iron and light by Eq. 1, so the truth is known. The report has the
paper's Table 2 and Figs. 1-3, and its Tables 3-4 beside the constants that `recover` finds.
"""

from dataclasses import replace

import common

import jaxphyto
from jaxphyto import synthetic
from jaxphyto.cli.runner import Outcome
from jaxphyto.report.page import Section
from jaxphyto.report.response import page


def work(drivers, args) -> Outcome:
    data = synthetic.scenario1(drivers)
    ours = jaxphyto.recover(data, "biomass", common.NUTRIENTS, common.LIGHT, seed=args.seed)
    theirs = common.explained(data, args)
    constants = common.constants(synthetic.PAPER_CONSTANTS, {"recover": ours.constants}, theirs)

    report = page(common.up_to_quartiles(theirs), synthetic.paper_law)
    sections = [Section("Constants", common.CONSTANTS_CAPTION, constants), *report.sections]
    report = replace(report, title="Scenario 1: synthetic biomass", sections=sections)
    files = {"constants.csv": constants, "metrics.csv": theirs.metrics, "curves.csv": theirs.curves}
    return Outcome(report, files, constants, len(theirs.samples), theirs.samples.dropped)


common.main("scenario1", __doc__, work)
