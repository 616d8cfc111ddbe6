"""jaxphyto predict"""

from pathlib import Path
from typing import Annotated

from typer import Argument

import jaxphyto
from jaxphyto.cli import options
from jaxphyto.cli.runner import Outcome, run


def predict(
    model: Annotated[Path, Argument(help="A model folder, or the output folder that holds it.")],
    files: options.Files,
    level: options.Level = None,
    out: options.Out = Path("results/predict"),
    overwrite: options.Overwrite = False,
    seed: options.Seed = 0,
) -> None:
    """Apply a saved model to new data."""
    arguments = dict(locals())

    def work() -> Outcome:
        from jaxphyto.io.shaped import shaped_like
        from jaxphyto.report.predictions import page

        data = jaxphyto.read(*files)
        result = jaxphyto.predict(jaxphyto.load(model), data, level=level)
        written = shaped_like(data, "predictions", result.data_vars.values())
        return Outcome(page(result), written, None, result.rows_used, result.rows_dropped)

    run("predict", arguments, [model, *files], work)
