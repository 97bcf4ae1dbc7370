"""The store of costly work: samples and scores, keyed by content.

Each model revision with its settings has a folder of immutable Parquet chunks. Chunks appear by
an atomic rename under unique names, so any number of jobs can share a store without a lock.
"""

import os
import shutil
import time
import uuid
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from winnow_mt.core.files import digest
from winnow_mt.runtime.store_index import Index
from winnow_mt.tables import open_table, read_table, write_table

FLUSH_SECONDS = 20  # about the most work that a killed job loses
KINDS = ("samples", "scores", "corpus-scores")


class Store:
    def __init__(
        self, root: Path, settings: Mapping[str, Any], value: pa.DataType, model: str | None = None
    ) -> None:
        """`settings` hold all that decides a value apart from its key; `model` is only a label."""
        self.folder = root / digest(settings)
        self.settings, self.model = settings, model
        self.schema = pa.schema({"key": pa.string(), "value": value})

    def get(self, keys: Collection[str]) -> dict[str, Any]:
        """The stored values of `keys`. Where two jobs stored one key, the older value counts."""
        wanted = pa.array(list(keys), pa.string())
        found: dict[str, Any] = {}
        with suppress(OSError):
            os.utime(self.folder)  # for pruning by last use
        for name in sorted(Index(self.folder).update().candidates(keys), reverse=True):
            chunk = self.folder / name
            with suppress(FileNotFoundError):  # it was pruned meanwhile
                # Hash the chunk's few keys, not the many wanted ones, to find out if it matters.
                if pc.any(pc.is_in(wanted, read_table(chunk, ["key"])["key"])).as_py():
                    rows = read_table(chunk)
                    rows = rows.filter(pc.is_in(rows["key"], wanted))
                    found.update(zip(*(side.to_pylist() for side in rows.columns), strict=True))
        return found

    @contextmanager
    def appending(self) -> Iterator[Callable[..., None]]:
        """Yield a function that adds values. What was added is kept even if the block fails."""
        pending: dict[str, Any] = {}
        flushed, done = time.monotonic(), 0

        def flush() -> None:
            nonlocal flushed, done
            if pending:
                rows = pa.table([list(pending), list(pending.values())], schema=self.schema)
                name = f"{time.time_ns():020}-{uuid.uuid4().hex[:12]}.parquet"
                about = {"model": self.model, "seconds": time.monotonic() - flushed, "work": done}
                write_table(self.folder / name, rows, {**about, **self.settings})
                pending.clear()
            flushed, done = time.monotonic(), 0

        def add(values: Mapping[str, Any], work: int = 0) -> None:
            nonlocal done
            pending.update(values)
            done += work
            if time.monotonic() - flushed > FLUSH_SECONDS:
                flush()

        try:
            yield add
        finally:
            flush()
        Index(self.folder).update()  # or the next job would pay for this one's chunks

    def price(self) -> float | None:
        """The seconds that a unit of `work` has taken, if any was counted."""
        chunks = Index(self.folder).work()
        work = sum(units for _, units in chunks)
        return sum(seconds for seconds, _ in chunks) / work if work else None


class Shelf(NamedTuple):
    """The folder of one model revision with its settings."""

    folder: Path
    description: str
    entries: int
    size: int
    used: float

    @property
    def name(self) -> str:
        return self.folder.name[:10]

    @property
    def kind(self) -> str:
        return self.folder.parent.name

    def delete(self) -> None:
        """Delete the folder, in one step as other jobs see it."""
        shutil.rmtree(self.folder.rename(self.folder.with_name(f".{uuid.uuid4().hex}.pruned")))


def shelves(root: Path) -> list[Shelf]:
    found = []
    for folder in sorted(f for kind in KINDS for f in root.glob(f"{kind}/[!.]*")):
        entries, settings = 0, dict[str, Any]()
        for chunk in sorted(folder.glob("*.parquet")):
            file, settings = open_table(chunk)
            entries += file.metadata.num_rows
        words = [settings.get("model"), str(settings.get("revision") or "")[:8]]
        words += [
            settings.get(key) for key in ("engine", "precision", "overflow", "source", "target")
        ]
        size = sum(path.stat().st_size for path in folder.iterdir())
        description = " ".join(filter(None, words))
        found.append(Shelf(folder, description, entries, size, folder.stat().st_mtime))
    return found
