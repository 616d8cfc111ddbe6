"""The options, drivers and runner that the experiments share."""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pandas as pd
import xarray as xr

import jaxphyto
from jaxphyto import synthetic
from jaxphyto.cli.runner import Outcome, run

NUTRIENTS, LIGHT = ["po4", "fe"], "irr_mix"
PREDICTORS = [*NUTRIENTS, LIGHT]
PERCENTILES = (25, 50, 75, 97, 98, 99)


def parsed(parser: argparse.ArgumentParser, name: str) -> argparse.Namespace:
    """With the options that every experiment has."""
    parser.add_argument("--out", type=Path, default=Path("results", name))
    parser.add_argument("--overwrite", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def main(
    name: str, description: str, work: Callable[[xr.Dataset, argparse.Namespace], Outcome]
) -> None:
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("--data", type=Path, nargs="+", default=[], help="default: a synthetic ocean")
    add("--phosphate", default="po4", help="its name in --data")
    add("--iron", default="fe", help="its name in --data")
    add("--light", default="irr_mix", help="its name in --data")
    add("--temperature", default="sst" if name == "scenario3" else None, help="its name in --data")
    add(
        "--rows",
        type=int,
        default=77_328,
        help="the most rows of a data set of means to learn from",
    )
    add("--recipe", choices=["default", "paper"], default="default")
    add("--trees", type=int, default=500)
    args = parsed(parser, name)

    def on_drivers(_) -> Outcome:
        source = jaxphyto.read(*args.data) if args.data else synthetic.ocean(args.seed)
        names = args.phosphate, args.iron, args.light, args.temperature
        return work(synthetic.paper_drivers(source, *names), args)

    run(name, vars(args), args.data, on_drivers)


def ensemble(args: argparse.Namespace, **settings) -> jaxphyto.NeuralEnsemble:
    return jaxphyto.NeuralEnsemble(recipe=args.recipe, random_state=args.seed, **settings)


def explained(data, args: argparse.Namespace):
    """`explain` as the paper does it: a random split, and its six percentiles."""
    return jaxphyto.explain(
        data,
        "biomass",
        PREDICTORS,
        percentiles=PERCENTILES,
        split="random",
        ensemble=ensemble(args),
        trees=args.trees,
        seed=args.seed,
    )


def constants(truth: dict, recovered: dict[str, pd.DataFrame], explanation) -> pd.DataFrame:
    """The true constants beside those of `recover`, and those read off the ensemble's curves."""
    read_off = explanation.half_saturations.query("model == 'ensemble'")
    read_off = read_off.pivot(index="predictor", columns="percentile", values="half_saturation")
    ours = {name: table.set_index("parameter").estimate for name, table in recovered.items()}
    curves = read_off.add_prefix("k_", axis=0).add_prefix("curve at ", axis=1)
    table = pd.DataFrame({"true": truth} | ours).join(curves).reindex(list(truth))
    return table.rename_axis("constant").reset_index()


def up_to_quartiles(explanation):
    """Without the curves at the highest percentiles, which the paper's figures leave out."""
    return replace(explanation, curves=explanation.curves.query("percentile < 90"))


CONSTANTS_CAPTION = (
    "In mol/kg, and W/m2 for light: the truth, the constants fitted through the law, and the "
    "paper's estimates, which fit its Eq. 4 to the ensemble's curves with the other drivers at a "
    "percentile. The response to light does not have the shape of Eq. 4."
)
