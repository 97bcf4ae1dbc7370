"""A job: one step, with the files and settings to run it on."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from winnow_mt.core.files import file_digest, file_stamp
from winnow_mt.core.identity import code_digest
from winnow_mt.runtime.demand import Demand
from winnow_mt.text.decoding import require_file, require_regular_file


@dataclass(frozen=True)
class UserFile:
    """An input that no job makes."""

    path: str
    is_large: bool = False  # then even a dry run would take long to read it

    @cached_property
    def stamp(self) -> str:
        """It changes with the file. By its time alone, an older file put in place goes unseen."""
        if self.is_large:
            require_regular_file(Path(self.path))
            return file_stamp(Path(self.path))
        require_file(Path(self.path))
        return file_digest(Path(self.path))


class Output(NamedTuple):
    """A file or folder that a job makes."""

    job: "Job"
    name: str  # of the step's parameter

    @property
    def path(self) -> str:
        return self.job.outputs[self.name]

    def beside(self, name: str) -> "Output":
        """Another output of the same job."""
        return Output(self.job, name)


File = Output | UserFile


@dataclass(eq=False)
class Job:
    """The keys of `inputs`, `settings`, `outputs` and `tuning` are the step's parameters."""

    step: str
    inputs: Mapping[str, Any] = field(default_factory=dict)  # files, or structures that hold some
    settings: Mapping[str, Any] = field(default_factory=dict)  # a change reruns the job
    needs: Sequence[File] = ()  # files that it reads or waits for without being given them
    # A job is rerun after any change of Winnow's code, and takes costly work from the store. One
    # that has no store, or leads to such a job, states a version instead, which a fix raises.
    version: object = None
    demand: Demand = field(default_factory=Demand)
    # From its number of GPUs to the settings that change only its speed.
    tuning: Callable[[int], Mapping[str, int]] = lambda gpus: {}
    is_spoilt: Callable[[Path], bool] = lambda output: False  # as a download can turn out to be
    outputs: dict[str, str] = field(default_factory=dict)  # `stage` fills these in

    @cached_property
    def files(self) -> list[File]:
        """All that it depends on."""
        return [*dict.fromkeys(files_in([self.inputs, self.needs]))]

    @property
    def stamps(self) -> list[object]:
        """What decides its outputs, beside its settings and other jobs' outputs."""
        stamps = [file.stamp for file in self.files if isinstance(file, UserFile)]
        return [code_digest() if self.version is None else self.version, *stamps]

    def arguments(self, locate: Callable[[str], str | Path]) -> dict[str, Any]:
        """The step's arguments. `locate` says where the workflow's own paths lie."""

        def located(value: Any) -> Any:
            if isinstance(value, File):
                return Path(locate(value.path) if isinstance(value, Output) else value.path)
            if isinstance(value, Mapping):
                return {key: located(inner) for key, inner in value.items()}
            return list(map(located, value)) if isinstance(value, list | tuple) else value

        outputs = {name: Path(locate(path)) for name, path in self.outputs.items()}
        return {**located(self.inputs), **self.settings, **outputs}


def files_in(value: Any) -> Iterator[File]:
    if isinstance(value, File):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from files_in(inner)


def depths(targets: Iterable[Output], given: Container[str] = ()) -> dict[Job, int]:
    """The jobs that `targets` need, each with the length of the longest chain of jobs before it.

    Outputs whose paths are `given` need none.
    """
    found: dict[Job, int] = {}

    def deepest(files: Iterable[File]) -> int:
        jobs = [file.job for file in files if isinstance(file, Output) and file.path not in given]
        for job in jobs:
            if job not in found:
                found[job] = 1 + deepest(job.files)
        return max((found[job] for job in jobs), default=-1)

    deepest(targets)
    return found
