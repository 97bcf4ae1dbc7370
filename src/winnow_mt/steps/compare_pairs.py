from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from winnow_mt.corpus.blocks import PAIRS, Blocks, block_writer, gathered
from winnow_mt.corpus.characters import clean_characters
from winnow_mt.corpus.conflicts import REASONS, find_conflicts
from winnow_mt.corpus.reading import read_lines
from winnow_mt.corpus.settings import CHECKS, Check
from winnow_mt.tables import read_table
from winnow_mt.text.sentences import divide, sentence_breaks


def compare_pairs(
    shards: list[Path],
    testsets: list[Path],
    exclude: list[Path],
    output: Path,
    checks: list[Check] | None = None,
    encoding: str = "utf-8",
    threads: int = 1,
) -> None:
    """Join the shards, and mark duplicates, ambiguous mappings, and overlap with held-out text."""
    tables, enabled = [Blocks(path) for path in shards], CHECKS if checks is None else checks
    excluded = {
        clean_characters(piece)
        for text in _held_out(testsets, exclude, encoding)
        for piece in (text, *(part for _, part in divide(text, sentence_breaks(text))))
    }
    size = sum(table.rows for table in tables)
    verdicts = find_conflicts(shards, size, enabled, excluded, output.parent, threads)

    reasons = pa.array(REASONS, pa.string())
    settings = {key: value for key, value in tables[0].settings.items() if key != "shard"}
    with block_writer(output, PAIRS, settings) as write:
        for block in gathered(tables):
            found = reasons.take(verdicts[block["pair"].to_numpy()])
            write(
                pa.table([*block.columns[:-1], pc.coalesce(found, block["reason"])], schema=PAIRS)
            )


def _held_out(testsets: list[Path], files: list[Path], encoding: str) -> Iterator[str]:
    for path in testsets:
        for row in read_table(path, ["source", "references"]).to_pylist():
            yield from (row["source"], *row["references"])
    for path in files:
        for line, _ in read_lines(path, encoding):
            yield from {line.strip(), *map(str.strip, line.split("\t"))}
