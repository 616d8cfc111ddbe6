"""The one runner: it owns the output folder, run.json, the report and the exit status."""

import hashlib
import json
import platform
import re
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TextIO

from jaxphyto import __version__
from jaxphyto.core.errors import InputError
from jaxphyto.core.progress import progress
from jaxphyto.io.folders import new_folder, write_marker

if TYPE_CHECKING:
    from jaxphyto.report.page import Page

_MARKER = "run.json"
_LIBRARIES = ("jax", "numpy", "pandas", "xarray", "scikit-learn")
_PRINTED_ROWS = 24
_MOST_HASHED = 4e9  # bytes. Reading all of an archive could take longer than the work


class Outcome(NamedTuple):
    """What a command made.

    Attributes:
        files: By name: a DataFrame for ".csv", xarray data for ".nc", a model for "model".
            None is not written.
        shown: The table to print, if any.
    """

    page: "Page"
    files: Mapping[str, Any]
    shown: Any
    rows_used: int
    rows_dropped: int


def run(
    command: str,
    arguments: Mapping[str, Any],
    inputs: Sequence[Path],
    work: Callable[[Path], Outcome],
) -> None:
    """Do the work and write its outcome to `arguments["out"]`. `work` is given the new folder."""
    out, started = Path(arguments["out"]), time.perf_counter()
    with clear_errors():
        if inside := [path for path in inputs if path.resolve().is_relative_to(out.resolve())]:
            raise InputError(f"The output folder {out} holds the input {inside[0]}. Name another.")
        with new_folder(out, _MARKER, arguments["overwrite"]) as folder:
            outcome = work(folder)
            with progress("Writing results"):
                _write(outcome, folder)
            record = {
                "command": command,
                "arguments": json.loads(json.dumps(arguments, default=str)),
                "versions": {"python": platform.python_version(), "jaxphyto": __version__}
                | {name: version(name) for name in _LIBRARIES},
                "inputs": [{"path": str(path), "sha256": _sha256(path)} for path in inputs],
                "rows_used": outcome.rows_used,
                "rows_dropped": outcome.rows_dropped,
                "verdict": outcome.page.lead,
                "notes": list(outcome.page.notes),
                "seconds": round(time.perf_counter() - started, 2),
            }
            write_marker(folder, _MARKER, record)
    _print(outcome, out)


@contextmanager
def clear_errors() -> Iterator[None]:
    """Bad input gets one message, and exits with status 2."""
    try:
        yield
    except BrokenPipeError:  # Typer ends quietly on it
        raise
    except (InputError, OSError, MemoryError) as error:
        cause = (
            "Out of memory. Use a part of the data." if isinstance(error, MemoryError) else error
        )
        show(f"Error: {cause}", file=sys.stderr)
        raise SystemExit(2) from None


def show(*lines: object, file: TextIO | None = None) -> None:
    """Text from users' files must not command their terminal."""
    text = "\n".join(map(str, lines))
    print(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text), file=file, flush=True)


def _write(outcome: Outcome, folder: Path) -> None:
    from jaxphyto.io.models import save
    from jaxphyto.io.output import write_table
    from jaxphyto.io.storing import write_grid

    writers: dict[str, Callable] = {".csv": write_table, ".nc": write_grid, "": save}
    for name, content in outcome.files.items():
        if content is not None:
            writers[Path(name).suffix](content, folder / name)
    (folder / "report.html").write_text(outcome.page.html(), "utf-8", errors="replace")


def _print(outcome: Outcome, out: Path) -> None:
    from jaxphyto.labelled.tables import cell_text

    if outcome.shown is not None:
        more = len(outcome.shown) - _PRINTED_ROWS
        table = outcome.shown.head(_PRINTED_ROWS).map(cell_text).to_string(index=False)
        show(table, f"... and {more:,} more rows\n" if more > 0 else "")
    show(outcome.page.lead, *outcome.page.notes, f"Report: {out / 'report.html'}")


def _sha256(path: Path) -> str | None:
    """Of a file, a store's files, or a saved model's model.json, which holds that of the rest."""
    files = [*path.glob("model/model.json"), *path.glob("model.json")][:1]
    files = files or sorted(each for each in (path, *path.rglob("*")) if each.is_file())
    if sum(each.stat().st_size for each in files) > _MOST_HASHED:
        return None
    digest = hashlib.sha256()
    for each in files:
        with each.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()
