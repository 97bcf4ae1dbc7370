"""The store of costly work: samples and scores, keyed by content.

Each model revision with its settings has a folder of immutable Parquet chunks. Chunks appear by
an atomic rename under unique names, so any number of jobs can share a store without a lock.
"""

import time
import uuid
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from winnow_mt.files import digest
from winnow_mt.tables import read_table, write_table

FLUSH_SECONDS = 20  # about the most work that a killed job loses


class Store:
    def __init__(self, root: Path, settings: Mapping[str, Any], value: pa.DataType) -> None:
        """`settings` hold all that decides a value apart from its key."""
        self.folder = root / digest(settings)
        self.settings = settings
        self.schema = pa.schema({"key": pa.string(), "value": value})

    def get(self, keys: Collection[str]) -> dict[str, Any]:
        """The stored values of `keys`. Where two jobs stored one key, the older value counts."""
        wanted = pa.array(list(keys), pa.string())
        found: dict[str, Any] = {}
        for chunk in sorted(self.folder.glob("*.parquet"), reverse=True):
            # Hash the chunk's few keys, not the many wanted ones, to find out if it matters.
            if pc.any(pc.is_in(wanted, read_table(chunk, ["key"])["key"])).as_py():
                rows = read_table(chunk)
                rows = rows.filter(pc.is_in(rows["key"], wanted))
                found.update(zip(rows["key"].to_pylist(), rows["value"].to_pylist(), strict=True))
        return found

    @contextmanager
    def appending(self) -> Iterator[Callable[[Mapping[str, Any]], None]]:
        """Yield a function that adds values. What was added is kept even if the block fails."""
        pending: dict[str, Any] = {}
        flushed = time.monotonic()

        def flush() -> None:
            nonlocal flushed
            if pending:
                rows = pa.table([list(pending), list(pending.values())], schema=self.schema)
                name = f"{time.time_ns():020}-{uuid.uuid4().hex[:12]}.parquet"
                write_table(self.folder / name, rows, self.settings)
                pending.clear()
            flushed = time.monotonic()

        def add(values: Mapping[str, Any]) -> None:
            pending.update(values)
            if time.monotonic() - flushed > FLUSH_SECONDS:
                flush()

        try:
            yield add
        finally:
            flush()
