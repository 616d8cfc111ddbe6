"""Options that mean the same in every command."""

from dataclasses import asdict, astuple, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import jaxphyto
from jaxphyto.core import variables
from jaxphyto.core.errors import InputError

_LIGHT, _READING, _LARGE, _OUTPUT = "Light", "Reading", "Large data", "Output"


def option(help: str, panel: str | None = None, metavar: str | None = "NAME") -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel=panel)


def flag(name: str, help: str, panel: str | None = None) -> Any:
    """An option that takes no value."""
    return Option(name, help=help, metavar=" ", rich_help_panel=panel)


Files = Annotated[list[Path], Argument(help="Tables or grids.", metavar="FILE...")]
Target = Annotated[str, Option(help="The biomass, chlorophyll or growth rate.", metavar="NAME")]
Level = Annotated[
    float | None, Option(help="The depth to use on a grid, in its units. Default: the top.")
]
Percentiles = Annotated[
    list[float] | None,
    Option(help="Where the other predictors are held. Repeat for more. Default: 25, 50, 75."),
]
MaxRows = Annotated[
    int | None, option("Of more rows, a random sample of this many is used.", _LARGE, "N")
]
Scheduler = Annotated[str | None, option("Of a Dask cluster to work on.", _LARGE, "ADDRESS")]
Same = Annotated[
    list[str] | None, option("Two names of one variable. Repeat for more.", metavar="NAME=NAME")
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


@dataclass(frozen=True)
class Light:
    light: Annotated[str | None, option("The variable that holds light.", _LIGHT)] = None
    mixed_layer_depth: Annotated[
        str | None,
        option("Take --light as surface light, and average it over this depth.", _LIGHT),
    ] = None
    shortwave: Annotated[
        bool, flag("--shortwave", "Take --light as total shortwave: 0.43 is visible.", _LIGHT)
    ] = False
    attenuation: Annotated[float, option("How fast it fades, per metre.", _LIGHT, "X")] = 0.04

    def described(self) -> variables.Light | None:
        if self.light:
            return variables.Light(*astuple(self))
        if self.mixed_layer_depth or self.shortwave:
            raise InputError("--mixed-layer-depth and --shortwave describe --light. Give that too.")
        return None


@dataclass(frozen=True)
class Reading:
    """Call it to read files."""

    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, option("Of dates such as 03/04/20.", _READING, None)
    ] = None
    decimal: Annotated[
        Literal["point", "comma"] | None, option("The mark, if 1,234 is unclear.", _READING, None)
    ] = None
    sheet: Annotated[str | None, option("Of a workbook with several tables.", _READING)] = None

    def __call__(self, *files: Path) -> Any:
        return jaxphyto.read(*files, **asdict(self))


def name_pair(text: str) -> tuple[str, str]:
    one, _, other = text.partition("=")
    if not (one and other):
        raise InputError(f"--same takes NAME=NAME, such as ocn_sur_PO4=po4, not {text!r}.")
    return one, other
