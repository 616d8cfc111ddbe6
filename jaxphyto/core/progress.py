"""A progress bar for long work, shown only where someone is watching."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")


@cache
def _console() -> Any:
    from rich.console import Console

    return Console(stderr=True)


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances the bar. Without a total, the bar pulses."""
    if not sys.stderr.isatty():
        yield lambda amount: None
        return
    from rich.progress import Progress

    with Progress(console=_console(), transient=True) as bar:
        task = bar.add_task(description, total=total)
        yield lambda amount: bar.advance(task, amount)


def tracked(items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
    with progress(description, total) as advance:
        for item in items:
            advance(1)
            yield item
