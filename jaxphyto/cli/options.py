"""Options that mean the same in every command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from jaxphyto.core import variables
from jaxphyto.core.errors import InputError

_LIGHT, _OUTPUT = "Light", "Output"

Files = Annotated[list[Path], Argument(help="CSV or netCDF files.", metavar="FILE...")]
Target = Annotated[str, Option(help="The biomass, chlorophyll or growth rate.", metavar="NAME")]
Level = Annotated[
    float | None, Option(help="The depth to use on a grid, in its units. Default: the top.")
]
Light = Annotated[
    str | None,
    Option(help="The variable that holds light.", metavar="NAME", rich_help_panel=_LIGHT),
]
MixedLayerDepth = Annotated[
    str | None,
    Option(
        help="Take --light as surface light, and average it over the depth in this variable.",
        metavar="NAME",
        rich_help_panel=_LIGHT,
    ),
]
Shortwave = Annotated[
    bool,
    Option(
        "--shortwave",
        help="Take --light as total shortwave, of which 0.43 is visible.",
        rich_help_panel=_LIGHT,
    ),
]
Attenuation = Annotated[
    float, Option(help="How fast light fades with depth, per metre.", rich_help_panel=_LIGHT)
]
Out = Annotated[Path, Option(help="The folder to write.", metavar="DIR", rich_help_panel=_OUTPUT)]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace an earlier result there.", rich_help_panel=_OUTPUT)
]
Seed = Annotated[
    int, Option(min=0, max=2**32 - 1, help="For all that is random.", rich_help_panel=_OUTPUT)
]


def described_light(
    light: str | None, mixed_layer_depth: str | None, shortwave: bool, attenuation: float
) -> variables.Light | None:
    if light:
        return variables.Light(light, mixed_layer_depth, shortwave, attenuation)
    if mixed_layer_depth or shortwave:
        raise InputError("--mixed-layer-depth and --shortwave describe --light. Give that too.")
    return None
