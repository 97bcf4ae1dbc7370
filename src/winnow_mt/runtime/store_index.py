"""Finding the chunks of the store that hold some keys, without reading the others.

An index file covers a fixed set of chunks, and is as immutable as they are. It can always be made
again, and a chunk that none covers is simply read. So jobs write and merge them without a lock.
"""

import hashlib
import os
import uuid
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from winnow_mt.errors import WinnowError
from winnow_mt.tables import open_table, table_writer

MAX_UNINDEXED = 16  # chunks
GROUP_ROWS = 8192  # a lookup reads one group for each key
MAX_MERGED_ROWS = 8_000_000  # which bounds the memory of a merge
SCHEMA = pa.schema({"hash": pa.uint64(), "chunk": pa.int32()})  # sorted by hash

Work = tuple[float, float]  # a chunk's seconds, and its units of work


class IndexFile(NamedTuple):
    path: Path
    table: Any  # open, so that a merge elsewhere cannot take it away
    chunks: dict[str, Work]
    starts: list[int]  # the first hash of each row group

    @property
    def rows(self) -> int:
        return self.table.metadata.num_rows

    def holding(self, wanted: NDArray[np.uint64]) -> set[str]:
        starts, names = np.array(self.starts, np.uint64), list(self.chunks)
        # Rows with one hash may begin in the group before the one that starts with it.
        first = np.maximum(np.searchsorted(starts, wanted, "left") - 1, 0)
        ends = np.searchsorted(starts, wanted, "right")
        spans = set(zip(first.tolist(), ends.tolist(), strict=True))
        groups = sorted({group for span in spans for group in range(*span)})
        rows = self.table.read_row_groups(groups, use_threads=False)
        is_wanted = np.isin(rows["hash"].to_numpy(), wanted)
        return {names[number] for number in np.unique(rows["chunk"].to_numpy()[is_wanted])}


class Index:
    """The chunks of one folder, as they were when it was listed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            names = os.listdir(folder)
        except FileNotFoundError:
            names = []
        self.files = [*filter(None, (_open(folder / n) for n in names if n.endswith(".index")))]
        self.chunks = {name for name in names if name.endswith(".parquet")}
        self.unindexed = self.chunks.difference(*(file.chunks for file in self.files))

    def candidates(self, keys: Collection[str]) -> set[str]:
        """The chunks that may hold any of `keys`."""
        wanted = _hashes(keys if self.files else ())
        found = set[str]().union(*(file.holding(wanted) for file in self.files))
        return (found & self.chunks) | self.unindexed

    def work(self) -> list[Work]:
        """The seconds and the work of each chunk."""
        known = {name: work for file in self.files for name, work in file.chunks.items()}
        for name in self.unindexed:
            with suppress(FileNotFoundError):  # it was pruned meanwhile
                known[name] = _work(open_table(self.folder / name)[1])
        return [work for name, work in known.items() if name in self.chunks]

    def update(self) -> "Index":
        """Cover the new chunks, once there are enough to matter."""
        if len(self.unindexed) <= MAX_UNINDEXED:
            return self
        with suppress(OSError):  # the store is read-only or full, or was pruned meanwhile
            pending = sorted(self.unindexed)
            while pending:
                self._cover(pending)
        return Index(self.folder)

    def _cover(self, pending: list[str]) -> None:
        """Take chunks from `pending` into a new file, with any older files that are no larger.

        A key is thus rewritten only each time that the store doubles.
        """
        chunks: dict[str, Work] = {}
        hashes, numbers, merged, rows = [], [], [], 0
        while pending and rows < MAX_MERGED_ROWS:
            table, settings = open_table(self.folder / (name := pending.pop()))
            hashes.append(_hashes(table.read(["key"])["key"].to_pylist()))
            numbers.append(np.full(len(hashes[-1]), len(chunks), np.int32))
            chunks[name], rows = _work(settings), rows + len(hashes[-1])
        for file in sorted(self.files, key=lambda file: file.rows):
            if file.rows <= rows <= MAX_MERGED_ROWS - file.rows:
                chunks |= file.chunks
                places = {name: number for number, name in enumerate(chunks)}
                renumbered = np.array([places[name] for name in file.chunks], np.int32)
                table = file.table.read()
                hashes.append(table["hash"].to_numpy())
                numbers.append(renumbered[table["chunk"].to_numpy()])
                merged.append(file)
                rows += file.rows

        table = pa.table([np.concatenate(hashes), np.concatenate(numbers)], SCHEMA).sort_by("hash")
        settings = {"chunks": chunks, "starts": table["hash"].to_numpy()[::GROUP_ROWS].tolist()}
        path = self.folder / f"{uuid.uuid4().hex}.index"
        with table_writer(path, SCHEMA, settings, use_dictionary=False) as writer:
            writer.write_table(table, GROUP_ROWS)
        for file in merged:
            self.files.remove(file)
            file.path.unlink(missing_ok=True)


def _open(path: Path) -> IndexFile | None:
    """None for a file that is damaged, or that another job has merged meanwhile."""
    with suppress(OSError, WinnowError):
        table, settings = open_table(path)
        return IndexFile(path, table, settings["chunks"], settings["starts"])
    return None


def _hashes(keys: Iterable[str]) -> NDArray[np.uint64]:
    digests = b"".join(hashlib.blake2b(key.encode(), digest_size=8).digest() for key in keys)
    return np.frombuffer(digests, "<u8")


def _work(settings: dict[str, Any]) -> Work:
    return settings.get("seconds", 0), settings.get("work", 0)
