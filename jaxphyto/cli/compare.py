"""jaxphyto compare"""

from pathlib import Path
from typing import Annotated

from typer import Argument

import jaxphyto
from jaxphyto.cli import options
from jaxphyto.cli.runner import Outcome


def compare(
    *,
    models: Annotated[
        list[Path],
        Argument(help="Model folders, or the output folders that hold them.", metavar="MODEL..."),
    ],
    same: options.Same = None,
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
        same=dict(map(options.name_pair, same or ())),
        percentiles=percentile or (25, 50, 75),
        relative=relative,
    )
    return Outcome(page(result), {"curves.csv": result.curves}, None, 0, 0)
