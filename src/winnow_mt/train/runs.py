"""The folder in which a training keeps its checkpoints, and the process that writes them.

Snakemake deletes the outputs of a failed job, so no rule declares this folder. Its name is the
digest of the data and the settings, so a change can never resume a stale checkpoint.
"""

import json
import os
import shutil
import subprocess
import sys
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from winnow_mt.core.files import digest, write_text
from winnow_mt.errors import WinnowError
from winnow_mt.runtime.gpus import too_small
from winnow_mt.runtime.locks import locked

Point = dict[str, Any]  # of a learning curve
MEMORY_ADVICE = "lower the model's device_tokens (fairseq) or device_batch (trl), or set its lora"


class Run:
    def __init__(self, name: str, folder: Path) -> None:
        self.name, self.folder, self.path = name, folder, folder / "curve.json"
        self.curve: list[Point] = json.loads(self.path.read_bytes()) if self.path.exists() else []

    @property
    def is_finished(self) -> bool:
        return (self.folder / "finished").exists()

    def record(self, point: Point) -> None:
        """A point replaces later ones, which a killed process made and did not save."""
        self.curve = [*(old for old in self.curve if old["update"] < point["update"]), point]
        write_text(self.path, json.dumps(self.curve, allow_nan=False))
        print(
            f"{self.name}: update {point['update']}, held-out loss {point['loss']:.3f}", flush=True
        )

    def finish(self) -> None:
        """Only now do other runs go: a setting that was changed by mistake can be changed back."""
        write_text(self.folder / "finished", "")
        for other in self.folder.parent.iterdir():
            if other != self.folder and other.is_dir():
                shutil.rmtree(other)


@contextmanager
def open_run(name: str, runs: Path, *identity: object) -> Iterator[Run]:
    folder = runs.absolute() / digest(*identity)[:16]
    folder.mkdir(parents=True, exist_ok=True)
    with locked(runs / "lease"):
        yield Run(name, folder)


@contextmanager
def output_of(
    label: str, command: Sequence[object], variables: Mapping[str, str]
) -> Iterator[Iterator[str]]:
    """Yield a command's lines, which also go to the log. It ends when its input closes."""

    def lines() -> Iterator[str]:
        environment = {**os.environ, **variables, "PYTHONUNBUFFERED": "1"}
        environment.pop("PYTHONPATH", None)  # it would hold the main environment's packages
        errors: deque[str] = deque(maxlen=1)
        pipes: Any = {
            "stdin": subprocess.PIPE,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        }
        arguments = list(map(str, command))
        with subprocess.Popen(arguments, env=environment, errors="replace", **pipes) as process:
            for line in process.stdout or ():
                print(line, end="", file=sys.stderr, flush=True)
                if ("Error: " in line or "error: " in line) and "ChildFailedError" not in line:
                    errors.append(line.strip())
                yield line
        if process.returncode:
            is_killed = process.returncode == -9
            causes = errors or [
                "it was killed, perhaps for lack of memory" if is_killed else "see the log"
            ]
            if "out of memory" in causes[0]:
                raise too_small("The training", MEMORY_ADVICE)
            raise WinnowError(f"{label} failed: {causes[0]}")

    with closing(lines()) as stream:  # type: ignore[type-var]
        yield stream


def link_or_copy(source: Path, target: Path) -> None:
    """A checkpoint has gigabytes and never changes."""
    target.unlink(missing_ok=True)
    try:
        os.link(source, target)
    except OSError:  # some network file systems have no hard links
        shutil.copyfile(source, target)
