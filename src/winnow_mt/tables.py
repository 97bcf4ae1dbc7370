"""The Parquet tables that pass between steps. docs/formats.md describes their columns."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from winnow_mt.core.files import atomic
from winnow_mt.core.segment import Segment, Term
from winnow_mt.errors import WinnowError

FORMAT_VERSION = 1
BATCH_ROWS = 16_384
ROW_GROUP = 4 * BATCH_ROWS  # a reader of batches holds one
TEXT = pa.large_string()  # a pool's column can pass the 2 GB that a plain string column holds

PARAGRAPHS = pa.schema(
    {
        "paragraph": pa.int32(),
        "document": TEXT,
        "line": pa.int32(),
        "source": TEXT,
        "references": pa.list_(TEXT),
        "domain": TEXT,
        "is_test_suite": pa.bool_(),  # or otherwise not for evaluation
        "context": pa.list_(TEXT),
        "terms": pa.list_(pa.list_(TEXT)),
        "protected": pa.list_(TEXT),
    }
)
# Translations of one origin: a generator or a file.
HYPOTHESES = pa.schema(
    {
        "paragraph": pa.int32(),
        "part": pa.int32(),
        "gap": TEXT,
        "source": TEXT,
        "origin": TEXT,
        "sample": pa.int32(),
        "text": TEXT,
        "tokens": pa.int32(),
        "truncated": pa.bool_(),
    }
)
POOL = pa.schema([*HYPOTHESES, ("candidate", pa.int32()), ("reference", TEXT), ("flaw", TEXT)])
# For recombination. A sentence is a part of its own here, and `whole` is the part that it is from.
SENTENCES = pa.schema([*POOL, ("whole", pa.int32())])
SPLICED = pa.schema([*POOL, ("donors", pa.list_(pa.int32()))])
# The systems of an evaluation, as one pool for each paragraph.
OUTPUTS = pa.schema([*POOL, *(PARAGRAPHS.field(name) for name in ("references", "domain"))])
CANDIDATE_ID = ["paragraph", "part", "candidate"]


@contextmanager
def table_writer(
    path: Path, schema: pa.Schema, settings: Mapping[str, Any], **options: Any
) -> Iterator[Any]:
    metadata = {"winnow": json.dumps({"format": FORMAT_VERSION, **settings})}
    with (
        atomic(path) as partial,
        pq.ParquetWriter(
            partial, schema.with_metadata(metadata), compression="zstd", **options
        ) as writer,
    ):
        yield writer


def write_table(path: Path, table: pa.Table, settings: Mapping[str, Any]) -> None:
    with table_writer(path, table.schema, settings) as writer:
        writer.write_table(table, ROW_GROUP)


def open_table(path: Path) -> tuple[pq.ParquetFile, dict[str, Any]]:
    """A table's file, and the settings that produced it."""
    try:
        file = pq.ParquetFile(path)
        settings = json.loads((file.schema_arrow.metadata or {})[b"winnow"])
    except (pa.ArrowInvalid, KeyError):
        raise WinnowError(f"{path} is damaged or not Winnow's: delete it and rerun") from None
    if settings.pop("format") > FORMAT_VERSION:
        raise WinnowError(f"{path} was written by a later release of Winnow: upgrade to read it")
    return file, settings


def read_table(path: Path, columns: list[str] | None = None) -> pa.Table:
    return open_table(path)[0].read(columns)


def segments_table(segments: Iterable[Segment]) -> pa.Table:
    rows = [vars(segment) | {"source": segment.text} for segment in segments]
    return pa.Table.from_pylist(rows, PARAGRAPHS)


def table_segments(table: pa.Table) -> list[Segment]:
    """The rows of a table of paragraphs. Earlier releases wrote it without the last columns."""
    return [
        Segment(
            text=row["source"],
            context=tuple(row.get("context") or ()),
            terms=tuple(Term(*term) for term in row.get("terms") or ()),
            protected=tuple(row.get("protected") or ()),
            references=tuple(row["references"] or ()),
            **{key: row[key] for key in ("paragraph", "document", "line", "domain")},
            is_test_suite=row["is_test_suite"],
        )
        for row in table.to_pylist()
    ]


def read_segments(path: Path) -> list[Segment]:
    return table_segments(read_table(path))


def read_paragraphs(path: Path, wanted: Sequence[int]) -> pa.Table:
    """The rows of some paragraphs, without holding the others'."""
    file = open_table(path)[0]
    batches = file.iter_batches(BATCH_ROWS)
    kept = (batch.filter(np.isin(batch["paragraph"], wanted)) for batch in batches)
    return pa.Table.from_batches(kept, file.schema_arrow).replace_schema_metadata()


def paragraph_batches(path: Path) -> Iterator[pa.Table]:
    """A table in pieces that divide no paragraph."""
    file = open_table(path)[0]
    pending = file.schema_arrow.empty_table()
    for batch in file.iter_batches(BATCH_ROWS):
        pending = pa.concat_tables([pending, pa.table(batch)]).combine_chunks()
        if len(ends := np.flatnonzero(np.diff(pending["paragraph"]))):
            yield pending[: ends[-1] + 1]
            pending = pending[ends[-1] + 1 :]
    if len(pending):
        yield pending


def read_settings(path: Path) -> dict[str, Any]:
    return open_table(path)[1]


def by_pool(table: pa.Table, part: str = "part") -> Iterator[pa.Table]:
    """The runs of rows that have the same paragraph and part."""
    keys = np.stack([table[name].to_numpy() for name in ("paragraph", part)])
    starts = np.flatnonzero(np.diff(keys, prepend=-1).any(0))
    return (table[start:end] for start, end in pairwise([*starts, len(table)]))
