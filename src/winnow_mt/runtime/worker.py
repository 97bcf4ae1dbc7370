"""Running a script of workers/ in a process of its own, and perhaps another environment."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from threading import Thread
from typing import Any

from winnow_mt import WORKFLOW
from winnow_mt.errors import WinnowError
from winnow_mt.runtime.gpus import Gpu, exposing, hiding_unusable
from winnow_mt.runtime.progress import outlet

# Each step of a model allocates its tensors anew; glibc would fetch fresh pages for them each time.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**30)}


class Worker:
    def __init__(
        self,
        name: str,
        python: Path,
        settings: Mapping[str, Any],
        variables: Mapping[str, str] | None = None,
        gpus: Sequence[Gpu] = (),
        diagnose: Callable[[str], WinnowError | None] = lambda line: None,
    ) -> None:
        """`variables` are defaults: the user's environment overrides them.

        `diagnose` looks for the cause of a failure in each line of the worker's log.
        """
        self.name, self._diagnose, self._log_file = name, diagnose, outlet().log
        self._cause: WinnowError | None = None
        cards = exposing(gpus) if gpus else hiding_unusable()
        environment = {**(variables or {}), **os.environ, **cards}
        # Libraries call their environment's tools, as vLLM does ninja.
        environment["PATH"] = f"{python.parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
        environment.pop("PYTHONPATH", None)  # it would hold the main environment's packages
        self._process: Any = subprocess.Popen(
            [python, WORKFLOW / f"workers/{name}_worker.py"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            env=environment,
        )
        self._log = Thread(target=self._follow_log, daemon=True)
        self._log.start()
        self.send(settings)

    def _follow_log(self) -> None:
        log = self._log_file.open("a", buffering=1) if self._log_file else nullcontext(sys.stderr)
        with self._process.stderr as lines, log as file:
            for line in lines:
                with suppress(OSError):  # a full disk must not block the worker
                    file.write(line)
                self._cause = self._cause or self._diagnose(line)

    def _failure(self, symptom: str) -> WinnowError:
        self._log.join(5)  # its last lines may still be on their way
        place = f"; see {self._log_file}" if self._log_file else ""
        return self._cause or WinnowError(f"{self.name} {symptom}{place}")

    def send(self, message: Any) -> None:
        with suppress(BrokenPipeError, ValueError):  # `receive` reports why the worker is gone
            print(json.dumps(message), file=self._process.stdin, flush=True)

    def receive(self) -> dict[str, Any]:
        line = self._process.stdout.readline()
        if not line:
            status = self._process.wait()
            cause = (
                "was killed, perhaps for lack of memory" if status == -9 else f"exited ({status})"
            )
            raise self._failure(cause)
        reply: dict[str, Any] = json.loads(line)
        if "error" in reply:
            raise self._failure(f"failed: {reply['error']}")
        return reply

    def ask(self, message: Any) -> dict[str, Any]:
        self.send(message)
        return self.receive()

    def close(self, patience: float = 0) -> None:
        """End the worker, first giving an idle one `patience` seconds to shut down by itself."""
        if not patience:
            self._process.terminate()
        with suppress(BrokenPipeError):
            self._process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(patience or 10)
        self._process.kill()
        self._process.wait()
        self._process.stdout.close()
