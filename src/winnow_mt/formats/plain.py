"""What the formats of plain text share."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from winnow_mt.formats.document import CANARY, Document, Translated
from winnow_mt.formats.testset import TestSet
from winnow_mt.text.decoding import read_lines


def read_plain(testset: TestSet, path: Path, by_line: bool) -> list[Document]:
    return [Document.from_blocks(_blocks(read_lines(path, testset.encoding), by_line))]


def _blocks(lines: list[str], by_line: bool) -> Iterator[tuple[int, str, str]]:
    numbered = list(enumerate(lines, 1))
    if has_canary(lines):
        yield 1, "", numbered.pop(0)[1] + "\n"
    for _, run in groupby(numbered, lambda row: row[0] if by_line else bool(row[1].strip())):
        numbers, texts = zip(*run, strict=True)
        yield numbers[0], "\n".join(text.rstrip() for text in texts), "\n"


def has_canary(lines: list[str]) -> bool:
    return bool(lines) and lines[0].startswith(CANARY)


def render(testset: TestSet, translated: Translated, system: str) -> str:
    return "".join(document.fill(texts) for document, texts in translated)
