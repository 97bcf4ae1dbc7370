"""From the chosen candidate of each part to the text of each paragraph."""

from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from typing import Any

from winnow_mt.generate.parts import join

Row = dict[str, Any]


def by_paragraph(rows: Iterable[Row]) -> list[list[Row]]:
    ordered = sorted(rows, key=itemgetter("paragraph", "part"))
    return [list(parts) for _, parts in groupby(ordered, itemgetter("paragraph"))]


def paragraph_text(parts: Iterable[Row], space: str) -> str:
    return join(((part["gap"], _text(part, space)) for part in parts), space)


def _text(row: Row, space: str) -> str:
    """The source stands in for an empty text, and one line stays one line: nothing may shift."""
    text: str = row["text"] or row["source"]
    return text if "\n" in row["source"] else space.join(map(str.strip, text.split("\n")))
