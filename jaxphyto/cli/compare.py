"""jaxphyto compare"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import jaxphyto
from jaxphyto.cli import options
from jaxphyto.cli.runner import Outcome
from jaxphyto.core.errors import InputError


def compare(
    *,
    models: Annotated[
        list[Path],
        Argument(help="Model folders, or the output folders that hold them.", metavar="MODEL..."),
    ],
    same: Annotated[
        list[str] | None,
        Option(help="Two names of one predictor. Repeat for more.", metavar="NAME=NAME"),
    ] = None,
    percentile: options.Percentiles = None,
    relative: Annotated[
        bool, options.flag("--relative", "Compare shapes, for targets in unlike units.")
    ] = False,
) -> Outcome:
    """Show where the responses of several fitted models differ."""
    from jaxphyto.report.curves import page

    names = [
        (path.parent if path.name == "model" else path).name for path in map(Path.resolve, models)
    ]
    if len(set(names)) < len(names):
        names = [f"{number}: {path}" for number, path in enumerate(models, 1)]
    result = jaxphyto.compare(
        dict(zip(names, map(jaxphyto.load, models), strict=True)),
        same=dict(map(_pair, same or ())),
        percentiles=percentile or (25, 50, 75),
        relative=relative,
    )
    return Outcome(page(result), {"curves.csv": result.curves}, None, 0, 0)


def _pair(text: str) -> tuple[str, str]:
    one, _, other = text.partition("=")
    if not (one and other):
        raise InputError(f"--same takes NAME=NAME, such as ocn_sur_PO4=po4, not {text!r}.")
    return one, other
