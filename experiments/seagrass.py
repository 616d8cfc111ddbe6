"""Catucci and Scardi (2020): density from a map, and production from that.

It also repeats the split, to measure how much the paper's choice by test score flatters.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import common
import pandas as pd

import jaxphyto
from jaxphyto import CascadeForest, synthetic
from jaxphyto.cli.cascade import outcome
from jaxphyto.cli.runner import Outcome, run
from jaxphyto.report.page import Section


def work(args) -> Outcome:
    if args.data:
        data, stages, predictors = jaxphyto.read(args.data), args.stage, args.predictor
    else:
        data, stages = synthetic.seagrass(seed=args.seed), ["density", "production"]
        predictors = data.columns.drop(stages)

    def fitted(tune, split):
        model = CascadeForest(
            args.trees, nodesize=range(1, 11), tune=tune, random_state=args.seed + split
        )
        return model.fit(data, stages, predictors, group=args.group)

    honest = [fitted("training", split) for split in range(args.splits)]
    papers = [fitted("test", split) for split in range(args.splits)]
    r2 = {
        name: pd.concat(each.metrics_ for each in models).set_index(["target", "upstream"]).r2
        for name, models in {"tuned_on_training": honest, "tuned_on_test": papers}.items()
    }
    r2["flattery"] = r2["tuned_on_test"] - r2["tuned_on_training"]
    groups = pd.DataFrame(r2).groupby(["target", "upstream"], sort=False)
    table = groups.mean().assign(flattery_se=groups.flattery.sem()).reset_index()

    first = outcome(honest[0])
    caption = (
        f"Test R2, as the mean of {args.splits} splits. The rest of this page is of the first."
    )
    sections = [Section("Choosing by test score", caption, table), *first.page.sections]
    files = {**first.files, "flattery.csv": table}
    return first._replace(page=replace(first.page, sections=sections), files=files, shown=table)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, help="default: a synthetic survey")
parser.add_argument("--stage", action="append", default=[])
parser.add_argument("--predictor", action="append", default=[])
parser.add_argument("--group")
parser.add_argument("--trees", type=int, default=1000)
parser.add_argument("--splits", type=int, choices=range(2, 101), default=5, metavar="N")
args = common.parsed(parser, "seagrass")
run("seagrass", vars(args), [args.data] if args.data else [], lambda _: work(args))
