"""`winnow clean`: its options, and the workflow config that they stand for."""

import json
import shutil
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from winnow_mt.cli.options import Cores
from winnow_mt.errors import WinnowError

NAME = "corpus"
COMPRESSED = (".gz", ".xz", ".zst", ".bz2")


def clean(
    source: Annotated[str, Option("--from", metavar="LANGUAGE")],
    target: Annotated[str, Option("--to", metavar="LANGUAGE")],
    output: Annotated[Path, Option("--output", "-o", help="The folder to write to.")],
    files: Annotated[
        list[Path] | None,
        Argument(
            metavar="FILE...", help="Line-aligned files, two by two, or TSV; also compressed."
        ),
    ] = None,
    recipe: Annotated[str | None, Option(help="An mtdata recipe, as wmt24-eng-zho.")] = None,
    skip: Annotated[
        list[str] | None,
        Option(metavar="SET", help="A training set of the recipe to leave out; repeatable."),
    ] = None,
    columns: Annotated[
        str | None, Option(metavar="A,B", help="Of the source and the target in TSV, from 1.")
    ] = None,
    metric: Annotated[str | None, Option(help="To filter by, as kiwi or metricx-large.")] = None,
    threshold: Annotated[float | None, Option(help="The worst score to keep.")] = None,
    keep: Annotated[float | None, Option(help="Or the best share to keep, as 0.6.")] = None,
    exclude: Annotated[
        list[Path] | None, Option(help="Test or validation text to keep out; repeatable.")
    ] = None,
    lid_model: Annotated[
        Path | None, Option(help="fastText's language model. [default: download lid.176.bin]")
    ] = None,
    config: Annotated[
        Path | None, Option(help="A config whose metrics and first corpus's settings to use.")
    ] = None,
    encoding: Annotated[str | None, Option(help="Of the input files. [default: utf-8]")] = None,
    cores: Cores = None,
) -> None:
    """Clean a parallel corpus, and filter it by estimated quality."""
    from winnow_mt.cli import launch
    from winnow_mt.cli.output import check_output
    from winnow_mt.config.presets import load_config, metric_name, resolve
    from winnow_mt.config.schema import SUFFIXES
    from winnow_mt.config.values import listed
    from winnow_mt.config.yaml import read_yaml
    from winnow_mt.files import atomic, default_cache
    from winnow_mt.formats.lines import require_regular_file
    from winnow_mt.processes import spare_pandas
    from winnow_mt.report.corpora import describe_corpus
    from winnow_mt.steps.export import export
    from winnow_mt.workflow.inventory import Inventory

    own = read_yaml(config) if config else {}
    settings = resolve({"corpora": {}, **own})
    first = next(iter(own.get("corpora") or ()), None)
    entry: dict[str, Any] = dict(settings["corpora"][first]) if first else {}
    if threshold is not None or keep is not None:
        entry |= {"threshold": None, "keep": None}
    given = {"metric": metric and metric_name(metric, settings["metrics"]), "encoding": encoding}
    options = {"threshold": threshold, "keep": keep, "lid_model": lid_model and str(lid_model)}
    entry |= {key: value for key, value in (given | options).items() if value is not None}
    if entry.get("recipe") != recipe:  # the config skips sets of another recipe
        entry["skip"] = []
    entry["skip"] = listed(entry.get("skip")) + (skip or [])
    entry |= {"source": source, "target": target, "recipe": recipe}
    entry["files"] = _bitexts(files or [], source, target, columns)
    entry["exclude"] = listed(entry.get("exclude")) + [
        {"path": str(path)} if path.suffix.lower() in SUFFIXES else str(path.absolute())
        for path in exclude or ()
    ]
    kept: dict[str, Any] = {
        key: settings[key] for key in ("cache", "metrics", "generators") if key in settings
    }
    plan = load_config({"cache": str(default_cache()), **kept, "corpora": {NAME: entry}})

    corpus = plan.corpora[NAME]
    exports = {f"clean.{code}": ("kept", code) for code in (corpus.source, corpus.target)}
    exports["dropped.jsonl"] = "dropped", ""
    copies = {"summary.json": f"_corpora/{NAME}/summary.json", "report.html": "report.html"}
    inputs = [*(files or ()), *(exclude or ()), *filter(None, (lid_model, config))]
    for path in inputs:
        require_regular_file(path)
    for name in (*exports, *copies):
        check_output(output / name, [*inputs, *Inventory(plan).files()])

    spare_pandas()
    started = time.time()
    # All files are renamed at the end, so that an interrupt cannot leave two unequal sides.
    with launch.run_workflow(plan, "results/report.html", cores) as results, ExitStack() as stack:
        for name, (table, code) in exports.items():
            partial = stack.enter_context(atomic(output / name))
            export(results / f"_corpora/{NAME}/{table}.parquet", partial, code)
        for name, made in copies.items():
            shutil.copyfile(results / made, stack.enter_context(atomic(output / name)))
        summary = results / copies["summary.json"]
        if summary.stat().st_mtime < started:  # no step ran to say it
            print(describe_corpus(json.loads(summary.read_bytes())), file=sys.stderr)
    print(f"Wrote {', '.join([*exports, *copies])} in {output}", file=sys.stderr)


def _bitexts(files: list[Path], source: str, target: str, columns: str | None) -> list[Any]:
    """Files are paired by the languages that end their names, or else in the order given."""
    from winnow_mt.languages import is_same_language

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
    pairs = [list(map(str, pair)) for pair in zip(sources, targets, strict=True)]
    return pairs + [{"paths": str(t), "columns": columns and columns.split(",")} for t in tables]
