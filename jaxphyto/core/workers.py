"""Independent pieces of work, on this machine's cores or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, TypeAlias, TypeVar

from jaxphyto import __version__
from jaxphyto.core.errors import InputError

Scheduler: TypeAlias = Any  # a scheduler's address, a distributed.Client, or None for this machine
Result = TypeVar("Result")
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_PATIENCE = 30  # seconds


def mapped(
    function: Callable[[Any], Result],
    items: Iterable[Any],
    scheduler: Scheduler = None,
    threads: int = CORES,
) -> Iterator[Result]:
    """In order, so that results repeat exactly, and a few at a time, so that memory is bounded."""
    items = iter(items)
    first = list(islice(items, 2))
    if scheduler is None and len(first) < 2:  # in this thread, where it can be interrupted
        yield from map(function, first)
        return
    with connected(scheduler) as client:
        pool: Executor = client.get_executor(pure=False) if client else ThreadPoolExecutor(threads)
        ahead = 2 * max(1, sum(client.nthreads().values())) if client else threads
        pending = deque[Future]()
        try:
            for item in chain(first, items):
                pending.append(pool.submit(function, item))
                if len(pending) > ahead:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()
            pool.shutdown(wait=False)


@contextmanager
def connected(scheduler: Scheduler) -> Iterator[Any]:
    """A Dask client for an address. Anything else is passed through."""
    if not isinstance(scheduler, str):
        yield scheduler
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('A scheduler needs Dask. Install it with: pip install ".[dask]"') from None
    try:
        client = Client(scheduler, timeout=_PATIENCE / 3, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}. Check the address.") from error
    with client:
        try:
            client.wait_for_workers(1, _PATIENCE)
        except TimeoutError:
            raise InputError(f"The scheduler at {scheduler} has no workers. Start some.") from None
        theirs = client.run(lambda: __import__("jaxphyto").__version__, on_error="return")
        if set(map(str, theirs.values())) != {__version__}:
            raise InputError(
                f"Every worker at {scheduler} needs jaxphyto {__version__}. Install it."
            )
        yield client
