"""The one runner: it owns the output folder, run.json, the report and the exit status."""

import hashlib
import json
import platform
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from jaxphyto.core.errors import InputError
from jaxphyto.core.progress import progress
from jaxphyto.io.folders import new_folder, write_marker

if TYPE_CHECKING:
    from jaxphyto.report.page import Page

_MARKER = "run.json"
_LIBRARIES = ("jaxphyto", "jax", "numpy", "pandas", "xarray", "scikit-learn")
_PRINTED_ROWS = 24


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
    command: str, arguments: Mapping[str, Any], inputs: Sequence[Path], work: Callable[[], Outcome]
) -> None:
    """Do the work and write its outcome to `arguments["out"]`. Bad input exits with status 2."""
    out, started = Path(arguments["out"]), time.perf_counter()
    try:
        if inside := [path for path in inputs if path.resolve().is_relative_to(out.resolve())]:
            raise InputError(f"The output folder {out} holds the input {inside[0]}. Name another.")
        with new_folder(out, _MARKER, arguments["overwrite"]) as folder:
            outcome = work()
            with progress("Writing results"):
                _write(outcome, folder)
            record = {
                "command": command,
                "arguments": json.loads(json.dumps(arguments, default=str)),
                "versions": {"python": platform.python_version()}
                | {name: version(name) for name in _LIBRARIES},
                "inputs": [{"path": str(path), "sha256": _sha256(path)} for path in inputs],
                "rows_used": outcome.rows_used,
                "rows_dropped": outcome.rows_dropped,
                "verdict": outcome.page.lead,
                "notes": list(outcome.page.notes),
                "seconds": round(time.perf_counter() - started, 2),
            }
            write_marker(folder, _MARKER, record)
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        raise SystemExit(2) from None
    _print(outcome, out)


def _write(outcome: Outcome, folder: Path) -> None:
    from jaxphyto.io.models import save
    from jaxphyto.io.tables import write_table

    for name, content in outcome.files.items():
        if content is None:
            continue
        if name.endswith(".csv"):
            write_table(content, folder / name)
        elif name.endswith(".nc"):
            names = {each: str(each).replace("/", "_per_") for each in content.data_vars}
            content.rename(names).drop_encoding().to_netcdf(folder / name)
        else:
            save(content, folder / name)
    (folder / "report.html").write_text(outcome.page.html(), encoding="utf-8")


def _print(outcome: Outcome, out: Path) -> None:
    from jaxphyto.report.page import cell_text

    if outcome.shown is not None:
        print(outcome.shown.head(_PRINTED_ROWS).map(cell_text).to_string(index=False))
        more = len(outcome.shown) - _PRINTED_ROWS
        print(f"... and {more:,} more rows\n" if more > 0 else "")
    print(outcome.page.lead, *outcome.page.notes, f"Report: {out / 'report.html'}", sep="\n")


def _sha256(path: Path) -> str:
    """Of a file, or of a saved model's model.json, which holds the checksum of the rest."""
    with (next(path.rglob("model.json")) if path.is_dir() else path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
