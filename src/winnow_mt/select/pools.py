"""Gathering the hypotheses of all origins into pools, and checking them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa

from winnow_mt.core.segment import Segment
from winnow_mt.generate.parts import abreast, join
from winnow_mt.runtime.processes import ordered_map
from winnow_mt.select.checks import Checker
from winnow_mt.select.ranks import pools_of
from winnow_mt.tables import HYPOTHESES, POOL, by_pool
from winnow_mt.text.languages import Language

BATCH_ROWS = 25_000  # half a second of checks


def whole_hypotheses(
    origin: str, ids: Sequence[int], sources: Sequence[str], texts: Sequence[str]
) -> pa.Table:
    """A table of translations that no generator made here."""
    common = {"part": 0, "gap": "", "origin": origin, "truncated": False}
    columns = {name: [common.get(name)] * len(ids) for name in HYPOTHESES.names}
    return pa.table(columns | {"paragraph": ids, "source": sources, "text": texts}, HYPOTHESES)


def pooled(
    origins: Sequence[pa.Table],
    segments: Mapping[int, Segment],
    languages: tuple[Language, Language],
    checks: Sequence[str],
    has_references: bool = False,
    threads: int = 1,
) -> Iterator[pa.Table]:
    """Batches of whole pools, each with its candidates in the order of `origins`."""
    layouts = [_layouts(origin) for origin in origins]
    # Parts are chosen one by one, unless another origin or a reference does not have them.
    wholes = [p for p in layouts[0] if has_references or len({each[p] for each in layouts}) > 1]
    table = pa.concat_tables(joined(origin, wholes, languages[1].space) for origin in origins)
    ids = table.select(["paragraph", "part"])
    order = np.lexsort((ids["part"].to_numpy(), ids["paragraph"].to_numpy()))
    pools = pools_of(ids.take(order))
    firsts = np.searchsorted(pools, pools)
    edges = [*np.unique(firsts[::BATCH_ROWS]), len(table)]
    table = table.combine_chunks()  # or each `take` would

    def batches() -> Iterator[tuple[pa.Table, dict[int, Segment]]]:
        for start, end in pairwise(edges):
            batch = table.take(order[start:end])
            paragraphs = batch["paragraph"].to_pylist()
            references = [segments[p].references[0] if has_references else None for p in paragraphs]
            added = [np.arange(start, end) - firsts[start:end], references, pa.nulls(len(batch))]
            batch = pa.table([*batch.columns, *added], schema=POOL)
            yield batch, {paragraph: segments[paragraph] for paragraph in set(paragraphs)}

    check = partial(_checked, languages, checks)
    return ordered_map(check, batches(), len(edges) - 1, threads)


def _checked(
    languages: tuple[Language, Language],
    checks: Sequence[str],
    task: tuple[pa.Table, dict[int, Segment]],
) -> pa.Table:
    batch, segments = task
    flaws: list[str | None] = []
    for pool in by_pool(batch):
        segment = segments[pool["paragraph"][0].as_py()].part(pool["source"][0].as_py())
        flaw = cache(Checker(segment, languages, checks).flaw)
        flaws += map(flaw, pool["text"].to_pylist(), pool["truncated"].to_pylist())
    return batch.drop_columns("flaw").append_column(
        "flaw", pa.array(flaws, POOL.field("flaw").type)
    )


def _layouts(origin: pa.Table) -> dict[int, tuple[str, ...]]:
    """The sources of each paragraph's parts."""
    keys = origin["paragraph"].to_numpy().astype(np.int64) << 32 | origin["part"].to_numpy()
    is_first = np.zeros(len(origin), bool)
    is_first[np.unique(keys, return_index=True)[1]] = True
    layouts: dict[int, tuple[str, ...]] = defaultdict(tuple)
    for row in origin.select(["paragraph", "source"]).filter(is_first).to_pylist():
        layouts[row["paragraph"]] += (row["source"],)
    return layouts


def joined(origin: pa.Table, paragraphs: Sequence[int], space: str) -> pa.Table:
    """`origin` with those paragraphs whole: the k-th has the k-th hypothesis of each part."""
    ids = origin["paragraph"].to_numpy()
    is_joined = np.isin(ids, np.intersect1d(paragraphs, ids[origin["part"].to_numpy() > 0]))
    if not is_joined.any():
        return origin
    tables = [origin.filter(~is_joined)]
    for rows in by_pool(origin.filter(is_joined), "paragraph"):
        parts = [list(part) for _, part in groupby(rows.to_pylist(), itemgetter("part"))]
        longest, source = max(parts, key=len), "".join(p[0]["gap"] + p[0]["source"] for p in parts)
        wholes: list[dict[str, Any]] = [
            pieces[0]
            | {"source": source, "sample": numbered["sample"]}
            | {"text": join(((piece["gap"], piece["text"]) for piece in pieces), space)}
            | {"tokens": sum(piece["tokens"] for piece in pieces)}
            | {"truncated": any(piece["truncated"] or not piece["text"] for piece in pieces)}
            for numbered, pieces in zip(
                longest, abreast(parts, is_greedy=longest[0]["sample"] is None), strict=True
            )
        ]
        tables.append(pa.Table.from_pylist(wholes, HYPOTHESES))
    return pa.concat_tables(tables)
