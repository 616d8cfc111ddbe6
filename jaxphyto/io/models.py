"""Saved models: `model.json` beside an Orbax checkpoint of numeric arrays. No code is stored."""

import hashlib
import json
from importlib import import_module
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from jaxphyto import __version__
from jaxphyto.core.errors import InputError
from jaxphyto.core.model import Model, State
from jaxphyto.io.folders import new_folder, write_marker

FORMAT_VERSION = 1
_MARKER = "model.json"
_KINDS = {
    "growth": ("jaxphyto.recovery.model", "GrowthModel"),
    "ensemble": ("jaxphyto.response.ensemble", "NeuralEnsemble"),
    "forecaster": ("jaxphyto.forecast.forecaster", "Forecaster"),
    "habitats": ("jaxphyto.habitats.model", "HabitatModel"),
    "cascade": ("jaxphyto.cascade.model", "CascadeForest"),
}


def save(model: Model, path: str | PathLike[str], *, overwrite: bool = False) -> None:
    """Write a fitted model to the folder `path`."""
    if getattr(model, "kind", None) not in _KINDS:
        raise InputError(f"A {type(model).__name__} is not a model. For a result, save its .model.")
    state = model.to_state()
    with new_folder(Path(path), _MARKER, overwrite) as folder:
        _require_room(folder, sum(each.nbytes for each in state.arrays.values()))
        try:
            _checkpointer().save(folder / "arrays", state.arrays)
        except ValueError as error:  # as TensorStore reports a full disk
            raise OSError("its arrays could not be stored; the disk may be full") from error
        for receipt in folder.glob("arrays/commit_success.txt"):
            receipt.write_text("")  # Orbax puts the folder's full path there, and models get shared
        record = {
            "format_version": FORMAT_VERSION,
            "written_by": __version__,
            "kind": model.kind,
            "settings": state.settings,
            "sha256": _checksum(state.settings, folder),
        }
        write_marker(folder, _MARKER, record)


def load(path: str | PathLike[str]) -> Any:
    """Read a model from its own folder, or from the output folder that holds it."""
    folder = Path(path).resolve()
    if (folder / "model" / _MARKER).is_file():
        folder /= "model"
    if not (folder / _MARKER).is_file():
        raise InputError(f"{path} is not a saved model: it is no folder with a {_MARKER}.")
    try:
        record = json.loads((folder / _MARKER).read_text(encoding="utf-8"))
        if record["format_version"] > FORMAT_VERSION or record["kind"] not in _KINDS:
            raise InputError(f"{path} was saved by a newer jaxphyto. Upgrade to open it.")
        if _checksum(record["settings"], folder) != record["sha256"]:
            raise ValueError("its checksum does not match")
        state = State(record["settings"], _checkpointer().restore(folder / "arrays"))
        module, name = _KINDS[record["kind"]]
        return getattr(import_module(module), name).from_state(state)
    except InputError:
        raise
    except Exception as error:  # Orbax reports damage through many unrelated types
        raise InputError(
            f"The model in {path} is damaged or was altered. Copy it again, or fit it again."
        ) from error


def _require_room(folder: Path, size: int) -> None:
    """Tried first, because Orbax's threads print tracebacks when the disk fills under them."""
    with TemporaryFile(dir=folder) as file:
        file.write(bytes(size + 2**16))


def _checkpointer() -> Any:
    import orbax.checkpoint as ocp

    return ocp.PyTreeCheckpointer()


def _checksum(settings: dict, folder: Path) -> str:
    """Checked before Orbax reads anything, since it loads a flipped byte without complaint."""
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode())
    files = (path for path in (folder / "arrays").rglob("[!.]*") if path.is_file())
    for name in sorted(path.relative_to(folder).as_posix() for path in files):
        digest.update(name.encode() + hashlib.sha256((folder / name).read_bytes()).digest())
    return digest.hexdigest()
