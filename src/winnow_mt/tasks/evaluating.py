"""Comparing finished translations of one test set."""

import json
from pathlib import Path
from typing import Any

from winnow_mt.config.schema import Config
from winnow_mt.core.files import write_text
from winnow_mt.errors import WinnowError
from winnow_mt.formats import read_documents
from winnow_mt.pipeline.evaluation import evaluate, report
from winnow_mt.pipeline.runner import Runner
from winnow_mt.report.tables import FORMATS
from winnow_mt.tasks.workspace import Workspace, kept_workspace

WRITTEN = ["report.html", *(f"scores{suffix}" for suffix in FORMATS)]
MAX_PARAGRAPH_LINES = 5  # in a source that is a single paragraph


def compare_outputs(workspace: Workspace) -> dict[str, Any]:
    """The comparison on the config's one test set, as in the JSON of its table."""
    config = workspace.plan.config
    [testset] = config.testsets
    workspace.make(table := evaluate(workspace.plan, testset))
    comparisons = json.loads(workspace.path(table).read_bytes())["comparisons"]
    scored = comparisons[0]["metrics"] if comparisons else {}
    if missing := [metric for metric in config.evaluation.metrics if metric not in scored]:
        raise WinnowError(
            f"{missing[0]} needs text with references: give --reference, or in Python references"
        )
    if not comparisons:
        raise WinnowError("name at least one metric to evaluate by")
    return comparisons[0]


def evaluate_files(
    runner: Runner, config: Config, folder: Path | None
) -> tuple[dict[str, Any], Path]:
    """The comparison, and the path of its report. WRITTEN go to `folder`, if there is one."""
    [(name, testset)] = config.testsets.items()
    if not testset.is_remote:
        texts = [p.text for document in read_documents(testset) for p in document.paragraphs]
        if not texts:
            raise WinnowError(f"{testset.path} has no text to evaluate")
        is_one_block = len(texts) == 1 and texts[0].count("\n") >= MAX_PARAGRAPH_LINES
        if is_one_block and testset.format == "paragraphs":
            raise WinnowError(
                f"{testset.path} has no blank line and would be one segment: add --lines"
            )
    identity = testset.model_dump(exclude_unset=True)
    with kept_workspace(runner, config, "evaluate", identity) as workspace:
        workspace.check(page := report(workspace.plan))
        comparison = compare_outputs(workspace)
        workspace.make(page)
        if folder is None:
            return comparison, workspace.path(page)
        table = workspace.path(evaluate(workspace.plan, name))
        made = [workspace.path(page), *map(table.with_suffix, FORMATS)]
        for path, file in zip(made, WRITTEN, strict=True):
            write_text(folder / file, path.read_bytes().decode())
        return comparison, folder / WRITTEN[0]
