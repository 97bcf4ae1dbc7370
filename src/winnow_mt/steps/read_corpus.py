import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from winnow_mt.corpus.blocks import PAIRS, block_writer
from winnow_mt.corpus.reading import Row, read_aligned, read_tsv
from winnow_mt.corpus.settings import Bitext
from winnow_mt.errors import WinnowError
from winnow_mt.text.languages import language

MAX_PAIRS = 200_000_000  # later steps hold a few bytes for each
BLOCK_PAIRS = 8192
BLOCK_CHARACTERS = 4_000_000


def read_corpus(
    files: list[Bitext],
    source: str,
    target: str,
    output: Path,
    downloads: Path | None = None,
    encoding: str = "utf-8",
) -> None:
    """Read a corpus's files, and those that a recipe downloaded, into one table of pairs."""
    inputs = [(bitext, encoding) for bitext in files]
    if downloads:
        inputs += [(Bitext(**entry), "utf-8") for entry in json.loads(downloads.read_bytes())]
    settings = {"source": source, "target": target, "files": [b.paths for b, _ in inputs]}
    total = 0
    with block_writer(output, PAIRS, settings) as write:
        for number, (bitext, own_encoding) in enumerate(inputs):
            first, *second = map(Path, bitext.paths)
            rows = (
                read_aligned(first, second[0], own_encoding)
                if second
                else read_tsv(
                    first, bitext.columns, (language(source), language(target)), own_encoding
                )
            )
            start = total
            for block in _blocks(rows):
                pairs = np.arange(total, total := total + len(block))
                if total > MAX_PAIRS:
                    raise WinnowError(f"{first}: a corpus may have {MAX_PAIRS:,} pairs; divide it")
                places = [pairs, np.full(len(block), number, np.int32), pairs - start + 1]
                write(pa.table([*places, *map(list, zip(*block, strict=True))], schema=PAIRS))


def _blocks(rows: Iterator[Row]) -> Iterator[list[Row]]:
    block, size = [], 0
    for row in rows:
        block.append(row)
        size += len(row[0]) + len(row[1])
        if len(block) == BLOCK_PAIRS or size > BLOCK_CHARACTERS:
            yield block
            block, size = [], 0
    if block:
        yield block
