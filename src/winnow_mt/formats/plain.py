"""Plain text, by paragraph or by line."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from winnow_mt.config.schema import TestSet
from winnow_mt.errors import WinnowError
from winnow_mt.formats.document import Document
from winnow_mt.formats.lines import read_lines

CANARY = "CANARY GUID"  # WMT's marker for finding test sets in training data


def read(testset: TestSet, path: Path) -> list[Document]:
    lines = read_lines(path, testset.encoding)
    return [Document.from_blocks(_blocks(lines, by_line=testset.format == "lines"))]


def _blocks(lines: list[str], by_line: bool) -> Iterator[tuple[int, str, str]]:
    numbered = list(enumerate(lines, 1))
    if _has_canary(lines):
        yield 1, "", numbered.pop(0)[1] + "\n"
    for _, run in groupby(numbered, lambda row: row[0] if by_line else bool(row[1].strip())):
        numbers, texts = zip(*run, strict=True)
        yield numbers[0], "\n".join(text.rstrip() for text in texts), "\n"


def _has_canary(lines: list[str]) -> bool:
    return bool(lines) and lines[0].startswith(CANARY)


def read_aligned(testset: TestSet, sources: Sequence[Document], path: Path) -> list[str]:
    if testset.format == "lines":
        return _aligned_lines(testset, sources[0], path)
    expected, found = sources[0].paragraphs, read(testset, path)[0].paragraphs
    if len(found) != len(expected):
        raise WinnowError(
            f"{path} has {len(found)} paragraphs, but {testset.path} has {len(expected)}"
        )
    return [paragraph.text for paragraph in found]


def _aligned_lines(testset: TestSet, source: Document, path: Path) -> list[str]:
    layout = source.fill("." for _ in source.paragraphs).split("\n")[:-1]
    lines = read_lines(path, testset.encoding)
    counts = f"{path} has {len(lines)} lines, but {testset.path} has {len(layout)}"
    used = {paragraph.line for paragraph in source.paragraphs}
    written = {number for number, line in enumerate(lines, 1) if line.strip()}
    if len(lines) < max(used, default=0) or max(written, default=0) > len(layout):
        raise WinnowError(counts)
    stray = {number for number in written - used if not layout[number - 1]}
    if stray and used - written:
        raise WinnowError(
            f"{path}:{min(stray)}: has text where {testset.path} is blank, and line "
            f"{min(used - written)} has none: the lines are out of step"
        )
    return [lines[paragraph.line - 1] for paragraph in source.paragraphs]


def render(documents: Sequence[Document], texts: Sequence[str]) -> str:
    return texts[0]
