"""Locks that hold across the hosts of a shared file system, and that a killed holder loses.

Cluster file systems often lack flock, or keep it to one node. A lease needs neither: its holder
renews a file, which others take over once it stays unchanged, or at once if they see that the
holder's process is gone.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import SoftFileLease, Timeout

from winnow_mt.runtime.progress import notify

LEASE_SECONDS = 60  # every contender must use the same
RENEWAL_SECONDS = 2
SILENT_SECONDS = 5  # of waiting, before the user is told


def lease(path: Path) -> SoftFileLease:
    return SoftFileLease(path, lease_duration=LEASE_SECONDS, heartbeat_interval=RENEWAL_SECONDS)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold the lock file `path`, waiting for as long as another live process does."""
    lock = lease(path)
    try:
        lock.acquire(timeout=SILENT_SECONDS)
    except Timeout:
        notify(f"Waiting for another job to release {path}")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
