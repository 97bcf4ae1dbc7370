"""`winnow clean`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from winnow_mt.cli.options import Cores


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
    from winnow_mt.cli.process import command_runner
    from winnow_mt.config.options import CorpusOptions, configure, read_config
    from winnow_mt.tasks.cleaning import bitexts, clean_corpus

    settings = read_config(config)
    options = CorpusOptions(
        source,
        target,
        like=next(iter(settings.get("corpora") or ()), None),
        files=bitexts(files or [], source, target, columns.split(",") if columns else None),
        recipe=recipe,
        skip=skip or (),
        metric=metric,
        threshold=threshold,
        keep=keep,
        exclude=exclude or (),
        lid_model=lid_model,
        encoding=encoding,
    )
    work = configure(settings, options)
    with command_runner(work, cores) as runner:
        clean_corpus(runner, work, output, also_read=[config] if config else [])
