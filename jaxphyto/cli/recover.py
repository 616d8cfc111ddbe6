"""jaxphyto recover"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

import jaxphyto
from jaxphyto.cli import options
from jaxphyto.cli.runner import Outcome, run
from jaxphyto.core.errors import InputError


def recover(
    files: options.Files,
    target: options.Target,
    nutrient: Annotated[
        list[str] | None, Option(help="A limiting nutrient. Repeat for more.", metavar="NAME")
    ] = None,
    light: options.Light = None,
    mixed_layer_depth: options.MixedLayerDepth = None,
    shortwave: options.Shortwave = False,
    attenuation: options.Attenuation = 0.04,
    by: Annotated[
        list[str] | None, Option(help="Fit each group on its own. Repeat to nest.", metavar="NAME")
    ] = None,
    loss: Annotated[bool, Option("--loss", help="Fit a subtracted loss, and report R*.")] = False,
    fix: Annotated[
        list[str] | None, Option(help="Hold a constant, in the data's units.", metavar="NAME=VALUE")
    ] = None,
    errors: Annotated[
        Literal["absolute", "relative"], Option(help="Which errors are squared and summed.")
    ] = "absolute",
    colimitation: Annotated[
        Literal["auto", "liebig", "multiplicative"],
        Option(help="How nutrients combine. auto is Liebig unless that fits clearly worse."),
    ] = "auto",
    level: options.Level = None,
    out: options.Out = Path("results/recover"),
    overwrite: options.Overwrite = False,
    seed: options.Seed = 0,
) -> None:
    """Fit half-saturation constants, with 95% intervals."""
    arguments = dict(locals())

    def work() -> Outcome:
        from jaxphyto.io.shaped import shaped_like
        from jaxphyto.report.recovery import page

        data = jaxphyto.read(*files)
        result = jaxphyto.recover(
            data,
            target,
            nutrient or (),
            options.described_light(light, mixed_layer_depth, shortwave, attenuation),
            by=by or (),
            loss=loss,
            fix=dict(map(_fixed_constant, fix or ())),
            errors=errors,
            colimitation=colimitation,
            level=level,
            seed=seed,
        )
        written = {"constants.csv": result.constants, "fit.csv": result.fit, "model": result.model}
        arrays = [each for each in (result.fitted, result.limiting) if each is not None]
        written |= shaped_like(data, "fitted", arrays)
        shown = result.constants.drop(columns="meaning")
        return Outcome(page(result), written, shown, len(result.samples), result.samples.dropped)

    run("recover", arguments, files, work)


def _fixed_constant(text: str) -> tuple[str, float]:
    name, _, value = text.rpartition("=")
    try:
        return name.strip(), float(value)
    except ValueError:
        raise InputError(f"--fix takes NAME=VALUE, such as scale=1.9e-6, not {text!r}.") from None
