"""Writing files whole or not at all, and naming things by their content."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from winnow_mt.errors import WinnowError


def default_cache() -> Path:
    """The folder in which the commands keep their work."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("WINNOW_CACHE") or home / "winnow")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a name to write a file or folder to; it becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        descriptor = os.open(partial, os.O_RDONLY)
        try:
            os.fsync(descriptor)  # or a crash could leave an empty file under the final name
        finally:
            os.close(descriptor)
        if path.is_file():
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        if partial.is_dir():
            shutil.rmtree(partial)
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_bytes(text.encode())


def check_output(output: Path | None, inputs: Iterable[Path | str]) -> None:
    """Refuse now what would fail, or do harm, after the work is done."""
    if output is None:
        return
    if output.is_dir():
        raise WinnowError(f"{output} is a folder; name a file to write")
    if output.exists() and any(os.path.exists(p) and output.samefile(p) for p in inputs):
        raise WinnowError(f"{output} is also an input; name another file to write")
    folder = next(parent for parent in output.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(output if output.exists() else folder, os.W_OK)):
        raise WinnowError(f"cannot write {output}")


def digest(*values: object) -> str:
    """A 128-bit name for values that JSON can hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


def file_stamp(path: Path) -> str:
    """Changes whenever the file does, and is quick to compute."""
    status = path.stat()
    return digest(str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def folder_digest(folder: Path) -> str:
    return digest({path.name: file_digest(path) for path in folder.iterdir()})
