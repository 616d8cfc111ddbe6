"""Folders that appear whole or not at all."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from jaxphyto.core.errors import InputError


@contextmanager
def new_folder(path: Path, marker: str, overwrite: bool) -> Iterator[Path]:
    """Yield a scratch folder, which takes the place of `path` once the block succeeds.

    `marker` names the JSON file by which an earlier folder of ours is known. That file must
    list, under "contents", what the folder holds; see `write_marker`.
    """
    path = path.resolve()
    _check_replaceable(path, marker, overwrite)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = TemporaryDirectory(prefix=f".{path.name}-", dir=path.parent)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Choose another folder."
        ) from error
    with scratch:
        new, old = Path(scratch.name, "new"), Path(scratch.name, "old")
        new.mkdir()
        yield new
        _check_replaceable(path, marker, overwrite)  # the work may have taken a while
        if path.exists():
            path.rename(old)
        try:
            new.rename(path)
        except BaseException:
            if old.exists():
                old.rename(path)
            raise


def write_marker(folder: Path, marker: str, record: dict) -> None:
    """Write the JSON file that marks a folder as ours. Call this last."""
    contents = sorted({marker, *_contents(folder)})
    text = json.dumps({"program": "jaxphyto", **record, "contents": contents}, indent=2)
    (folder / marker).write_text(text + "\n", encoding="utf-8")


def _contents(folder: Path) -> set[str]:
    entries = (entry for entry in folder.rglob("*") if entry.name != ".DS_Store")
    return {entry.relative_to(folder).as_posix() for entry in entries}


def _check_replaceable(path: Path, marker: str, overwrite: bool) -> None:
    if path == Path.cwd().resolve() or path in Path.cwd().resolve().parents:
        raise InputError(f"{path} holds the folder that you are working in. Name a new one.")
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return
    try:
        record = json.loads((path / marker).read_text(encoding="utf-8"))
        ours = record["contents"] if record["program"] == "jaxphyto" else None
    except (OSError, ValueError, KeyError, TypeError):
        ours = None
    if ours is None:
        raise InputError(f"{path} exists and is not such a result of jaxphyto. Name a new folder.")
    if not overwrite:
        raise InputError(
            f"{path} holds an earlier result. Name a new folder, or replace it with --overwrite "
            "(overwrite=True in Python)."
        )
    if added := sorted(_contents(path) - set(ours)):
        raise InputError(
            f"{path} also holds {', '.join(added[:5])}, which jaxphyto did not write. "
            "Move that away, or name a new folder."
        )
