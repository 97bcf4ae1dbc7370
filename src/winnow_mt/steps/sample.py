from pathlib import Path

from winnow_mt.core.shards import dealt
from winnow_mt.generate.generators import open_generator
from winnow_mt.generate.hypotheses import hypotheses
from winnow_mt.generate.settings import Generator
from winnow_mt.models.hub import Snapshot
from winnow_mt.runtime.environments import read_python
from winnow_mt.select.winners import read_drafts
from winnow_mt.tables import read_settings, read_table, table_segments, write_table
from winnow_mt.text.languages import language_pair

EDIT_LENGTH = 3  # source, draft and edit, in output limits


def sample(
    paragraphs: Path,
    name: str,
    generator: Generator,
    store: Path,
    output: Path,
    shard: str = "1-of-1",
    model: Path | None = None,
    environment: Path | None = None,
    threads: int = 1,
    tensor_parallel: int = 1,
    concurrency: int = 8,
    drafts: Path | None = None,
) -> None:
    """Translate a shard of paragraphs N times, or edit the winners among `drafts`.

    Only what the store lacks is generated.
    """
    segments = table_segments(read_table(paragraphs)[dealt(shard)])
    languages = language_pair(read_settings(paragraphs))
    capacity = {"tensor_parallel": tensor_parallel, "concurrency": concurrency}
    with open_generator(
        f"{'Editing with' if drafts else 'Sampling'} {name}",
        generator.model_copy(update=capacity),
        languages,
        store,
        Snapshot.read(model) if model else None,
        read_python(environment),
        threads,
        EDIT_LENGTH * generator.max_tokens + len(generator.edit_prompt) if drafts else None,
    ) as generation:
        texts = read_drafts(drafts) if drafts else None
        table = hypotheses(name, generator, generation, segments, texts, languages[1].space)
    cost = generation.cost.record(f"sample {name}") | {"price": generation.store.price()}
    settings = {"generator": generator.model_dump(), **generation.store.settings}
    write_table(output, table, settings | {"costs": [cost]})
