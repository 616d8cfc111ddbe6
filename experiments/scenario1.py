"""Scenario 1 of Holder and Gnanadesikan (2021): can the known limitations be recovered?

Biomass is made from phosphate, iron and light by Eq. 1, so the truth is known. The report has the
paper's Table 2 and Figs. 1-3, and its Tables 3-4 beside the constants that `recover` finds.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import pandas as pd

import jaxphyto
from jaxphyto import synthetic
from jaxphyto.cli.runner import Outcome, run
from jaxphyto.report.page import Section
from jaxphyto.report.response import page

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, nargs="+", default=[], help="default: a synthetic ocean")
parser.add_argument("--phosphate", default="po4", help="its name in --data")
parser.add_argument("--iron", default="fe", help="its name in --data")
parser.add_argument("--light", default="irr_mix", help="its name in --data")
parser.add_argument("--recipe", choices=["default", "paper"], default="default")
parser.add_argument("--trees", type=int, default=500)
parser.add_argument("--out", type=Path, default=Path("results/scenario1"))
parser.add_argument("--overwrite", action="store_true")
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()


def work() -> Outcome:
    source = jaxphyto.read(*args.data) if args.data else synthetic.ocean(args.seed)
    data = synthetic.scenario1(source, args.phosphate, args.iron, args.light)
    drivers = ["po4", "fe"], "irr_mix"
    ours = jaxphyto.recover(data, "biomass", *drivers, seed=args.seed).constants
    theirs = jaxphyto.explain(
        data,
        "biomass",
        *drivers,
        percentiles=(25, 50, 75, 97, 98, 99),
        split="random",  # as in the paper
        ensemble=jaxphyto.NeuralEnsemble(recipe=args.recipe),
        trees=args.trees,
        seed=args.seed,
    )

    read_off = theirs.half_saturations.query("model == 'ensemble'")
    read_off = read_off.pivot(index="predictor", columns="percentile", values="half_saturation")
    ours = ours.set_index("parameter")
    columns = [pd.Series(synthetic.PAPER_CONSTANTS, name="true"), ours.estimate.rename("recover")]
    columns += [read_off.add_prefix("k_", axis=0).add_prefix("curve at ", axis=1), ours.units]
    constants = pd.concat(columns, axis=1).rename_axis("constant").reset_index()

    report = page(
        replace(theirs, curves=theirs.curves.query("percentile < 90")), synthetic.paper_law
    )
    caption = (
        "The truth, the constants fitted through the law, and the paper's estimates: Eq. 4 fitted "
        "to the ensemble's curves, with the other drivers at each percentile. Light is "
        "half-saturated at 0.693 of its constant, and its curve does not have the shape of Eq. 4."
    )
    sections = [Section("True and estimated constants", caption, constants), *report.sections]
    files = {"constants.csv": constants, "metrics.csv": theirs.metrics, "curves.csv": theirs.curves}
    report = replace(report, title="Scenario 1: synthetic biomass", sections=sections)
    return Outcome(report, files, constants, len(theirs.samples), theirs.samples.dropped)


run("scenario1", vars(args), args.data, work)
