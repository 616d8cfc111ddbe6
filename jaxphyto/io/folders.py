"""Folders that appear whole or not at all."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jaxphyto.core.errors import InputError

_SCRATCH = ".jaxphyto-partial"


@contextmanager
def new_folder(path: Path, marker: str, overwrite: bool) -> Iterator[Path]:
    """Yield a scratch folder, which takes the place of `path` once the block succeeds.

    `marker` names the JSON file by which an earlier folder of ours is known. That file must
    list, under "contents", what the folder holds; see `write_marker`.
    """
    path = path.resolve()
    if Path.cwd().resolve().is_relative_to(path):
        raise InputError(f"{path} holds the folder that you are working in. Name a new one.")
    scratch = path.with_name(f".{path.name[:60]}{_SCRATCH}")
    new, old = scratch / "new", scratch / "old"
    with _alone_in(scratch, path):
        _put_back(old, path)  # a process may have been killed between the two moves below
        for leftover in (new, old):
            shutil.rmtree(leftover, ignore_errors=True)
        _check_replaceable(path, marker, overwrite)
        new.mkdir()
        try:
            yield new
            _check_replaceable(path, marker, overwrite)  # the work may have taken a while
            if path.exists():
                path.rename(old)
            new.rename(path)
        finally:
            _put_back(old, path)


@contextmanager
def _alone_in(scratch: Path, path: Path) -> Iterator[None]:
    """The system frees the lock of a killed process, which tells its leftovers from live work."""
    from filelock import FileLock, Timeout

    lock = FileLock(scratch / "lock", timeout=0)
    try:
        scratch.mkdir(0o700, parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"Another run is writing {path}. Wait, or name a new folder.") from None
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Choose another folder."
        ) from error
    try:
        yield
    except OSError as error:
        if path.parent.parent.name.endswith(_SCRATCH):  # the outer folder's name says more
            raise
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Nothing there was changed. "
            "Make room, or choose another folder."
        ) from error
    finally:
        lock.release()
        if path.exists() or not (scratch / "old").exists():
            shutil.rmtree(scratch, ignore_errors=True)


def _put_back(old: Path, path: Path) -> None:
    if old.exists() and not path.exists():
        old.rename(path)


def write_marker(folder: Path, marker: str, record: dict) -> None:
    """Write the JSON file that marks a folder as ours. Call this last."""
    contents = sorted({marker, *_contents(folder)})
    text = json.dumps({"program": "jaxphyto", **record, "contents": contents}, indent=2)
    (folder / marker).write_text(text + "\n", encoding="utf-8")


def _contents(folder: Path) -> set[str]:
    entries = (entry for entry in folder.rglob("*") if entry.name != ".DS_Store")
    return {entry.relative_to(folder).as_posix() for entry in entries}


def _check_replaceable(path: Path, marker: str, overwrite: bool) -> None:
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
