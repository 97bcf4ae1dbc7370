"""The files, models and tools that some targets need, as their jobs state them."""

from collections.abc import Iterable
from pathlib import Path

from winnow_mt.generate.settings import Generator
from winnow_mt.models.fetching import ModelSource
from winnow_mt.models.hub import is_folder
from winnow_mt.pipeline.job import Job, Output, UserFile, depths
from winnow_mt.pipeline.plan import Plan
from winnow_mt.runtime.gpus import fault_notice, gpu_fault
from winnow_mt.runtime.transfer import is_url


class Inventory:
    def __init__(self, plan: Plan, targets: Iterable[Output]) -> None:
        self.plan, self.jobs = plan, list(depths(targets))

    def jobs_of(self, *steps: str) -> list[Job]:
        return [job for job in self.jobs if job.step in steps]

    def pending(self, *steps: str) -> list[Job]:
        """The jobs of those steps that no earlier run has finished."""
        return [
            job
            for job in self.jobs_of(*steps)
            if not all(Path(self.plan.locate(path)).exists() for path in job.outputs.values())
        ]

    def generators(self) -> dict[str, tuple[Generator, Job]]:
        """Each that samples or judges, with one of its jobs."""
        names = {job.settings["name"]: job for job in self.jobs_of("sample")}
        names |= {job.settings["metric"].generator: job for job in self.jobs_of("score")}
        known = self.plan.config.generators
        return {name: (known[name], job) for name, job in names.items() if name}

    def models(self, only_pending: bool = False) -> list[ModelSource]:
        """The models that are not trained here."""
        jobs = self.pending("fetch") if only_pending else self.jobs_of("fetch")
        return [*dict.fromkeys(job.settings["source"] for job in jobs if not job.needs)]

    def environments(self, only_pending: bool = False) -> list[str]:
        jobs = self.pending("environment") if only_pending else self.jobs_of("environment")
        return sorted(job.settings["name"] for job in jobs)

    def node_kinds(self) -> set[str]:
        return {"cpu", *(job.demand.nodes for job in self.jobs)}

    def gpu_notices(self, on_cluster: bool) -> list[str]:
        """Why work that could use a GPU will not."""
        notices = []
        if not on_cluster and (fault := gpu_fault()) and self.node_kinds() != {"cpu"}:
            notices.append(fault_notice(fault))
        for name, (_, job) in self.generators().items():
            if (advice := job.demand.gpu_advice) and self.plan.has_gpus:
                notices.append(f"generators.{name} samples on the CPU. For a GPU, {advice}.")
        return notices

    def files(self) -> list[UserFile]:
        files = (file for job in self.jobs for file in job.files if isinstance(file, UserFile))
        return [*dict.fromkeys(files)]

    def missing_files(self) -> list[str]:
        paths = [file.path for file in self.files()]
        paths += [job.settings["recipes"] for job in self.jobs_of("download_corpus")]
        missing = [
            path for path in dict.fromkeys(paths) if not (is_url(path) or Path(path).exists())
        ]
        folders = dict.fromkeys(source.model for source in self.models() if is_folder(source.model))
        return [f"{path}: no such file" for path in missing] + [
            f"{folder}: no such model folder" for folder in folders if not Path(folder).is_dir()
        ]
