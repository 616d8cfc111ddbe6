"""jaxphyto recover"""

from typing import Annotated, Literal

from typer import Option

import jaxphyto
from jaxphyto.cli import options
from jaxphyto.cli.runner import Outcome
from jaxphyto.core.errors import InputError

_BLING, _MORE = "BLING", "More on uncertainty"


def recover(
    *,
    files: options.Files,
    target: options.Target,
    nutrient: Annotated[
        list[str] | None, Option(help="A limiting nutrient. Repeat for more.", metavar="NAME")
    ] = None,
    light: options.Light,
    by: Annotated[
        list[str] | None, Option(help="Fit each group on its own. Repeat to nest.", metavar="NAME")
    ] = None,
    loss: Annotated[bool, options.flag("--loss", "Fit a subtracted loss, and report R*.")] = False,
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
    light_cycle: Annotated[
        Literal["auto", "steady", "diurnal"],
        Option(
            help="diurnal takes light as means of whole days. auto tries both.",
            rich_help_panel="Light",
        ),
    ] = "auto",
    law: Annotated[Literal["limitation", "bling"], Option(help="The law to fit.")] = "limitation",
    temperature: Annotated[
        str | None,
        Option(help="The variable that holds it.", metavar="NAME", rich_help_panel=_BLING),
    ] = None,
    free: Annotated[
        list[str] | None,
        Option(help="A further constant to fit.", metavar="NAME", rich_help_panel=_BLING),
    ] = None,
    smoothing: Annotated[
        Literal["auto", "source", "paper"],
        Option(help="The order of smoothing.", rich_help_panel=_BLING),
    ] = "auto",
    target_kind: Annotated[
        Literal["auto", "biomass", "chlorophyll"],
        Option(help="auto goes by the target's name and units.", rich_help_panel=_BLING),
    ] = "auto",
    profile: Annotated[
        bool, options.flag("--profile", "Trace profile-likelihood curves.", _MORE)
    ] = False,
    posterior: Annotated[
        bool, options.flag("--posterior", "Sample the posterior with NUTS.", _MORE)
    ] = False,
    prior: Annotated[
        list[str] | None,
        Option(
            help="A log-normal prior with 95% in this range. Implies --posterior.",
            metavar="NAME=LOW:HIGH",
            rich_help_panel=_MORE,
        ),
    ] = None,
    draws: Annotated[
        int, Option(min=20, help="In each of four chains.", rich_help_panel=_MORE)
    ] = 500,
    level: options.Level = None,
    max_rows: options.MaxRows = None,
    scheduler: options.Scheduler = None,
    read: options.Reading,
    seed: options.Seed = 0,
) -> Outcome:
    """Fit half-saturation constants, with 95% intervals."""
    from jaxphyto.io.output import shaped_like
    from jaxphyto.report.recovery import page

    priors = dict(map(_prior, prior or ()))
    data = read(*files)
    result = jaxphyto.recover(
        data,
        target,
        nutrient or (),
        light.described(),
        by=by or (),
        loss=loss,
        fix=options.numbers_by_name("--fix", fix),
        errors=errors,
        colimitation=colimitation,
        light_cycle=light_cycle,
        law=law,
        temperature=temperature,
        free=free or (),
        smoothing=smoothing,
        target_kind=target_kind,
        level=level,
        max_rows=max_rows,
        scheduler=scheduler,
        seed=seed,
    )
    profiles = result.profiles() if profile else None
    sampled = result.posterior(priors, draws=draws, seed=seed) if posterior or priors else None
    arrays = [result.fitted, result.residuals, result.limiting]
    written = {
        "constants.csv": result.constants,
        "fit.csv": result.fit,
        "light_cycles.csv": result.light_cycles,
        "profiles.csv": profiles,
        "posterior.csv": sampled and sampled.summary,
        "posterior.nc": sampled and sampled.draws,
        "model": result.model,
        **shaped_like(data, "fitted", [each for each in arrays if each is not None]),
    }
    report, shown = page(result, profiles, sampled), result.constants.drop(columns="meaning")
    if sampled:
        ends = sampled.summary[["median", "lower", "upper"]].add_prefix("posterior_")
        shown = shown.drop(columns="reason").join(ends).join(shown.reason)
    return Outcome(report, written, shown, len(result.samples), result.samples.dropped)


def _prior(text: str) -> tuple[str, tuple[float, float]]:
    name, _, ends = text.rpartition("=")
    try:
        low, high = map(float, ends.split(":"))
    except ValueError:
        raise InputError(
            f"--prior takes NAME=LOW:HIGH, such as k_fe=1e-10:5e-10, not {text!r}."
        ) from None
    return name.strip(), (low, high)
