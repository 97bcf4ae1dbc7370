"""Sharing one machine's GPUs among jobs."""

import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from winnow_mt.errors import WinnowError
from winnow_mt.runtime.gpus import DEVICE, Gpu, exposing, gpu_fault, visible_gpus, wanted_device
from winnow_mt.runtime.progress import notify

POLL_SECONDS = 0.5


@contextmanager
def claimed(count: int) -> Iterator[None]:
    """Give this process `count` GPUs and hide the rest. It may then not fall back to the CPU."""
    if wanted_device() == "cpu":
        yield
        return
    gpus = visible_gpus()
    if len(gpus) < count and (fault := gpu_fault()):
        raise WinnowError(
            f"this job was given a GPU that it cannot use: {fault}. On a cluster, choose other "
            "nodes by the partition, gpu or constraint of cluster.large and cluster.small"
        )
    os.environ[DEVICE] = "cuda"
    with held(gpus, min(count, len(gpus))) as taken:
        if taken:  # or nvidia-smi is missing, as in some containers
            os.environ.update(exposing(taken))
        yield


@contextmanager
def held(gpus: Sequence[Gpu], count: int) -> Iterator[list[Gpu]]:
    """Wait for `count` of `gpus` that none of this user's other jobs holds."""
    locks, has_waited = _locks(), False
    while True:
        with ExitStack() as stack:
            taken: list[Gpu] = []
            with FileLock(locks / "turn"):  # so that two jobs never each hold half of their need
                for gpu in gpus:
                    with suppress(Timeout):
                        if len(taken) < count:
                            path = locks / gpu.uuid.replace("/", "-")
                            stack.enter_context(FileLock(path, timeout=0, thread_local=False))
                            taken.append(gpu)
                if len(taken) < count:
                    stack.close()
            if len(taken) == count:
                yield taken
                return
        if not has_waited:
            notify("Waiting for a GPU that another Winnow job holds")
        has_waited = True
        (locks / "waiting").touch()
        time.sleep(POLL_SECONDS)


def is_gpu_wanted() -> bool:
    """Whether another job is waiting for a GPU now."""
    with suppress(FileNotFoundError):
        return time.time() - (_locks() / "waiting").stat().st_mtime < 2 * POLL_SECONDS
    return False


def _locks() -> Path:
    return Path(tempfile.gettempdir()) / f"winnow-gpus-{os.getuid()}"
