"""Noticing that an earlier run left a bad download, which Snakemake would take as done.

Every run looks, so only the start of each file is read.
"""

import json
from pathlib import Path

from winnow_mt.files import write_text
from winnow_mt.integrity import find_fasttext_fault, is_web_page
from winnow_mt.workflow.corpora import CorpusPlan
from winnow_mt.workflow.plan import DOWNLOADS, Plan

REJECTED = "resources/rejected/"


def reject_bad_testsets(plan: Plan) -> None:
    """Write a note for each downloaded test set that holds a web page.

    A page can be read as text, so results may rest on it, and removing it would not renew them.
    The note is a newer input of the download, which does.
    """
    for name, testset in plan.config.all_testsets.items():
        files = [path for path in Path(plan.locate(DOWNLOADS + name)).rglob("*") if path.is_file()]
        if testset.is_remote and any(map(is_web_page, files)):
            write_text(Path(plan.locate(REJECTED + name)), "An earlier download was a web page.\n")


def rejections(plan: Plan, name: str) -> list[str]:
    """The note about a test set's earlier download, if there is one."""
    if Path(plan.locate(REJECTED + name)).exists():
        return [REJECTED + name]
    return []


def forget_bad_downloads(plan: Plan, corpora: CorpusPlan) -> None:
    """Remove the outputs that name a bad or missing file, so that their jobs run if needed."""
    for name in plan.config.corpora:
        for listing in _existing(plan, corpora.downloads(name)):
            bitexts = json.loads(listing.read_bytes())
            if any(_is_bad_set(Path(path)) for bitext in bitexts for path in bitext["paths"]):
                listing.unlink()
        for pointer in _existing(plan, corpora.lid_download(name)):
            model = Path(pointer.read_text())
            if not model.is_file() or find_fasttext_fault(model):
                pointer.unlink()


def _existing(plan: Plan, outputs: list[str]) -> list[Path]:
    paths = [Path(plan.locate(output)) for output in outputs]
    return [path for path in paths if path.is_file()]


def _is_bad_set(path: Path) -> bool:
    if not path.is_file():
        return True
    # mtdata flags the files that it downloaded. One out of an archive may well begin with markup.
    return path.with_name(f"{path.name}._valid").exists() and is_web_page(path)
