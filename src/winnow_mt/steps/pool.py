from pathlib import Path
from typing import Any

import pyarrow as pa

from winnow_mt.config.schema import FLAWS, Flaw
from winnow_mt.cost import Cost, read_costs
from winnow_mt.errors import WinnowError
from winnow_mt.languages import language_pair
from winnow_mt.select.pools import pooled, whole_hypotheses
from winnow_mt.select.winners import read_drafts
from winnow_mt.shards import dealt
from winnow_mt.tables import POOL, read_paragraphs, read_settings, read_table, write_table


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
    cost, rows, settings = Cost(), read_table(paragraphs)[dealt(shard)], read_settings(paragraphs)
    ids, enabled = (
        rows["paragraph"].to_pylist(),
        tuple(flaw for flaw in FLAWS if checks is None or flaw in checks),
    )
    origins = [read_paragraphs(path, ids) for path in hypotheses]
    if drafts:
        texts = read_drafts(drafts)
        own = [texts[index] for index in ids]
        origins.insert(0, whole_hypotheses("draft", ids, rows["source"].to_pylist(), own))
    firsts = dict(map(_reference, rows.to_pylist())) if references else None
    batches = pooled(origins, language_pair(settings), enabled, firsts, threads)
    del origins
    table = pa.concat_tables([POOL.empty_table(), *batches])
    cost.computed = len(table)
    settings |= {"shard": shard, "checks": enabled, "has_drafts": drafts is not None}
    settings["costs"] = [*read_costs(hypotheses), cost.record("check")]
    write_table(output, table, settings)


def _reference(row: dict[str, Any]) -> tuple[int, str]:
    if not row["references"]:
        where = f"'{row['document']}'" if row["document"] else f"line {row['line']}"
        raise WinnowError(f"a metric needs references, but {where} has none for each paragraph")
    return row["paragraph"], row["references"][0]
