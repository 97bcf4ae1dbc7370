"""The folders in which a task's jobs write, and running them there."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from winnow_mt.config.schema import Config
from winnow_mt.core import paths
from winnow_mt.core.files import digest
from winnow_mt.pipeline.guards import check_inputs, check_plan
from winnow_mt.pipeline.inventory import Inventory
from winnow_mt.pipeline.job import Job, Output
from winnow_mt.pipeline.plan import Plan
from winnow_mt.pipeline.runner import Runner
from winnow_mt.runtime.gpus import visible_gpus
from winnow_mt.runtime.locks import locked
from winnow_mt.runtime.processes import available_cores
from winnow_mt.runtime.progress import notify, outlet, reporting
from winnow_mt.runtime.session import Session
from winnow_mt.steps import step

MAX_LOG_BYTES = 10**7


def new_runner(threads: int | None, keeps_models: bool) -> Runner:
    return Runner(step, Session(claims_gpus=True), threads or available_cores(), keeps_models)


@dataclass
class Workspace:
    runner: Runner
    plan: Plan
    given: dict[str, Path]

    @classmethod
    def of(cls, runner: Runner, config: Config, folder: Path, resources: Path) -> "Workspace":
        """Records of models and downloads go under `resources`, and the rest under `folder`."""
        Path(config.cache).mkdir(0o700, parents=True, exist_ok=True)  # it holds the user's texts

        def locate(path: str) -> str:
            return str((resources if path.startswith(paths.RESOURCES) else folder) / path)

        return cls(runner, Plan(config, bool(visible_gpus()), locate), given={})

    def path(self, output: Output) -> Path:
        return Path(self.plan.locate(output.path))

    def give(self, output: Output) -> Path:
        """The place for a file that the caller writes itself, so that its job does not run."""
        self.given[output.path] = self.path(output)
        return self.path(output)

    def check(self, *targets: Output) -> Inventory:
        """Find the faults in the user's files before any job runs, as the workflow does."""
        check_inputs(self.plan.config)
        check_plan(inventory := Inventory(self.plan, targets))
        for notice in inventory.gpu_notices(on_cluster=False):
            notify(notice)
        return inventory

    def make(self, *targets: Output) -> Mapping[Job, float]:
        """Bring `targets` up to date, and return the jobs that this took."""
        log = Path(self.plan.config.cache, "workers.log")
        with suppress(OSError):
            if log.stat().st_size > MAX_LOG_BYTES:
                log.unlink()
        with reporting(outlet()._replace(log=log)):
            return self.runner.make(self.plan, targets, self.given)


@contextmanager
def kept_workspace(runner: Runner, config: Config, *identity: object) -> Iterator[Workspace]:
    """A folder in the cache that the same task finds again, and no other changes meanwhile."""
    folder = Path(config.cache).absolute() / "runs" / digest(*identity)[:16]
    workspace = Workspace.of(runner, config, folder, resources=folder)
    with locked(folder / "lease"):
        yield workspace


@contextmanager
def passing_workspace(
    runner: Runner, config: Config, resources: Path | None = None
) -> Iterator[Workspace]:
    """A folder that goes with the block."""
    with tempfile.TemporaryDirectory(prefix="winnow-") as folder:
        yield Workspace.of(runner, config, Path(folder), resources or Path(folder))
