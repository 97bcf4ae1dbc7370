"""The stages that turn a test set into a table of segments."""

from pathlib import Path

from winnow_mt.core import paths
from winnow_mt.formats import FORMATS
from winnow_mt.formats.testset import TestSet
from winnow_mt.pipeline.job import File, Job
from winnow_mt.pipeline.plan import Plan, stage
from winnow_mt.runtime.integrity import is_web_page


@stage(output=paths.TESTSET_DOWNLOAD)
def download(plan: Plan, testset: str) -> Job:
    settings = {"testset": plan.config.all_testsets[testset]}
    return Job("download", settings=settings, version=1, is_spoilt=_holds_web_page)


def _holds_web_page(folder: Path) -> bool:
    return any(is_web_page(path) for path in folder.rglob("*") if path.is_file())


@stage(output=paths.PARAGRAPHS)
def segment(plan: Plan, testset: str) -> Job:
    entry = local_testset(plan, testset)
    return Job(
        "segment",
        settings={"testset": entry},
        needs=testset_files(plan, testset),
        version=(1, FORMATS[entry.format].version),  # corpora and trainings depend on it
    )


def local_testset(plan: Plan, name: str) -> TestSet:
    """A test set's settings, with the path of its download if it has one."""
    entry = plan.config.all_testsets[name]
    return entry.downloaded(plan.locate(download(plan, name).path)) if entry.is_remote else entry


def testset_files(plan: Plan, name: str) -> list[File]:
    entry = plan.config.all_testsets[name]
    if entry.is_remote:
        local = [file for file in entry.files if file != entry.path]
        return [download(plan, name), *map(plan.file, local)]
    return list(map(plan.file, entry.files))
