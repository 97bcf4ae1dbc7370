"""`winnow evaluate` and `winnow autorank`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from winnow_mt.cli.options import Cores, Encoding, by_stem, line_format
from winnow_mt.errors import WinnowError

MAX_PARAGRAPH_LINES = 5  # in a source that is a single paragraph
AsJson = Annotated[bool, Option("--json", help="Print each system's results as JSON.")]
Baseline = Annotated[str | None, Option(help="The system to test against. [default: the first]")]


def evaluate(
    hypotheses: Annotated[
        list[Path],
        Argument(metavar="FILE...", help="Translations; a file's stem names its system."),
    ],
    source_language: Annotated[str, Option("--from", metavar="LANGUAGE")],
    target_language: Annotated[str, Option("--to", metavar="LANGUAGE")],
    source: Annotated[Path | None, Option(help="Plain text, WMT25's .jsonl or WMT's .xml.")] = None,
    testset: Annotated[
        str | None, Option(help="Instead of --source, a name: wmt24, wmt25, flores200, ntrex.")
    ] = None,
    reference: Annotated[
        list[Path] | None, Option(help="If not in the source; repeatable.")
    ] = None,
    lines: Annotated[bool, Option("--lines", help="A segment is a line, not a paragraph.")] = False,
    documents: Annotated[Path | None, Option(help="For each line, domain<tab>document.")] = None,
    metrics: Annotated[
        str | None, Option(metavar="A,B", help="[default: bleu,chrf,chrf++]")
    ] = None,
    tokenize: Annotated[str | None, Option(help="BLEU's tokenizer. [default: by language]")] = None,
    baseline: Baseline = None,
    as_json: AsJson = False,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A folder for the report and the tables.")
    ] = None,
    config: Annotated[Path | None, Option(help="A config with your own metrics or judge.")] = None,
    encoding: Encoding = "utf-8",
    cores: Cores = None,
) -> None:
    """Score translations, with confidence intervals and significance tests."""
    from winnow_mt.cli import launch
    from winnow_mt.cli.output import check_output
    from winnow_mt.config.presets import metric_name, resolve
    from winnow_mt.config.single import NAME, load_without_training
    from winnow_mt.config.yaml import read_yaml
    from winnow_mt.files import write_text
    from winnow_mt.formats import read_documents
    from winnow_mt.report.tables import FORMATS
    from winnow_mt.workflow.guards import check_inputs

    if (source is None) == (testset is None):
        raise WinnowError("give either --source or --testset")
    name = testset or NAME
    results = {"report.html": "report.html"} | {f"_tables/{name}{s}": f"scores{s}" for s in FORMATS}
    inputs = [*hypotheses, *(reference or ()), *filter(None, (source, documents, config))]
    for file in results.values() if output else ():
        check_output(Path(output or "") / file, inputs)

    entry: dict[str, Any] = {"path": str(source.absolute())} if source else {"name": testset}
    entry |= {"source": source_language, "target": target_language, "encoding": encoding}
    entry |= {"reference": [str(path.absolute()) for path in reference or ()]}
    entry |= {"documents": documents and str(documents.absolute())}
    entry |= line_format(source, lines)
    settings = resolve({**(read_yaml(config) if config else {}), "systems": {}})
    evaluation = {**settings.get("evaluation", {}), "scores": {}, "baseline": baseline}
    evaluation["outputs"] = {name: by_stem(hypotheses)}
    if metrics is not None:
        evaluation["metrics"] = [
            metric_name(typed, settings["metrics"]) for typed in metrics.split(",")
        ]
    if tokenize:
        settings["metrics"]["bleu"]["tokenize"] = {target_language: tokenize}
    plan = load_without_training(settings | {"testsets": {name: entry}, "evaluation": evaluation})
    check_inputs(plan)
    if source:
        texts = [p.text for d in read_documents(plan.testsets[name]) for p in d.paragraphs]
        if not texts:
            raise WinnowError(f"{source} has no text to evaluate")
        is_one_block = len(texts) == 1 and texts[0].count("\n") >= MAX_PARAGRAPH_LINES
        if is_one_block and plan.testsets[name].format == "paragraphs":
            raise WinnowError(f"{source} has no blank line and would be one segment: add --lines")

    with launch.run_workflow(plan, "results/report.html", cores) as folder:
        comparisons = json.loads((folder / f"_tables/{name}.json").read_bytes())["comparisons"]
        scored = comparisons[0]["metrics"] if comparisons else {}
        if missing := [metric for metric in plan.evaluation.metrics if metric not in scored]:
            raise WinnowError(f"{missing[0]} needs text with references: give --reference")
        for made, file in results.items() if output else ():
            write_text(Path(output or "") / file, (folder / made).read_bytes().decode())
    _show(comparisons[0] | {"title": testset or str(source)}, as_json)
    print(f"Report: {(output or folder) / 'report.html'}", file=sys.stderr)


def autorank(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="A system's per-paragraph scores, as WMT25's.")
    ],
    baseline: Baseline = None,
    as_json: AsJson = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Rank systems by scores that were computed elsewhere."""
    from winnow_mt.config.schema import Evaluation
    from winnow_mt.errors import suggest
    from winnow_mt.evaluate.comparison import compare
    from winnow_mt.evaluate.imported import read_scores

    systems, columns, domains = read_scores(files, encoding)
    if baseline and baseline not in systems:
        raise WinnowError(f"unknown system '{baseline}': {suggest(baseline, systems)}")
    defaults = Evaluation()
    result = compare(
        systems, columns, domains, {}, baseline or systems[0], defaults.resamples, defaults.seed
    )
    _show({"title": "Imported scores", **result}, as_json)


def _show(comparison: dict[str, Any], as_json: bool) -> None:
    from winnow_mt.report.tables import terminal

    for system, rank in (comparison["autorank"] or {}).items() if as_json else ():
        signature = f"metrics:{','.join(comparison['metrics'])}"
        comparison["systems"][system]["autorank"] = {"score": rank, "signature": signature}
    if as_json:
        print(json.dumps(comparison["systems"], ensure_ascii=False, indent=2))
    else:
        print(terminal([comparison]), end="")
