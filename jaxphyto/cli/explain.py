"""jaxphyto explain"""

from typing import Annotated, Literal

from typer import Option

import jaxphyto
from jaxphyto.cli import options
from jaxphyto.cli.runner import Outcome

_MODELS = "Models"
_TABLES = ("metrics", "curves", "half_saturations", "surfaces", "importance", "effects")


def explain(
    *,
    files: options.Files,
    target: options.Target,
    predictor: Annotated[
        list[str] | None, Option(help="A possible driver. Repeat for more.", metavar="NAME")
    ] = None,
    light: options.Light,
    percentile: options.Percentiles = None,
    split: Annotated[
        Literal["auto", "blocks", "random"],
        Option(help="What is held out. auto is regions if the data has coordinates."),
    ] = "auto",
    level: options.Level = None,
    members: Annotated[int, Option(help="Networks in the ensemble.", rich_help_panel=_MODELS)] = 10,
    width: Annotated[int, Option(help="Units in each layer.", rich_help_panel=_MODELS)] = 25,
    layers: Annotated[int, Option(help="Hidden layers.", rich_help_panel=_MODELS)] = 1,
    activation: Annotated[
        str,
        Option(
            help="tanh, logistic, inverse, relu, linear, softmax or radial_basis.",
            rich_help_panel=_MODELS,
        ),
    ] = "tanh",
    recipe: Annotated[
        Literal["default", "paper"],
        Option(help="How networks are trained.", rich_help_panel=_MODELS),
    ] = "default",
    trees: Annotated[int, Option(help="Trees in the forest.", rich_help_panel=_MODELS)] = 500,
    max_rows: options.MaxRows = None,
    scheduler: options.Scheduler = None,
    read: options.Reading,
    seed: options.Seed = 0,
) -> Outcome:
    """Learn how a target responds to each predictor, without assuming a law."""
    from jaxphyto.report.response import page

    result = jaxphyto.explain(
        read(*files),
        target,
        predictor or (),
        light.described(),
        percentiles=percentile or (25, 50, 75),
        split=split,
        ensemble=jaxphyto.NeuralEnsemble(members, width, layers, activation, recipe),
        trees=trees,
        level=level,
        max_rows=max_rows,
        scheduler=scheduler,
        seed=seed,
    )
    written = {f"{name}.csv": getattr(result, name) for name in _TABLES}
    written["model"] = result.model
    samples = result.samples
    return Outcome(page(result), written, result.metrics, len(samples), samples.dropped)
