"""Cleaning one corpus into a folder."""

import json
import os
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from winnow_mt.config.options import CORPUS
from winnow_mt.config.schema import Config
from winnow_mt.core.files import atomic, check_output
from winnow_mt.errors import WinnowError
from winnow_mt.pipeline.corpora import filter_pairs
from winnow_mt.pipeline.evaluation import report
from winnow_mt.pipeline.runner import Runner
from winnow_mt.report.corpora import describe_corpus
from winnow_mt.runtime.progress import say
from winnow_mt.steps.export import export
from winnow_mt.tasks.workspace import kept_workspace
from winnow_mt.text.languages import is_same_language

COMPRESSED = (".gz", ".xz", ".zst", ".bz2")


def clean_corpus(
    runner: Runner, config: Config, folder: Path, also_read: Sequence[Path] = ()
) -> dict[str, Any]:
    """Write the config's one corpus in `folder`, and return its summary."""
    corpus = config.corpora[CORPUS]
    identity = corpus.model_dump(include={"files", "recipe", "source", "target"})
    with kept_workspace(runner, config, "clean", identity) as workspace, ExitStack() as renaming:
        kept, page = filter_pairs(workspace.plan, CORPUS), report(workspace.plan)
        exports = {f"clean.{code}": (kept, code) for code in (corpus.source, corpus.target)}
        exports["dropped.jsonl"] = kept.beside("dropped"), ""
        copies = {"summary.json": kept.beside("summary"), "report.html": page}
        inputs = [file.path for file in workspace.check(page).files()]
        for name in (*exports, *copies):
            check_output(folder / name, [*inputs, *also_read])

        has_run = kept.job in workspace.make(page)
        # All files are renamed at the end, so that an interrupt cannot leave two unequal sides.
        for name, (table, code) in exports.items():
            export(workspace.path(table), renaming.enter_context(atomic(folder / name)), code)
        for name, made in copies.items():
            shutil.copyfile(workspace.path(made), renaming.enter_context(atomic(folder / name)))
        summary = json.loads(workspace.path(kept.beside("summary")).read_bytes())
    if not has_run:  # so no step has said it
        say(describe_corpus(summary))
    say(f"Wrote {', '.join([*exports, *copies])} in {folder}")
    return summary


def bitexts(
    files: Sequence[Path], source: str, target: str, columns: Sequence[int | str] | None
) -> list[dict[str, Any]]:
    """Files are paired by the languages that end their names, or else in the order given."""

    def plain(path: Path) -> Path:
        return path.with_suffix("") if path.suffix.lower() in COMPRESSED else path

    def ending(path: Path) -> str:
        return plain(path).suffix[1:]

    tables = [path for path in files if len(files) == 1 or ending(path).lower() == "tsv"]
    sides = [path for path in files if path not in tables]
    if columns and not tables:
        raise WinnowError("--columns is for TSV files")
    sources, targets = (
        [path for path in sides if is_same_language(ending(path), code)]
        for code in (source, target)
    )
    if sorted(sources + targets) != sorted(sides):
        sources, targets = sides[::2], sides[1::2]
    partners = {plain(path).with_suffix(""): path for path in targets}
    stems = [plain(path).with_suffix("") for path in sources]
    if len(sources) == len(targets) and sorted(stems) == sorted(partners):
        targets = [partners[stem] for stem in stems]
    if len(sources) != len(targets):
        raise WinnowError("give line-aligned files two by two; the name of a TSV file ends in .tsv")
    pairs = [{"paths": list(map(os.path.abspath, p))} for p in zip(sources, targets, strict=True)]
    return pairs + [{"paths": os.path.abspath(path), "columns": columns} for path in tables]
