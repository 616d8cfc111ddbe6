"""Options that mean the same in every command."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from jaxphyto.core import variables
from jaxphyto.core.errors import InputError

_LIGHT, _OUTPUT = "Light", "Output"


def option(help: str, panel: str | None = None, metavar: str | None = "NAME") -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel=panel)


def flag(name: str, help: str, panel: str | None = None) -> Any:
    """An option that takes no value."""
    return Option(name, help=help, metavar=" ", rich_help_panel=panel)


Files = Annotated[list[Path], Argument(help="CSV or netCDF files.", metavar="FILE...")]
Target = Annotated[str, Option(help="The biomass, chlorophyll or growth rate.", metavar="NAME")]
Level = Annotated[
    float | None, Option(help="The depth to use on a grid, in its units. Default: the top.")
]
Percentiles = Annotated[
    list[float] | None,
    Option(help="Where the other predictors are held. Repeat for more. Default: 25, 50, 75."),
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
    bool, flag("--shortwave", "Take --light as total shortwave, of which 0.43 is visible.", _LIGHT)
]
Attenuation = Annotated[
    float, Option(help="How fast light fades with depth, per metre.", rich_help_panel=_LIGHT)
]
Taxa = Annotated[
    list[str] | None, Option(help="A column of plankton density. Repeat for more.", metavar="NAME")
]
Volume = Annotated[
    str | None,
    Option(help="Of each sample, in the unit that densities are per.", metavar="NUMBER|NAME"),
]
Out = Annotated[Path, Option(help="The folder to write.", metavar="DIR", rich_help_panel=_OUTPUT)]
Overwrite = Annotated[bool, flag("--overwrite", "Replace an earlier result there.", _OUTPUT)]
Seed = Annotated[
    int, Option(min=0, max=2**32 - 1, help="For all that is random.", rich_help_panel=_OUTPUT)
]


def numbers_by_name(option: str, texts: list[str] | None) -> dict[str, float]:
    numbers = {}
    for text in texts or ():
        name, _, value = text.rpartition("=")
        try:
            numbers[name.strip()] = float(value)
        except ValueError:
            raise InputError(f"{option} takes NAME=VALUE with a number, not {text!r}.") from None
    return numbers


def described_light(
    light: str | None, mixed_layer_depth: str | None, shortwave: bool, attenuation: float
) -> variables.Light | None:
    if light:
        return variables.Light(light, mixed_layer_depth, shortwave, attenuation)
    if mixed_layer_depth or shortwave:
        raise InputError("--mixed-layer-depth and --shortwave describe --light. Give that too.")
    return None
