"""What a command may set up for its whole process, and the Python interface must not."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from winnow_mt.runtime.processes import spare_pandas

if TYPE_CHECKING:
    from winnow_mt.config.schema import Config
    from winnow_mt.pipeline.runner import Runner


def prepare_process(store: Path | None) -> None:
    # Unwind when a scheduler cancels the job, so that finished work reaches the store.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if store:  # PyTorch's default is a temporary folder, which the next node would not have
        os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", str(store.absolute() / "kernels"))


@contextmanager
def command_runner(config: "Config", cores: int | None) -> Iterator["Runner"]:
    """A runner whose progress goes to standard error, since a result may go to standard output."""
    from winnow_mt.runtime.progress import Outlet, reporting
    from winnow_mt.tasks.workspace import new_runner

    spare_pandas()
    prepare_process(config.store)
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    runner = new_runner(cores, keeps_models=False)
    try:
        with reporting(Outlet(sys.stderr)):
            yield runner
    finally:
        runner.session.free()
