"""From a generator's settings to something that generates, for sampling and for judging."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from dataclasses import replace
from functools import cache
from pathlib import Path

from winnow_mt.core.identity import versioned
from winnow_mt.errors import WinnowError
from winnow_mt.generate.engine import Engine, Setup
from winnow_mt.generate.engines import ENGINES
from winnow_mt.generate.generation import BLOCK, Generation
from winnow_mt.generate.settings import Generator
from winnow_mt.models.hub import Snapshot
from winnow_mt.runtime.gpus import Gpu
from winnow_mt.runtime.session import current_session
from winnow_mt.runtime.store import Store
from winnow_mt.text.languages import Language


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
    engine = ENGINES[generator.engine]
    # A key holds the prompt and the decoding settings; `identity` is the rest.
    identity = generator.model_dump(include={"engine", "precision", "engine_args"})
    identity |= versioned(engine.version)
    if snapshot:
        identity |= snapshot.identity
        folder, weights = Path(snapshot.folder), Path(snapshot.converted or snapshot.folder)
    elif engine.is_local:
        raise WinnowError(f"{generator.model} is needed: give the output of the fetch step")
    else:
        identity |= generator.model_dump(include={"url", "model", "revision"})
        folder = weights = Path(generator.model)

    prompter = engine.prompter(generator, folder, *languages)
    setup = Setup(
        folder=weights,
        precision=generator.precision,
        is_seq2seq=prompter.is_seq2seq,
        stop_ids=list(prompter.stop_ids),
        max_length=min(prompter.window, max_length or prompter.max_length),
        threads=threads,
        python=python,
        tensor_parallel=generator.tensor_parallel,
        engine_args=generator.engine_args,
    )

    def start(gpus: tuple[Gpu, ...] = ()) -> AbstractContextManager[Engine]:
        return closing(engine.start(generator, replace(setup, gpus=gpus)))

    with current_session() as session, ExitStack() as cleanup:

        def loaded() -> AbstractContextManager[Engine]:
            gpus = engine.demand(generator, samples=1).gpus_here()
            return session.using(repr((identity, setup)), start, engine.gigabytes(setup), gpus)

        @cache
        def connected() -> AbstractContextManager[Engine]:
            """A server needs neither memory nor a turn on this machine."""
            return nullcontext(cleanup.enter_context(start()))

        shelf = Store(store / "samples", identity, BLOCK, generator.model)
        yield Generation(label, prompter, shelf, loaded if engine.is_local else connected)
