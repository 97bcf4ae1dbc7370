from pathlib import Path

import pyarrow as pa

from winnow_mt.core.shards import dealt
from winnow_mt.errors import WinnowError
from winnow_mt.runtime.cost import Cost, read_costs
from winnow_mt.select.checks import CHECKS
from winnow_mt.select.pools import pooled, whole_hypotheses
from winnow_mt.select.settings import Flaw
from winnow_mt.select.winners import read_drafts
from winnow_mt.tables import (
    POOL,
    read_paragraphs,
    read_settings,
    read_table,
    table_segments,
    write_table,
)
from winnow_mt.text.languages import language_pair


def pool(
    paragraphs: Path,
    hypotheses: list[Path],
    output: Path,
    shard: str = "1-of-1",
    checks: list[Flaw] | None = None,
    references: bool = False,
    drafts: Path | None = None,
    threads: int = 1,
) -> None:
    """Gather a shard's candidates from all origins, and record the flaw of each that has one.

    The winners among `drafts` go first in their pools.
    """
    cost, settings = Cost(), read_settings(paragraphs)
    segments = {s.paragraph: s for s in table_segments(read_table(paragraphs)[dealt(shard)])}
    enabled = [name for name in CHECKS if checks is None or name in checks]
    for segment in segments.values():
        if references and not segment.references:
            where = f"'{segment.document}'" if segment.document else f"line {segment.line}"
            raise WinnowError(f"a metric needs references, but {where} has none for each paragraph")

    origins = [read_paragraphs(path, list(segments)) for path in hypotheses]
    if drafts:
        texts, sources = read_drafts(drafts), [segment.text for segment in segments.values()]
        chosen = [texts[index] for index in segments]
        origins.insert(0, whole_hypotheses("draft", list(segments), sources, chosen))
    batches = pooled(origins, segments, language_pair(settings), enabled, references, threads)
    del origins
    table = pa.concat_tables([POOL.empty_table(), *batches])
    cost.computed = len(table)
    settings |= {"shard": shard, "checks": enabled, "has_drafts": drafts is not None}
    settings["costs"] = [*read_costs(hypotheses), cost.record("check")]
    write_table(output, table, settings)
