"""Plain text, a paragraph a line."""

from collections.abc import Sequence
from pathlib import Path

from winnow_mt.errors import WinnowError
from winnow_mt.formats.document import CANARY, Document
from winnow_mt.formats.format import Format
from winnow_mt.formats.plain import has_canary, read_plain, render
from winnow_mt.formats.testset import TestSet
from winnow_mt.text.decoding import read_lines


def read(testset: TestSet, path: Path) -> list[Document]:
    return read_plain(testset, path, by_line=True)


def read_aligned(testset: TestSet, sources: Sequence[Document], path: Path) -> list[str]:
    source = Document([p for document in sources for p in document.paragraphs], sources[-1].after)
    layout = source.fill("." for _ in source.paragraphs).split("\n")[:-1]
    lines = read_lines(path, testset.encoding)
    counts = f"{path} has {len(lines)} lines, but {testset.path} has {len(layout)}"
    if has_canary(lines) and not has_canary(layout):
        lines = lines[1:]
    elif has_canary(layout) and len(lines) == len(layout) - 1:
        # The file has no canary, unless a system translated it and lost another line.
        guid = layout[0].removeprefix(CANARY).strip()
        lines = lines if any(guid in line for line in lines[:1]) else [layout[0], *lines]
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


FORMAT = Format(read=read, read_aligned=read_aligned, render=render, takes_documents=True)
