"""The start of a run under Snakemake: reading its config, and what is checked before any job."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from winnow_mt.config.presets import load_config
from winnow_mt.core import paths
from winnow_mt.core.files import write_text
from winnow_mt.core.yaml import checked_content
from winnow_mt.errors import WinnowError
from winnow_mt.pipeline.corpora import compare_pairs
from winnow_mt.pipeline.guards import check_inputs, check_plan
from winnow_mt.pipeline.inventory import Inventory
from winnow_mt.pipeline.job import depths
from winnow_mt.pipeline.plan import Plan
from winnow_mt.pipeline.targets import everything
from winnow_mt.pipeline.testsets import download
from winnow_mt.runtime.gpus import visible_gpus
from winnow_mt.workflow.internals import Snakemake
from winnow_mt.workflow.jobs import Jobs, exiting_on_error
from winnow_mt.workflow.recovery import Presence
from winnow_mt.workflow.scheduling import Scheduler


class Run:
    def __init__(self, settings: Mapping[str, Any], host: Snakemake) -> None:
        self.host = host
        with exiting_on_error():
            for file in host.configfiles:
                checked_content(Path(file))
            config = load_config(settings)
            cluster = config.cluster.with_defaults(host.default_resources)
            config = config.model_copy(update={"cluster": cluster})
            self.plan = Plan(config, host.on_cluster or bool(visible_gpus()), host.locate)
            self.inventory = Inventory(self.plan, everything(self.plan))
            check_plan(self.inventory)
        scheduler = Scheduler(cluster, host.cores(), host.on_cluster, host.default_resources)
        self.jobs = Jobs(self.plan, scheduler)
        folders = [host.locate(folder) for folder in (paths.RESULTS, paths.RESOURCES, paths.LOGS)]
        self._presence = Presence(Path(".snakemake"), folders)
        host.offer_gpus(scheduler.machine_gpus)
        host.around_execution(self._recovered)

    def begin(self) -> None:
        """For `onstart`, when Snakemake has locked its files."""
        self._presence.open_gate()
        with exiting_on_error():
            if self.host.executor == "slurm":
                from winnow_mt.workflow.preflight import examine

                if (findings := examine(self.plan.config, on_cluster=True)).problems:
                    raise WinnowError(f"nothing was queued.\n{findings}")
            for notice in self.inventory.gpu_notices(self.host.on_cluster):
                print(notice, flush=True)
            check_inputs(self.plan.config)

    def rejections(self, testset: str) -> list[str]:
        """The note about a test set's earlier download, if there is one."""
        note = paths.TESTSET_REJECTION.format(testset=testset)
        return [note] if Path(self.plan.locate(note)).exists() else []

    @contextmanager
    def _recovered(self) -> Iterator[None]:
        with self._presence.running(holds_gate=not self.host.is_module):
            self._forget_bad_downloads()
            yield

    def _forget_bad_downloads(self) -> None:
        """Snakemake would take those of an earlier run as done."""
        plan = self.plan
        for job in depths(compare_pairs(plan, corpus) for corpus in plan.config.corpora):
            record = Path(plan.locate(job.outputs["output"]))
            if record.is_file() and job.is_spoilt(record):
                record.unlink()
        # A web page can be read as a test set, so results may rest on it, and removing it would
        # not renew them. A note is a newer input of the download, which does.
        for name in plan.config.all_testsets:
            output = download(plan, name)
            if output.job.is_spoilt(Path(plan.locate(output.path))):
                note = Path(plan.locate(paths.TESTSET_REJECTION.format(testset=name)))
                write_text(note, "An earlier download was a web page.\n")
