"""jaxphyto predict"""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument

import jaxphyto
from jaxphyto.cli import habitats, options
from jaxphyto.cli.command import Folder
from jaxphyto.cli.runner import Outcome
from jaxphyto.core.errors import InputError


def predict(
    *,
    model: Annotated[Path, Argument(help="A model folder, or the output folder that holds it.")],
    files: options.Files,
    same: options.Same = None,
    level: options.Level = None,
    recluster: Annotated[
        bool, options.flag("--recluster", "Keep a habitat model's encoder, and cluster afresh.")
    ] = False,
    taxon: options.Taxa = None,
    volume: options.Volume = None,
    format: Annotated[
        Literal["netcdf", "zarr"], options.option("Of the predictions on a grid.", metavar=None)
    ] = "netcdf",
    scheduler: options.Scheduler = None,
    read: options.Reading,
    folder: Folder,
) -> Outcome:
    """Apply a saved model to new data."""
    from jaxphyto.io.output import shaped_like
    from jaxphyto.labelled.lookup import find, has
    from jaxphyto.labelled.names import units_of
    from jaxphyto.labelled.tables import ROW
    from jaxphyto.report.predictions import page

    def renamed(*paths: Path) -> Any:
        data = read(*paths)
        for pair in map(options.name_pair, same or ()):
            present, wanted = sorted(pair, key=lambda name: not has(data, name))
            if has(data, wanted):
                raise InputError(f"--same cannot choose: the data has both {present} and {wanted}.")
            array = find(data, present)
            data = data.drop_vars(array.name).assign(
                {wanted: array.assign_attrs(units=units_of(array))}
            )
        return data

    fitted = jaxphyto.load(model)
    if fitted.kind == "habitats" and level is None:
        mapped = fitted.predict(habitats.transects(files, renamed), recluster)
        return habitats.outcome(mapped, "predictions", taxon, volume)
    if recluster or taxon or volume:
        raise InputError("--recluster, --taxon and --volume are for a model of habitats.")
    data = renamed(*files)
    if set(data.dims) == {ROW} or fitted.kind == "habitats":
        if format == "zarr":
            raise InputError("--format is for grids. Predictions for a table are written as CSV.")
        result = jaxphyto.predict(fitted, data, level=level)
        written = shaped_like(data, "predictions", result.data_vars.values())
    else:
        path = folder / ("predictions.zarr" if format == "zarr" else "predictions.nc")
        result = jaxphyto.predict_to(path, fitted, data, level=level, scheduler=scheduler)
        written = {}
    return Outcome(page(result), written, None, result.rows_used, result.rows_dropped)
