from contextlib import ExitStack
from dataclasses import fields
from functools import cache
from importlib import import_module
from pathlib import Path

import pyarrow as pa

from winnow_mt.config.schema import Generator
from winnow_mt.generate import ENGINES
from winnow_mt.generate.engine import Engine, Setup
from winnow_mt.generate.prompts import Prompter
from winnow_mt.generate.sampler import BLOCK, Decoding, Sampler
from winnow_mt.models import Snapshot
from winnow_mt.steps.shards import Shard
from winnow_mt.store import Store
from winnow_mt.tables import HYPOTHESES, write_table


def sample(
    paragraphs: Path,
    name: str,
    generator: Generator,
    model: Path,
    store: Path,
    output: Path,
    shard: str = "1-of-1",
    environment: Path | None = None,
    threads: int = 1,
    tensor_parallel: int = 1,
) -> None:
    """Translate a shard of paragraphs N times, generating only what the store lacks."""
    rows, source, target = Shard.read(paragraphs, shard)
    snapshot = Snapshot.read(model)
    prompter = Prompter(
        Path(snapshot.folder),
        generator.prompt,
        generator.system_prompt,
        source,
        target,
        generator.max_tokens,
    )
    setup = Setup(
        folder=Path(snapshot.converted or snapshot.folder),
        precision=generator.precision,
        is_seq2seq=prompter.is_seq2seq,
        stop_ids=prompter.stop_ids,
        max_length=prompter.max_length,
        threads=threads,
        python=Path(environment.read_text()) if environment else None,
        tensor_parallel=tensor_parallel,
        engine_args=generator.engine_args,
    )
    # A key holds the prompt and the decoding settings; these are the rest.
    identity = snapshot.identity | generator.model_dump(
        include={"engine", "precision", "engine_args"}
    )
    decoding = Decoding(**generator.model_dump(include={field.name for field in fields(Decoding)}))

    with ExitStack() as cleanup:

        @cache
        def engine() -> Engine:
            started: Engine = import_module(ENGINES[generator.engine]).Engine(setup)
            cleanup.callback(started.close)
            return started

        blocks = Store(store / "samples", identity, BLOCK)
        sampler = Sampler(f"Sampling {name}", prompter, decoding, blocks, engine)
        translations = sampler.translate([row["source"] for row in rows])

    numbers = [None] * generator.greedy + list(range(generator.samples))
    hypotheses = [
        {"paragraph": row["paragraph"], "part": index, "origin": name, "sample": number}
        | part._asdict()
        | dict(translation)
        for row, parts in zip(rows, translations, strict=True)
        for index, (part, samples) in enumerate(parts)
        for number, translation in zip(numbers, samples, strict=True)
    ]
    settings = {"generator": generator.model_dump(), **snapshot.identity}
    write_table(output, pa.Table.from_pylist(hypotheses, HYPOTHESES), settings)
