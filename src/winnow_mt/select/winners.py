"""From the chosen candidate of each part to the text of each paragraph."""

from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from winnow_mt.generate.parts import join
from winnow_mt.tables import open_table
from winnow_mt.text.languages import language

Row = dict[str, Any]
COLUMNS = ["paragraph", "part", "gap", "source", "text"]


def by_paragraph(rows: Iterable[Row]) -> list[list[Row]]:
    ordered = sorted(rows, key=itemgetter("paragraph", "part"))
    return [list(parts) for _, parts in groupby(ordered, itemgetter("paragraph"))]


def paragraph_text(parts: Iterable[Row], space: str) -> str:
    return join(((part["gap"], _text(part, space)) for part in parts), space)


def paragraph_texts(winners: pa.Table, space: str) -> dict[int, str]:
    rows = winners.select(COLUMNS).to_pylist()
    return {parts[0]["paragraph"]: paragraph_text(parts, space) for parts in by_paragraph(rows)}


def greedy_rows(table: pa.Table, origin: str | None = None) -> pa.Table:
    """A generator's outputs that were not sampled. Files and splices have no tokens."""
    rows = table.filter(pc.and_(table["sample"].is_null(), table["tokens"].is_valid()))
    return rows.filter(pc.equal(rows["origin"], origin)) if origin else rows


def read_drafts(candidates: Path) -> list[str]:
    """A system's translation of each paragraph; here an empty one stays empty."""
    file, settings = open_table(candidates)
    batches = file.iter_batches(columns=[*COLUMNS, "selected"])
    winners = [row for batch in batches for row in batch.filter(batch["selected"]).to_pylist()]
    space = language(settings["target"]).space
    return [
        paragraph_text(parts, space) if any(part["text"] for part in parts) else ""
        for parts in by_paragraph(winners)
    ]


def _text(row: Row, space: str) -> str:
    """The source stands in for an empty text, and one line stays one line: nothing may shift."""
    text: str = row["text"] or row["source"]
    return text if "\n" in row["source"] else space.join(map(str.strip, text.split("\n")))
