"""A config in a place, and the jobs that its stages have defined so far."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, ParamSpec

from winnow_mt.config.schema import Config
from winnow_mt.core.shards import shard_names
from winnow_mt.pipeline.job import Job, Output, UserFile

Names = ParamSpec("Names")


@dataclass
class Plan:
    config: Config
    has_gpus: bool
    locate: Callable[[str], str] = str  # from a path of core/paths.py to where it lies
    jobs: dict[tuple[str, ...], Job] = field(default_factory=dict)  # by their outputs
    _files: dict[UserFile, UserFile] = field(default_factory=dict)

    def file(self, path: str, is_large: bool = False) -> UserFile:
        """The same object each time, so that a file is read for its stamp only once."""
        file = UserFile(path, is_large)
        return self._files.setdefault(file, file)

    def shards(self, testset: str) -> list[str]:
        return shard_names(self.config.shards_of(testset))


def stage(**patterns: str) -> Callable[[Callable[Names, Job]], Callable[Names, Output]]:
    """Make a stage of a function from a plan and names to a job. It returns the first output.

    `patterns` are the job's outputs, with the function's parameters in braces.
    """

    def decorate(define: Callable[Names, Job]) -> Callable[Names, Output]:
        signature = inspect.signature(define)

        @wraps(define)
        def output(*arguments: Any, **keywords: Any) -> Output:
            names = signature.bind(*arguments, **keywords).arguments
            outputs = {name: pattern.format_map(names) for name, pattern in patterns.items()}
            jobs, key = names["plan"].jobs, tuple(outputs.values())
            if key not in jobs:
                jobs[key] = define(*arguments, **keywords)
                jobs[key].outputs = outputs
            return Output(jobs[key], next(iter(outputs)))

        return output

    return decorate
