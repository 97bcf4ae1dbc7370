"""`winnow evaluate` and `winnow autorank`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from winnow_mt.cli.options import Cores, Encoding, by_stem, line_format
from winnow_mt.errors import WinnowError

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
    from winnow_mt.cli.process import command_runner
    from winnow_mt.config.options import EvaluationOptions, configure, read_config
    from winnow_mt.core.files import check_output
    from winnow_mt.tasks.evaluating import WRITTEN, evaluate_files

    if (source is None) == (testset is None):
        raise WinnowError("give either --source or --testset")
    inputs = [*hypotheses, *(reference or ()), *filter(None, (source, documents, config))]
    for name in WRITTEN:
        check_output(output and output / name, inputs)

    entry: dict[str, Any] = {"path": str(source.absolute())} if source else {"name": testset}
    entry |= {"source": source_language, "target": target_language, "encoding": encoding}
    entry |= {"reference": [str(path.absolute()) for path in reference or ()]}
    entry |= {"documents": documents and str(documents.absolute())}
    options = EvaluationOptions(
        entry | line_format(source, lines),
        outputs=by_stem(hypotheses),
        metrics=None if metrics is None else metrics.split(","),
        tokenize=tokenize,
        baseline=baseline,
    )
    work = configure(read_config(config), options)
    with command_runner(work, cores) as runner:
        comparison, report = evaluate_files(runner, work, output)
    _show(comparison | {"title": testset or str(source)}, as_json)
    print(f"Report: {report}", file=sys.stderr)


def autorank(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="A system's per-paragraph scores, as WMT25's.")
    ],
    baseline: Baseline = None,
    as_json: AsJson = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Rank systems by scores that were computed elsewhere."""
    from winnow_mt.errors import suggest
    from winnow_mt.evaluate.comparison import compare
    from winnow_mt.evaluate.imported import read_scores
    from winnow_mt.evaluate.settings import Evaluation

    systems, columns, domains = read_scores(files, encoding)
    if baseline and baseline not in systems:
        raise WinnowError(f"unknown system '{baseline}': {suggest(baseline, systems)}")
    defaults = Evaluation()
    result = compare(
        systems, columns, domains, {}, baseline or systems[0], defaults.resamples, defaults.seed
    )
    _show({"title": "Imported scores", **result}, as_json)


def _show(comparison: dict[str, Any], as_json: bool) -> None:
    from winnow_mt.evaluate.comparison import by_system
    from winnow_mt.report.tables import terminal

    if as_json:
        print(json.dumps(by_system(comparison), ensure_ascii=False, indent=2))
    else:
        print(terminal([comparison]), end="")
