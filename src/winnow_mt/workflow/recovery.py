"""Several runs in one directory, from any host: one after a kill, or side by side."""

import sys
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import ClassVar

from filelock import Timeout

from winnow_mt.runtime.locks import LEASE_SECONDS, SILENT_SECONDS, lease, locked
from winnow_mt.workflow.internals import clear_killed_run, has_locks

LIVE = (
    "Another run is live in this directory. If this one needs the same files, it will stop: "
    "wait for the other to end, and do not use --unlock or --rerun-incomplete."
)


class Presence:
    """A run's lease in Snakemake's `folder`, by which later runs tell it from a killed one."""

    _own: ClassVar[set[str]] = set()  # a workflow may use Winnow as a module more than once

    def __init__(self, folder: Path, roots: Sequence[str]) -> None:
        """Unfinished outputs are deleted only under `roots`: others are not Winnow's."""
        self.folder, self.roots = folder, roots
        self._gate = ExitStack()

    @contextmanager
    def running(self, holds_gate: bool) -> Iterator[None]:
        """Clear what a killed run left, unless another is live, and show that this one is.

        Snakemake looks for another run's locks and then writes its own, so two that start at the
        same moment could both go on. `holds_gate` keeps others back until `open_gate` is called.
        """
        name = uuid.uuid4().hex
        with self._gate:
            self._gate.enter_context(locked(self.folder / "gate"))
            self._recover()
            self._own.add(name)
            with locked(self.folder / "runs" / name):
                if not holds_gate:
                    self.open_gate()
                yield

    def open_gate(self) -> None:
        self._gate.close()

    def _recover(self) -> None:
        others = [path for path in self.folder.glob("runs/*") if path.name not in self._own]
        if not any(_is_live(path) for path in others if path.name.isalnum()):
            clear_killed_run(self.folder, self.roots)
        elif has_locks(self.folder):
            print(LIVE, file=sys.stderr)


def _is_live(path: Path) -> bool:
    """Wait until the run renews its lease, or loses it. A dead one on this host does so at once."""
    lock, started, has_told = lease(path), time.monotonic(), False
    renewed = _renewal(path)
    while True:
        with suppress(Timeout), lock.acquire(timeout=0.2):
            return False
        if _renewal(path) not in (renewed, None):
            return True
        if time.monotonic() - started > SILENT_SECONDS and not has_told:
            print(
                f"Waiting up to {LEASE_SECONDS} s for a sign of the last run in this directory",
                file=sys.stderr,
            )
            has_told = True


def _renewal(path: Path) -> int | None:
    with suppress(FileNotFoundError):
        path.read_bytes()  # opening a file makes NFS ask the server for its time
        return path.stat().st_mtime_ns
    return None
