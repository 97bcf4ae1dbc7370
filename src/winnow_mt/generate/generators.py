"""From a generator's settings to something that generates, for sampling and for judging."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from importlib import import_module
from pathlib import Path

from winnow_mt.config.schema import Generator
from winnow_mt.errors import WinnowError
from winnow_mt.generate import ENGINES, openai
from winnow_mt.generate.engine import Engine, Setup
from winnow_mt.generate.generation import BLOCK, Generation
from winnow_mt.generate.nmt import NmtPrompter
from winnow_mt.generate.prompts import LocalPrompter, Prompter
from winnow_mt.languages import Language
from winnow_mt.models import Snapshot
from winnow_mt.store import Store


@contextmanager
def open_generator(
    label: str,
    generator: Generator,
    languages: tuple[Language, Language],
    store: Path,
    snapshot: Snapshot | None,
    python: Path | None,
    threads: int,
    max_length: int | None = None,
) -> Iterator[Generation]:
    """`max_length` is of a prompt with its answer, if not that of a translation."""
    texts = generator.prompt, generator.system_prompt, *languages, generator.max_tokens
    # A key holds the prompt and the decoding settings; `identity` is the rest.
    identity = generator.model_dump(include={"engine", "precision", "engine_args"})
    prompter: Prompter
    start: Callable[[], Engine]
    if generator.url:
        prompter = openai.ServedPrompter(*texts)
        identity |= generator.model_dump(include={"url", "model", "revision"})
        start = partial(
            openai.Engine,
            url=generator.url,
            model=generator.model,
            key_variable=generator.key_variable,
            concurrency=generator.concurrency,
            engine_args=generator.engine_args,
        )
    elif snapshot is None:
        raise WinnowError(f"{generator.model} is needed: give the output of the fetch step")
    else:
        folder = Path(snapshot.folder)
        local: LocalPrompter | NmtPrompter
        if generator.engine == "nmt":
            prompter = local = NmtPrompter(folder, *languages, generator.max_tokens)
        else:
            prompter = local = LocalPrompter(folder, *texts, add_bos=generator.add_bos)
        identity |= snapshot.identity
        setup = Setup(
            folder=Path(snapshot.converted or snapshot.folder),
            precision=generator.precision,
            is_seq2seq=local.is_seq2seq,
            stop_ids=local.stop_ids,
            max_length=min(local.window, max_length or local.max_length),
            threads=threads,
            python=python,
            tensor_parallel=generator.tensor_parallel,
            engine_args=generator.engine_args,
        )

        def start() -> Engine:
            return import_module(ENGINES[generator.engine]).Engine(setup)

    with ExitStack() as cleanup:

        @cache
        def engine() -> Engine:
            started = start()
            cleanup.callback(started.close)
            return started

        yield Generation(
            label, prompter, Store(store / "samples", identity, BLOCK, generator.model), engine
        )
