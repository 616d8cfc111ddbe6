"""jaxphyto predict"""

from pathlib import Path
from typing import Annotated

from typer import Argument

import jaxphyto
from jaxphyto.cli import habitats, options
from jaxphyto.cli.runner import Outcome, run
from jaxphyto.core.errors import InputError


def predict(
    model: Annotated[Path, Argument(help="A model folder, or the output folder that holds it.")],
    files: options.Files,
    level: options.Level = None,
    recluster: Annotated[
        bool, options.flag("--recluster", "Keep a habitat model's encoder, and cluster afresh.")
    ] = False,
    taxon: options.Taxa = None,
    volume: options.Volume = None,
    out: options.Out = Path("results/predict"),
    overwrite: options.Overwrite = False,
    seed: options.Seed = 0,
) -> None:
    """Apply a saved model to new data."""
    arguments = dict(locals())

    def work() -> Outcome:
        from jaxphyto.io.shaped import shaped_like
        from jaxphyto.report.predictions import page

        fitted = jaxphyto.load(model)
        if fitted.kind == "habitats":
            mapped = fitted.predict(habitats.transects(files), recluster)
            return habitats.outcome(mapped, "predictions", taxon, volume)
        if recluster or taxon or volume:
            raise InputError("--recluster, --taxon and --volume are for a model of habitats.")
        data = jaxphyto.read(*files)
        result = jaxphyto.predict(fitted, data, level=level)
        written = shaped_like(data, "predictions", result.data_vars.values())
        return Outcome(page(result), written, None, result.rows_used, result.rows_dropped)

    run("predict", arguments, [model, *files], work)
