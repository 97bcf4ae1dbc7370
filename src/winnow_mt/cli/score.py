"""`winnow score`: one metric's score for each line."""

import json
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from winnow_mt.cli.options import Cores, Encoding, Output, by_stem
from winnow_mt.errors import WinnowError

if TYPE_CHECKING:
    from winnow_mt.formats.pairs import Texts

Scores = Sequence[float | None]


def score(
    files: Annotated[
        list[Path],
        Argument(
            metavar="FILE...",
            help="Translations, a segment a line. Without --source, MetricX's JSON Lines.",
        ),
    ],
    metric: Annotated[str, Option("--metric", "-m", help="Such as kiwi, comet or metricx-xl.")],
    source: Annotated[Path | None, Option("--source", "-s")] = None,
    reference: Annotated[Path | None, Option("--reference", "-r")] = None,
    source_language: Annotated[
        str | None, Option("--from", metavar="LANGUAGE", help="Needed by ReMedy and BLEU.")
    ] = None,
    target_language: Annotated[str | None, Option("--to", metavar="LANGUAGE")] = None,
    model: Annotated[str | None, Option(help="Other weights: a hub id or a folder.")] = None,
    qe: Annotated[bool, Option("--qe", help="Ignore the references in JSON Lines.")] = False,
    truncate: Annotated[
        bool, Option("--truncate", help="Cut long pairs as upstream does.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Each file's mean and scores.")] = False,
    output: Output = None,
    config: Annotated[Path | None, Option(help="A config with your own metrics.")] = None,
    encoding: Encoding = "utf-8",
    cores: Cores = None,
) -> None:
    """Score each line by one metric, in place of comet-score or MetricX's script."""
    from winnow_mt.cli.output import write_output
    from winnow_mt.cli.process import command_runner
    from winnow_mt.config.options import MetricOptions, configure, read_config
    from winnow_mt.core.files import check_output
    from winnow_mt.formats.pairs import read_aligned, read_records
    from winnow_mt.score.metrics import METRICS
    from winnow_mt.tasks.scoring import score_texts
    from winnow_mt.text.languages import UNDETERMINED, language

    check_output(output, [*files, *filter(None, (source, reference, config))])
    work = configure(read_config(config), MetricOptions(metric, model, truncate))
    [name] = work.evaluation.metrics
    kind = METRICS[work.metrics[name].kind]
    if kind.needs_languages and not (source_language and target_language):
        raise WinnowError(f"{name} needs the languages: give --from and --to")
    first, second = (language(c) if c else UNDETERMINED for c in (source_language, target_language))

    if source:
        texts = read_aligned(source, by_stem(files), None if qe else reference, encoding)
    elif len(files) > 1 or reference or files[0].suffix.lower() not in (".jsonl", ".json"):
        raise WinnowError("give --source, or one .jsonl file with source and hypothesis")
    else:
        uses_references = not qe and True in kind.reference
        texts = read_records(files[0], encoding, uses_references)

    with command_runner(work, cores) as runner:
        scores = _scores(partial(score_texts, runner, work, (first, second)), texts)
    write_output(output, "".join(line + "\n" for line in _lines(name, scores, texts, as_json)))
    remark = "" if kind.higher_is_better else "; lower is better"
    for system, values in scores.items():
        if (mean := _mean(values)) is not None:
            count = sum(value is not None for value in values)
            print(f"{system}: {name} {mean:.4f}, the mean of {count}{remark}", file=sys.stderr)


def _lines(name: str, scores: dict[str, Scores], texts: "Texts", as_json: bool) -> list[str]:
    if as_json:
        result = {
            system: {name: {"score": _mean(values), "scores": values}}
            for system, values in scores.items()
        }
        return [json.dumps(result, ensure_ascii=False, indent=2)]
    if texts.records is not None:
        scored = zip(texts.records, *scores.values(), strict=True)
        return [json.dumps(r | {"prediction": value}, ensure_ascii=False) for r, value in scored]
    rows = zip(*scores.values(), strict=True)
    return ["\t".join("" if value is None else f"{value:.6f}" for value in row) for row in rows]


def _scores(score_texts: Callable[..., Scores], texts: "Texts") -> dict[str, Scores]:
    """Each system's score for each line. The systems' translations of a line are one pool."""
    sides = zip(texts.sources, texts.references or texts.sources, strict=True)
    lines = [index for index, pair in enumerate(sides) if all(pair)]
    rows = [(index, system) for index in lines for system in texts.systems]
    values = score_texts(
        [texts.sources[index] for index, _ in rows],
        [texts.systems[system][index] for index, system in rows],
        texts.references and [texts.references[index] for index, _ in rows],
    )
    scores = dict(zip(rows, values, strict=True))
    return {s: [scores.get((i, s)) for i in range(len(texts.sources))] for s in texts.systems}


def _mean(scores: Scores) -> float | None:
    known = [value for value in scores if value is not None]
    return fmean(known) if known else None
