"""Running jobs in this process, one after another, with their models kept loaded."""

import inspect
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic_core import to_jsonable_python

from winnow_mt.core.files import digest, file_stamp
from winnow_mt.pipeline.job import Job, Output, depths
from winnow_mt.pipeline.plan import Plan
from winnow_mt.runtime.session import Session


@dataclass(frozen=True)
class Runner:
    """It holds no state of a run, so threads may share it."""

    step: Callable[[str], Callable[..., None]]  # from a step's name to its function
    session: Session
    threads: int
    keeps_models: bool = True  # for later runs; else each goes after its last job
    store: Path | None = None  # if not the config's

    def make(
        self, plan: Plan, targets: Iterable[Output], given: Mapping[str, Path] | None = None
    ) -> dict[Job, float]:
        """Run the jobs whose outputs are missing or stale, and return the seconds of each.

        `given` has files that stand in for some outputs, by the paths of those.
        """
        given = given or {}

        def locate(path: str) -> Path:
            return given.get(path) or Path(plan.locate(path))

        depth = depths(targets, given)
        # Downloads come first, so that a gated model shows at once. Then each model has its turn.
        jobs = sorted(depth, key=lambda job: (depth[job], _model(job)))
        last_jobs = {_model(job): job for job in jobs}
        loaded: dict[str, set[Hashable]] = defaultdict(set)
        seconds = {}
        with self.session.active():
            for job in jobs:
                before, started = self.session.loaded(), time.perf_counter()
                if self._update(job, plan, locate):
                    seconds[job] = time.perf_counter() - started
                loaded[_model(job)] |= self.session.loaded() - before
                if not self.keeps_models and job is last_jobs[_model(job)]:
                    self.session.free(loaded.pop(_model(job)))
        return seconds

    def _update(self, job: Job, plan: Plan, locate: Callable[[str], Path]) -> bool:
        """Run a job unless its record shows the same inputs, and return whether it ran."""
        arguments, outputs = job.arguments(locate), list(map(locate, job.outputs.values()))
        inputs = [file_stamp(locate(file.path)) for file in job.files if isinstance(file, Output)]
        fingerprint = digest(to_jsonable_python(arguments), job.stamps, inputs)
        record = outputs[0].with_name(f".{outputs[0].name}.made")
        is_current = record.exists() and record.read_text() == fingerprint
        if is_current and all(map(Path.exists, outputs)) and not job.is_spoilt(outputs[0]):
            return False

        record.parent.mkdir(parents=True, exist_ok=True)
        record.write_text("")
        for folder in filter(Path.is_dir, outputs):
            shutil.rmtree(folder)
        function = self.step(job.step)
        parameters = inspect.signature(function).parameters
        store, cache = self.store or plan.config.store, Path(plan.config.cache)
        shared = {"store": store, "cache": cache, "threads": self.threads}
        arguments |= {name: value for name, value in shared.items() if name in parameters}
        function(**arguments, **job.tuning(job.demand.gpus_here()))
        record.write_text(fingerprint)
        return True


def _model(job: Job) -> str:
    model = job.inputs.get("model")
    return model.path if model else ""
