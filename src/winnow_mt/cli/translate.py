"""`winnow translate`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from winnow_mt.cli.options import Cores, Encoding, Output, line_format
from winnow_mt.errors import WinnowError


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
    from winnow_mt.cli.output import write_output
    from winnow_mt.cli.process import command_runner
    from winnow_mt.config.options import SystemOptions, configure, default_preset, read_config
    from winnow_mt.core.files import check_output
    from winnow_mt.tasks.translating import translate_file

    files = [file.absolute() for file in candidates or ()]
    if draft and files:
        raise WinnowError("give either --draft or --candidates")
    check_output(output, [path, *files, *filter(None, (config, draft))])
    settings = read_config(config)
    automatic = None if preset else default_preset(settings)
    if preset or automatic:
        settings["preset"] = preset or automatic

    testset = {"path": str(path.absolute()), "source": source, "target": target}
    entries = [entry.partition("=") for entry in (metrics or "").split(",") if entry.strip()]
    options = SystemOptions(
        testset | {"encoding": encoding} | line_format(path, lines),
        samples=samples,
        weights=None if metrics is None else {name: weight or 1 for name, _, weight in entries},
        candidates=files,
        draft=draft and draft.absolute(),
        cascade=cascade,
        recombine=bool(recombine) if files else recombine,  # a user's lines stay whole by default
    )
    work = configure(settings, options)
    with command_runner(work, cores) as runner:
        translation = translate_file(runner, work, announces=bool(automatic))
    write_output(output, translation.text)
    print(f"Every candidate, score and rank: {translation.candidates}", file=sys.stderr)
