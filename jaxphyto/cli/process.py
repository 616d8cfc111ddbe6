"""What the command line sets up for its own process. The library changes none of this."""

import gc
import io
import os
import signal
import sys
import warnings
from importlib.metadata import version

import platformdirs

_CACHE_BYTES = 500_000_000


def prepare(arguments: list[str]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # names must not crash a terminal that lacks them
        sys.stdout.reconfigure(errors="replace")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so as to tidy up
    warnings.filterwarnings("ignore", "Glyph .* missing from")  # the box in the figure shows it
    gc.set_threshold(200_000)  # imports make many objects and little garbage
    eager = tuple(map(int, version("xarray").split(".")[:2])) <= (2026, 9)  # in importing Dask
    if eager and not any(each.startswith("--scheduler") for each in arguments):
        sys.modules.setdefault("dask", None)  # type: ignore[arg-type]
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # its own reserves 1 GB at once
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # others may share the GPU
    if folder := os.environ.get("JAX_COMPILATION_CACHE_DIR") or _private_cache():
        os.environ["JAX_COMPILATION_CACHE_DIR"] = folder
        os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")


def _private_cache() -> str | None:
    """Compiled code is run from it, so a folder that others could write to is not used."""
    folder = platformdirs.user_cache_path("jaxphyto")
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        found = folder.stat()
    except OSError:
        return None
    if os.name == "posix" and (found.st_uid != os.getuid() or found.st_mode & 0o077):
        return None
    os.environ.setdefault("JAX_COMPILATION_CACHE_MAX_SIZE", str(_CACHE_BYTES))
    return str(folder / "compiled") if os.access(folder, os.W_OK) else None
