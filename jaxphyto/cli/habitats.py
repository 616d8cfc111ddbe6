"""jaxphyto habitats"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import jaxphyto
from jaxphyto.cli import options
from jaxphyto.cli.runner import Outcome
from jaxphyto.core.errors import InputError

if TYPE_CHECKING:
    from jaxphyto.habitats.model import HabitatModel
    from jaxphyto.habitats.result import HabitatMap

_METHOD = "Method"


def habitats(
    *,
    files: Annotated[list[Path], Argument(help="One transect each.", metavar="FILE...")],
    feature: Annotated[
        list[str],
        Option(
            help="A sensor, or vertical:NAME or horizontal:NAME for its gradient. Repeat for more.",
            metavar="NAME",
        ),
    ],
    depth: Annotated[
        str | None, Option(help="Or pressure. Default: as inspect finds it.", metavar="NAME")
    ] = None,
    distance: Annotated[
        str | None, Option(help="Along the track. Default: from the positions.", metavar="NAME")
    ] = None,
    transect: Annotated[
        str | None, Option(help="Tells the transects in one file apart.", metavar="NAME")
    ] = None,
    taxon: options.Taxa = None,
    volume: options.Volume = None,
    habitats: Annotated[
        int | None, Option(help="How many. Default: by silhouette.", rich_help_panel=_METHOD)
    ] = None,
    resolution: Annotated[
        tuple[float, float] | None,
        Option(help="A cell's length and height.", metavar="KM M", rich_help_panel=_METHOD),
    ] = None,
    weight: Annotated[
        list[str] | None,
        Option(help="Of a feature. Default: 1.", metavar="NAME=X", rich_help_panel=_METHOD),
    ] = None,
    max_vif: Annotated[
        float | None, Option(help="Drop features that are more collinear.", rich_help_panel=_METHOD)
    ] = None,
    recipe: Annotated[
        Literal["default", "paper"],
        Option(help="paper keeps one start and HDBSCAN's own labels.", rich_help_panel=_METHOD),
    ] = "default",
    starts: Annotated[int, Option(help="Autoencoders to train.", rich_help_panel=_METHOD)] = 8,
    read: options.Reading,
    seed: options.Seed = 0,
) -> Outcome:
    """Map the habitats that a towed vehicle, a glider or a line of casts crossed."""
    model = jaxphyto.HabitatModel(
        habitats,
        recipe,
        weights=options.numbers_by_name("--weight", weight),
        max_vif=max_vif,
        resolution=resolution,
        starts=starts,
        random_state=seed,
    )
    model.fit(transects(files, read), feature, depth, distance, transect)
    return outcome(model.map_, "samples", taxon, volume, model)


def transects(files: list[Path], read: Callable[..., Any]) -> Any:
    """One table, or several by the names of their files. Single casts together make one."""
    from jaxphyto.io.reader import require_distinct
    from jaxphyto.labelled.axes import find_position

    require_distinct(files)
    distinct = len({path.stem for path in files}) == len(files)
    tables = {path.stem if distinct else str(path): read(path) for path in files}
    if len(files) == 1:
        return tables.popitem()[1]
    fixed = (
        [axis.to_series().nunique() for axis in find_position(table, table.dims)] == [1, 1]
        for table in tables.values()
    )
    return read(*files) if all(fixed) else tables


def outcome(
    result: "HabitatMap",
    stem: str,
    taxa: list[str] | None,
    volume: str | None,
    model: "HabitatModel | None" = None,
) -> Outcome:
    """Of a fit, which gives its `model`, or of a prediction."""
    import pandas as pd
    import xarray as xr

    from jaxphyto.io.output import shaped_like
    from jaxphyto.report.habitats import page

    if volume and not taxa:
        raise InputError("--volume is that in which a --taxon was counted. Name one.")
    size = volume and pd.to_numeric(volume, errors="coerce")
    plankton = result.plankton(taxa, volume if pd.isna(size) else size) if taxa else None
    labels = result.labels.drop(columns=["transect"] * (len(result.survey.sections) == 1))
    columns = [
        xr.DataArray(labels[name].to_numpy(object, na_value=None), name=name) for name in labels
    ]
    table = result.habitats
    written = shaped_like(result.survey.table, stem, columns) | {
        "habitats.nc": result.grid,
        "habitats.csv": table,
        "sweep.csv": result.sweep,
        "plankton.csv": plankton and plankton.indices,
        "abundance.csv": plankton and plankton.abundance,
        "vif.csv": model and model.vif_,
        "model": model,
    }
    used = int(labels.habitat.count())
    shown = table.loc[:, :"bottom"].round({"share": 3})
    return Outcome(page(result, plankton, model), written, shown, used, len(labels) - used)
