"""`winnow translate`: its options, and the workflow config that they stand for."""

import math
import sys
import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from winnow_mt.cli.options import Cores, Encoding, Output, line_format
from winnow_mt.errors import WinnowError

SHARD_CANDIDATES = 200_000  # about 1.2 GB


def translate(
    path: Annotated[
        Path, Argument(metavar="FILE", help="Plain text, WMT25's .jsonl or WMT's .xml.")
    ],
    source: Annotated[str, Option("--from", metavar="LANGUAGE", help="Such as ja or jpn_Jpan.")],
    target: Annotated[str, Option("--to", metavar="LANGUAGE", help="Such as zh or zh-Hant.")],
    output: Output = None,
    preset: Annotated[
        str | None,
        Option(help="demo, cpu, gpu, kaze or kaze-fast. [default: gpu if one fits, else cpu]"),
    ] = None,
    samples: Annotated[
        int | None, Option("--samples", "-n", min=0, help="Samples a paragraph; 0 is greedy.")
    ] = None,
    metrics: Annotated[
        str | None, Option(metavar="A,B", help="Metrics, each with any weight: kiwi=2,consensus.")
    ] = None,
    lines: Annotated[
        bool, Option("--lines", help="Translate each line, rather than each paragraph.")
    ] = False,
    candidates: Annotated[
        list[Path] | None,
        Option(help="A translation of FILE to choose from; repeatable. Add -n to sample as well."),
    ] = None,
    draft: Annotated[
        Path | None, Option(help="A translation of FILE to post-edit. Metrics guard each edit.")
    ] = None,
    config: Annotated[
        Path | None, Option(help="A config with your own generators, metrics or system.")
    ] = None,
    cascade: Annotated[
        bool | None, Option(help="Give costly metrics only the contenders. [default: the preset's]")
    ] = None,
    recombine: Annotated[
        bool | None,
        Option(help="Splice the best sentences. [default: the preset's; off with --candidates]"),
    ] = None,
    encoding: Encoding = "utf-8",
    cores: Cores = None,
) -> None:
    """Translate a file: generate many candidates, score them, and keep the best."""
    from winnow_mt.cli import launch
    from winnow_mt.cli.output import check_output, write_output
    from winnow_mt.config.schema import MAX_SHARDS
    from winnow_mt.config.single import NAME, Changes, default_preset, single_system
    from winnow_mt.config.yaml import read_yaml
    from winnow_mt.formats import read_documents
    from winnow_mt.workflow.guards import candidate_count, check_inputs

    files = candidates or []
    if draft and files:
        raise WinnowError("give either --draft or --candidates")
    check_output(output, [path, *files, *filter(None, (config, draft))])
    settings = read_yaml(config) if config else {}
    is_automatic = not (preset or "preset" in settings or "systems" in settings)
    if preset or is_automatic:
        settings["preset"] = preset or default_preset()

    testset = {"path": str(path.absolute()), "source": source, "target": target}
    testset |= {"encoding": encoding} | line_format(path, lines)
    entries = [entry.partition("=") for entry in (metrics or "").split(",") if entry.strip()]
    weights = None if metrics is None else [(name, weight or 1) for name, _, weight in entries]
    changes = Changes(samples, weights, files, draft, cascade, recombine)
    plan = single_system(settings, testset, changes)
    paragraphs = sum(len(d.paragraphs) for d in read_documents(plan.testsets[NAME]))
    shards = math.ceil(candidate_count(plan, NAME, paragraphs) / SHARD_CANDIDATES)
    plan = plan.model_copy(update={"shards": min(max(plan.shards, shards), MAX_SHARDS)})
    check_inputs(plan)
    if is_automatic:
        launch.announce(plan)

    system, started = next(iter(plan.systems)), time.time()
    made = f"{system}/{NAME}/translation.{plan.testsets[NAME].suffix}"
    with launch.run_workflow(plan, f"results/{made}", cores) as results:
        folder, text = (results / made).parent, (results / made).read_bytes().decode()
        if (folder / "summary.json").stat().st_mtime < started:  # no step ran to say it
            from winnow_mt.steps.assemble import describe

            print(describe(folder / "summary.json"), file=sys.stderr)
    write_output(output, text)
    print(f"Every candidate, score and rank: {folder / 'candidates.parquet'}", file=sys.stderr)
