"""Noticing that an earlier run left a bad download, which Snakemake would take as done."""

import json
import shutil
from pathlib import Path

from winnow_mt.integrity import find_fasttext_fault, is_web_page
from winnow_mt.workflow.corpora import CorpusPlan
from winnow_mt.workflow.plan import DOWNLOADS, Plan


def forget_bad_downloads(plan: Plan, corpora: CorpusPlan) -> None:
    """Remove the outputs that stand for a bad or missing file, so that their jobs run if needed.

    Even a dry run does this, so only the start of each file is read.
    """
    for name, testset in plan.config.all_testsets.items():
        folder = Path(plan.locate(DOWNLOADS + name))
        files = [path for path in folder.rglob("*") if path.is_file()]
        if testset.is_remote and any(map(is_web_page, files)):
            shutil.rmtree(folder)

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
