"""From a function that returns an `Outcome` to a command."""

from collections.abc import Callable
from dataclasses import is_dataclass
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Any, NewType

from jaxphyto.cli import options
from jaxphyto.cli.runner import Outcome, clear_errors, run, show

Folder = NewType("Folder", Path)  # for a command that writes as it goes, and takes it as `folder`


def command(work: Callable[..., Outcome]) -> Callable[..., None]:
    """With the options of every output folder. All arguments that are paths count as inputs."""
    name, own = work.__name__, _parameters(work)

    def output(
        out: options.Out = Path("results", name),
        overwrite: options.Overwrite = False,
        seed: options.Seed = 0,
    ) -> None: ...

    def invoke(**given: Any) -> None:
        values = (given[each] for each in own)
        listed = (each for value in values for each in (value if type(value) is list else [value]))
        inputs = [each for each in listed if isinstance(each, Path)]
        run(name, given, inputs, lambda folder: _called(work, given | {"folder": folder}))

    return _like(invoke, work, own | _parameters(output))


def printing_command(work: Callable[..., object]) -> Callable[..., None]:
    """One that writes no files."""

    def invoke(**given: Any) -> None:
        with clear_errors():
            show(_called(work, given))

    return _like(invoke, work, _parameters(work))


def _parameters(function: Callable) -> dict[str, Parameter]:
    """A parameter that is a dataclass stands for its fields, so that commands can share options."""
    flat = dict[str, Parameter]()
    for name, each in signature(function).parameters.items():
        if each.annotation is Folder:
            continue
        group: Any = each.annotation
        keyword = each.replace(kind=Parameter.KEYWORD_ONLY)
        flat |= _parameters(group) if is_dataclass(each.annotation) else {name: keyword}
    return flat


def _called(function: Callable, given: dict[str, Any]) -> Any:
    kinds: dict[str, Any] = {n: p.annotation for n, p in signature(function).parameters.items()}
    return function(
        **{n: _called(kinds[n], given) if is_dataclass(k) else given[n] for n, k in kinds.items()}
    )


def _like(invoke: Any, work: Callable, parameters: dict[str, Parameter]) -> Callable[..., None]:
    invoke.__name__, invoke.__doc__ = work.__name__, work.__doc__
    invoke.__signature__ = Signature(list(parameters.values()))
    invoke.__annotations__ = {name: each.annotation for name, each in parameters.items()}
    return invoke
