"""Which paragraphs a job takes."""

from pathlib import Path

import pyarrow as pa

from winnow_mt.tables import read_table


def read_shard(paragraphs: Path, name: str) -> pa.Table:
    """`name` is such as 2-of-4. Paragraphs are dealt in turn, which evens out the shards."""
    number, count = map(int, name.split("-of-"))
    return read_table(paragraphs)[number - 1 :: count]
