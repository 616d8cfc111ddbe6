"""The jaxphyto command."""

import gc
import os
import sys
from typing import Annotated

import typer

from jaxphyto import __version__
from jaxphyto.cli.cascade import cascade
from jaxphyto.cli.command import command, printing_command
from jaxphyto.cli.compare import compare
from jaxphyto.cli.explain import explain
from jaxphyto.cli.forecast import forecast, hindcast
from jaxphyto.cli.habitats import habitats
from jaxphyto.cli.inspect import inspect
from jaxphyto.cli.predict import predict
from jaxphyto.cli.process import prepare
from jaxphyto.cli.recover import recover

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command(no_args_is_help=True)(printing_command(inspect))
for work in (recover, explain, forecast, hindcast, habitats, cascade, predict, compare):
    app.command(no_args_is_help=True)(command(work))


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
    prepare(sys.argv[1:])
    try:
        app(prog_name="jaxphyto")
    except SystemExit as stop:
        if stop.code in (130, 143):  # interrupted and tidied up: threads need not finish
            os._exit(stop.code)
        raise
    finally:
        gc.freeze()  # or Python would walk every object once more as it ends
