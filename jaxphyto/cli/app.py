"""The jaxphyto command."""

import io
import sys
from typing import Annotated

import typer

from jaxphyto import __version__
from jaxphyto.cli.cascade import cascade
from jaxphyto.cli.compare import compare
from jaxphyto.cli.explain import explain
from jaxphyto.cli.forecast import forecast, hindcast
from jaxphyto.cli.habitats import habitats
from jaxphyto.cli.predict import predict
from jaxphyto.cli.recover import recover

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (recover, explain, forecast, hindcast, habitats, cascade, predict, compare):
    app.command(no_args_is_help=True)(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"jaxphyto {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """Models of plankton, lakes and seagrass, fitted to your own files."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # names must not crash a terminal that lacks them
        sys.stdout.reconfigure(errors="replace")
    app(prog_name="jaxphyto")
