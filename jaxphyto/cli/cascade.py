"""jaxphyto cascade"""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument

import jaxphyto
from jaxphyto.cli import options
from jaxphyto.cli.options import option
from jaxphyto.cli.runner import Outcome

_SPLIT, _FORESTS = "Split", "Forests"


def cascade(
    *,
    file: Annotated[Path, Argument(help="A table with a row for each site or sample.")],
    stage: Annotated[list[str], option("What to predict. Repeat, from upstream to downstream.")],
    predictor: Annotated[list[str], option("What a map shows. Repeat for more.")],
    categorical: Annotated[list[str] | None, option("A predictor whose numbers are names.")] = None,
    group: Annotated[str | None, option("Its groups stay on one side.", _SPLIT)] = None,
    stratify: Annotated[str | None, option("Default: a predictor of depth.", _SPLIT)] = None,
    edge: Annotated[list[float] | None, option("Of its classes. Repeat.", _SPLIT, "X")] = None,
    trees: Annotated[int, option("In each forest.", _FORESTS, "N")] = 1000,
    mtry: Annotated[list[int] | None, option("A value to try. Repeat.", _FORESTS, "N")] = None,
    nodesize: Annotated[list[int] | None, option("Likewise.", _FORESTS, "N")] = None,
    tune: Annotated[
        Literal["training", "test"],
        option(
            "The rows that choose the settings. test is the paper's, and flatters.", _FORESTS, None
        ),
    ] = "training",
    recipe: Annotated[
        Literal["default", "paper"], option("paper is --tune test.", _FORESTS, None)
    ] = "default",
    read: options.Reading,
    seed: options.Seed = 0,
) -> Outcome:
    """Predict in stages, such as shoot density from a map and production from that."""
    tune = "test" if recipe == "paper" else tune
    model = jaxphyto.CascadeForest(trees, mtry or (), nodesize or (), tune, random_state=seed)
    data, coded = read(file), categorical or ()
    model.fit(data, stage, predictor, stratify=stratify, edges=edge, group=group, categorical=coded)
    return outcome(model)


def outcome(model: Any) -> Outcome:
    from jaxphyto.report.cascade import page

    tables = ("metrics", "importance", "tuning", "held_out")
    written = {f"{name}.csv": getattr(model, f"{name}_") for name in tables} | {"model": model}
    shown = model.metrics_.loc[:, :"nodesize"]
    return Outcome(page(model), written, shown, model.rows_used_, model.rows_dropped_)
