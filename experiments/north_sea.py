"""Plonus et al. (2021): learn habitats on one cruise, and apply the encoder to a colder one.

Their four features and recipe are used, and again with PCA in place of the autoencoder, and with
the default recipe. Without --data, both cruises are synthetic.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import common
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from jaxphyto import HabitatModel, synthetic
from jaxphyto.cli.habitats import transects
from jaxphyto.cli.runner import Outcome, run
from jaxphyto.io.reader import read
from jaxphyto.report import habitat_figures
from jaxphyto.report.habitats import page
from jaxphyto.report.page import Section

METHODS = {
    "autoencoder": {"recipe": "paper"},
    "PCA": {"recipe": "paper", "encoder": "pca"},
    "default recipe": {},
}


def scored(result) -> dict:
    """The mean over transects."""
    chosen = result.sweep[result.sweep.chosen]
    row = {"habitats": chosen.habitats.mean(), "silhouette": chosen.silhouette.mean()}
    if "truth" in result.survey.table:
        labels = result.labels.assign(truth=result.survey.table.truth.values).dropna()
        each = [
            adjusted_rand_score(own.truth, own.habitat) for _, own in labels.groupby("transect")
        ]
        row["rand_index"] = sum(each) / len(each)
    return row


def work(args) -> Outcome:
    if args.data:
        cruises = {"first": transects(args.data, read)}
        cruises |= {"second": transects(args.later, read)} if args.later else {}
    else:
        cruises = {
            "first": [synthetic.transect(20, seed=args.seed + n) for n in range(3)],
            "second": [synthetic.transect(20, -3.5, seed=args.seed + n) for n in (3, 4)],
        }
    features = [f"vertical:{args.temperature}", args.salinity, args.oxygen, args.chlorophyll]
    models, maps = {}, {}
    for method, settings in METHODS.items():
        model = HabitatModel(**settings, random_state=args.seed)
        models[method] = model.fit(cruises["first"], features, args.depth, args.distance)
        maps |= {(method, name): model.predict(data, True) for name, data in cruises.items()}
    table = pd.DataFrame(
        {"method": method, "cruise": cruise, "training_rmse": models[method].error_}
        | scored(result)
        for (method, cruise), result in maps.items()
    )

    means = table.groupby("method").mean(numeric_only=True).loc[["autoencoder", "PCA"]]
    winners = {
        "reconstruction": means.training_rmse.idxmin(),
        "silhouette": means.silhouette.idxmax(),
    }
    winners |= (
        {"agreement with the truth": means.rand_index.idxmax()} if "rand_index" in means else {}
    )
    lead = "Better by " + "; by ".join(f"{score}: {name}" for score, name in winners.items()) + "."
    lead += " Habitats are numbered within each transect."
    first = maps["autoencoder", "first"]
    plankton = first.plankton(args.taxon, args.volume) if args.taxon else None
    report = page(first, plankton, models["autoencoder"])
    caption = (
        "The default recipe's silhouette is among the features, and the others' among the codes."
    )
    sections = [Section("Autoencoder against PCA", caption, table), *report.sections]
    if later := maps.get(("autoencoder", "second")):
        figure = habitat_figures.sections(later, later.features[2])
        sections.append(Section("The second cruise (Fig. 8)", "The lines are of oxygen.", figure))
    report = replace(report, title="Habitats as in the paper", lead=lead, sections=sections)
    used = int(first.labels.habitat.count())
    return Outcome(report, {"scores.csv": table}, table, used, len(first.labels) - used)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, nargs="+", default=[], help="the first cruise's transects")
parser.add_argument("--later", type=Path, nargs="+", default=[], help="the second cruise's")
for name in ("temperature", "salinity", "oxygen", "chlorophyll"):
    parser.add_argument(f"--{name}", default=name, help="its name in the files")
parser.add_argument("--depth", default="depth_m")
parser.add_argument("--distance", help="default: from the positions")
parser.add_argument("--taxon", action="append")
parser.add_argument("--volume", type=float)
args = common.parsed(parser, "north_sea")
if not args.data:
    args.taxon, args.volume = ["copepods", "marine_snow"], 2.0
run("north_sea", vars(args), args.data + args.later, lambda _: work(args))
