"""All that Winnow needs of Snakemake's internals. pyproject.toml pins the release that has them."""

import inspect
import shutil
import threading
from base64 import urlsafe_b64decode
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.utils import available_cpu_count
from snakemake_interface_executor_plugins.registry import ExecutorPluginRegistry

from winnow_mt.errors import WinnowError


class Snakemake:
    """The run that is reading the Snakefile."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self.is_module: bool = not workflow.modifier.is_main_snakefile()
        self.has_default_target = workflow.default_target is not None  # of the module's user
        self.configfiles: list[Path] = [] if self.is_module else workflow.configfiles
        self.locate: Callable[[str], str] = workflow.modifier.path_modifier.replace_prefix

    @cached_property
    def executor(self) -> str:
        """The one that was asked for, by option or profile, in a dry run too.

        Snakemake tells the workflow only after it has read the Snakefile, and then puts its own
        in the place of a dry run's. So this looks in the arguments of its command line's handler.
        """
        frame = inspect.currentframe()
        while frame and frame.f_code.co_name != "args_to_api":
            frame = frame.f_back
        return frame.f_locals["args"].executor if frame else "local"

    @property
    def on_cluster(self) -> bool:
        """Whether jobs go to other machines, or this run is itself such a job."""
        plugin = ExecutorPluginRegistry().get_plugin(self.executor)
        return self._workflow.remote_exec or plugin.common_settings.non_local_exec

    @property
    def default_resources(self) -> dict[str, str]:
        """Snakemake's default resources, as they were typed."""
        defaults = self._workflow.resource_settings.default_resources
        pairs = (argument.partition("=") for argument in (defaults.args if defaults else ()))
        return {name: value.strip("'\"") for name, _, value in pairs}

    def cores(self) -> int:
        """The run's cores. Without --cores or --jobs, it takes the whole machine."""
        settings = self._workflow.resource_settings
        if settings.cores is None and settings.nodes is None:
            settings.cores = self._workflow.global_resources["_cores"] = available_cpu_count()
        return settings.cores or 1

    def offer_gpus(self, count: int) -> None:
        if count and "gpus" not in self._workflow.global_resources:
            self._workflow.global_resources["gpus"] = count

    def export(self, **names: object) -> None:
        """Snakemake logs a module's commands with the names of the workflow that uses it."""
        self._workflow.modifier_stack[0].globals.update(names)

    def around_execution(self, context: Callable[[], AbstractContextManager[object]]) -> None:
        """Run the jobs inside `context`. A dry run, a listing or a graph does not enter it.

        Unlike `onstart`, it begins before Snakemake looks at the files, and works in a module.
        """
        workflow, execute, on_cluster = self._workflow, self._workflow.execute, self.on_cluster

        def execute_inside(executor_plugin: Any, **options: Any) -> Any:
            settings = executor_plugin.common_settings
            if settings.dryrun_exec:  # a real run would delete unfinished outputs and remake them
                workflow.dag_settings.force_incomplete = True
                return execute(executor_plugin, **options)
            if settings.non_local_exec and not on_cluster:
                raise WinnowError("start a run on a cluster by `winnow run` or `snakemake`")
            try:
                with context():
                    return execute(executor_plugin, **options)
            finally:
                _stop_timers()

        if workflow.is_main_process:
            workflow.execute = execute_inside


def _stop_timers() -> None:
    """The timer of Snakemake's rate limit would keep a finished run alive for another second."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()


def has_locks(folder: Path) -> bool:
    """Whether a run has locked files, by Snakemake's own `folder`."""
    return any(folder.glob("locks/*"))


def clear_killed_run(folder: Path, roots: Sequence[str]) -> None:
    """Remove its locks, and the outputs under `roots` that it left unfinished."""
    shutil.rmtree(folder / "locks", ignore_errors=True)
    _delete_unfinished(folder / "incomplete", roots)


def _delete_unfinished(markers: Path, roots: Sequence[str]) -> None:
    """A marker's path is that of a job's output in Base64, with @ before each folder's name."""
    for marker in [path for path in markers.rglob("*") if path.is_file()]:
        encoded = "".join(part.removeprefix("@") for part in marker.relative_to(markers).parts)
        with suppress(ValueError):  # a temporary file of Snakemake's
            output = Path(urlsafe_b64decode(encoded).decode())
            if any(map(output.is_relative_to, roots)):
                shutil.rmtree(output) if output.is_dir() else output.unlink(missing_ok=True)
                marker.unlink()
