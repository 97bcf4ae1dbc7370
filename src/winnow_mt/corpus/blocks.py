"""Tables of sentence pairs. A row group is a block: the unit of work, of sharding and of resuming.

The blocks are cut once, on reading, so that no result depends on the number of shards or cores.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from winnow_mt.core.shards import dealt
from winnow_mt.tables import open_table, table_writer

# `pair` counts from 0 through all files; `file` is an index into the setting `files`.
PAIRS = pa.schema(
    {
        "pair": pa.int64(),
        "file": pa.int32(),
        "line": pa.int64(),
        "source": pa.string(),
        "target": pa.string(),
        "reason": pa.string(),
    }
)
SCORED_PAIRS = PAIRS.append(pa.field("score", pa.float32()))


@contextmanager
def block_writer(
    path: Path, schema: pa.Schema, settings: Mapping[str, Any]
) -> Iterator[Callable[[pa.Table], None]]:
    # Sentences rarely repeat, and a dictionary of them is built only to be thrown away.
    options = {"use_dictionary": ["file", "reason"], "write_statistics": False}
    with table_writer(path, schema, settings, **options) as writer:
        yield writer.write_table


class Blocks:
    """The blocks of one table."""

    def __init__(self, path: Path) -> None:
        self.file, self.settings = open_table(path)
        self.rows: int = self.file.metadata.num_rows

    def __len__(self) -> int:
        return self.file.num_row_groups

    def read(self, index: int, columns: list[str] | None = None) -> pa.Table:
        return self.file.read_row_group(index, columns, use_threads=False)

    def __iter__(self) -> Iterator[pa.Table]:
        return map(self.read, range(len(self)))

    def shard(self, name: str) -> range:
        return range(len(self))[dealt(name)]

    def rows_in(self, indices: range) -> int:
        return sum(self.file.metadata.row_group(index).num_rows for index in indices)


def gathered(shards: Sequence[Blocks]) -> Iterator[pa.Table]:
    """The blocks of all shards, in the order that they had before they were dealt."""
    ordered = sorted(shards, key=lambda shard: dealt(shard.settings["shard"]).start)
    for index in range(sum(map(len, ordered))):
        yield ordered[index % len(ordered)].read(index // len(ordered))
