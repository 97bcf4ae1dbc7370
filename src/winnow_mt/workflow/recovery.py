"""Several runs in one directory: one after a kill, or side by side."""

import fcntl
import os
import shutil
import sys
from base64 import urlsafe_b64decode
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

LIVE = (
    "Another run is live in this directory. If this one needs the same files, it will stop: "
    "wait for the other to end, and do not use --unlock or --rerun-incomplete."
)


def wait_to_start(folder: Path) -> BinaryIO:
    """Hold other runs back until the returned file is closed.

    Snakemake looks for another run's locks and then writes its own, so two that start at the same
    moment could both go on.
    """
    folder.mkdir(exist_ok=True)
    gate = (folder / "starting").open("ab")
    with suppress(OSError):  # the file system has no such locks
        fcntl.flock(gate, fcntl.LOCK_EX)
    return gate


def recover(folder: Path, roots: Iterable[str]) -> None:
    """If no other run is live, clear what a killed one left in Snakemake's `folder` and in `roots`.

    A live run holds a shared lock that ends with its process, unlike Snakemake's own.
    """
    folder.mkdir(exist_ok=True)
    descriptor = os.open(folder / "running", os.O_RDWR | os.O_CREAT)  # open until this run ends
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        shutil.rmtree(folder / "locks", ignore_errors=True)
        _delete_unfinished(folder / "incomplete", list(roots))
    except BlockingIOError:
        if any(folder.glob("locks/*")):
            print(LIVE, file=sys.stderr)
    except OSError:  # the file system has no such locks
        pass
    with suppress(OSError):
        fcntl.flock(descriptor, fcntl.LOCK_SH)


def _delete_unfinished(markers: Path, roots: list[str]) -> None:
    """A marker's path is that of a job's output in Base64, with @ before each folder's name."""
    for marker in [path for path in markers.rglob("*") if path.is_file()]:
        encoded = "".join(part.removeprefix("@") for part in marker.relative_to(markers).parts)
        with suppress(ValueError):  # a temporary file of Snakemake's
            output = Path(urlsafe_b64decode(encoded).decode())
            if any(map(output.is_relative_to, roots)):
                shutil.rmtree(output) if output.is_dir() else output.unlink(missing_ok=True)
                marker.unlink()
