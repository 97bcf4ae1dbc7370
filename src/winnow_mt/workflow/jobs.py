"""The directives of a rule, from the stage that it runs."""

import os
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_json

from winnow_mt.errors import WinnowError
from winnow_mt.pipeline.job import File, Job, Output
from winnow_mt.pipeline.plan import Plan
from winnow_mt.workflow.scheduling import Scheduler

WINNOW = shlex.join([sys.executable, "-m", "winnow_mt"])
Stage = Callable[..., Output]


@contextmanager
def exiting_on_error() -> Iterator[None]:
    """Snakemake would print a traceback."""
    try:
        yield
    except WinnowError as error:
        sys.exit(f"Error: {error}")


@dataclass
class Jobs:
    """A rule's wildcards are the arguments of its stage."""

    plan: Plan
    scheduler: Scheduler

    def job(self, stage: Stage, wildcards: Mapping[str, str]) -> Job:
        return stage(self.plan, **wildcards).job

    def input(self, stage: Stage) -> Callable[[Any], list[str]]:
        return lambda wildcards: self.paths(self.job(stage, wildcards).files)

    def params(self, stage: Stage) -> dict[str, Callable[[Any], Any]]:
        """Snakemake reruns a job when either changes."""

        def stamps(wildcards: Any) -> str:
            with exiting_on_error():
                return str(self.job(stage, wildcards).stamps)

        return {"options": lambda w: self._options(self.job(stage, w)), "stamps": stamps}

    def threads(self, stage: Stage) -> Callable[[Any], int]:
        return lambda wildcards: self.scheduler.cores_for(self.job(stage, wildcards).demand)

    def resources(self, stage: Stage, *tuning: str) -> dict[str, Any]:
        """The settings that `tuning` names are resources too, since those rerun no job."""

        def tuned(name: str) -> Callable[[Any], int]:
            def value(wildcards: Any) -> int:
                job = self.job(stage, wildcards)
                return job.tuning(self.scheduler.gpus_for(job.demand))[name]

            return value

        needs = self.scheduler.resources(lambda wildcards: self.job(stage, wildcards).demand)
        return needs | {name: tuned(name) for name in tuning}

    def paths(self, files: Iterable[File]) -> list[str]:
        """Files as a rule's input. A module's prefix must not reach those of users."""
        paths = []
        for file in files:
            if isinstance(file, Output):
                paths.append(file.path)
            elif "{" not in file.path:  # Snakemake would see a wildcard; the stamp still counts
                has_prefix = self.plan.locate(file.path) != file.path
                paths.append(os.path.abspath(file.path) if has_prefix else file.path)
        return paths

    def some(self, outputs: list[Output], reason: str) -> list[str]:
        """The files of a target, which must not pass for done by having none."""
        if not outputs:
            sys.exit(f"Error: this target has nothing to make: {reason}")
        return self.paths(outputs)

    def _options(self, job: Job) -> list[str]:
        """A job's arguments, as `winnow step` reads them."""
        words = []
        for name, value in job.arguments(self.plan.locate).items():
            option = "--" + name.replace("_", "-")
            if name in job.inputs and isinstance(value, list):
                words += [option, *map(str, value)]
            elif isinstance(value, str | Path):
                words.append(f"{option}={value}")
            elif value is not None:
                words.append(f"{option}={to_json(_as_given(value)).decode()}")
        return words


def _as_given(value: Any) -> Any:
    """Settings without their defaults, so that one which a release adds reruns no job."""
    if isinstance(value, BaseModel):
        return value.model_dump(exclude_unset=True)
    return list(map(_as_given, value)) if isinstance(value, list) else value
