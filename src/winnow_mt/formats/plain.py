"""Plain text, by paragraph or by line."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from winnow_mt.config.schema import TestSet
from winnow_mt.errors import WinnowError
from winnow_mt.formats.document import CANARY, Document, Translated
from winnow_mt.formats.lines import read_lines
from winnow_mt.sentences import line_breaks

CSV_ROW = re.compile(r'("?)[^",;\t]+\1[,;]("?)[^",;\t]+\2')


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
    expected = [paragraph for source in sources for paragraph in source.paragraphs]
    if testset.format == "lines":
        return _aligned_lines(testset, Document(expected, sources[-1].after), path)
    found = read(testset, path)[0].paragraphs
    if len(found) != len(expected):
        raise WinnowError(
            f"{path} has {len(found)} paragraphs, but {testset.path} has {len(expected)}"
        )
    if len(found) == 1:  # most likely a sentence a line, with --lines forgotten
        ours, theirs = (len(line_breaks(side[0].text)) + 1 for side in (expected, found))
        if (
            ours > 1
            and ours != theirs
            and expected[0].text.count("\n") != found[0].text.count("\n")
        ):
            raise WinnowError(f"{path} has {theirs} lines, but {testset.path} has {ours}")
    return [paragraph.text for paragraph in found]


def _aligned_lines(testset: TestSet, source: Document, path: Path) -> list[str]:
    layout = source.fill("." for _ in source.paragraphs).split("\n")[:-1]
    lines = read_lines(path, testset.encoding)
    counts = f"{path} has {len(lines)} lines, but {testset.path} has {len(layout)}"
    if _has_canary(lines) and not _has_canary(layout):
        lines = lines[1:]
    elif _has_canary(layout) and len(lines) == len(layout) - 1:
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


def label(testset: TestSet, whole: Document, path: Path) -> list[Document]:
    """Divide a text into documents by a file that has, for each line, `id` or `domain<tab>id`."""
    rows = [row.strip() for row in read_aligned(testset, [whole], path)]
    if rows and all(map(CSV_ROW.fullmatch, rows)):
        raise WinnowError(f"{path}: divide domain and id by a tab, or quote ids that hold , or ;")
    labels = [[*filter(None, (cell.strip(' "') for cell in row.split("\t")))] for row in rows]
    documents = []
    for cells, group in groupby(zip(labels, whole.paragraphs, strict=True), itemgetter(0)):
        paragraphs, (*domain, doc_id) = [paragraph for _, paragraph in group], cells or [""]
        if len(domain) > 1:
            raise WinnowError(f"{path}:{paragraphs[0].line}: has more columns than domain and id")
        fields = {"domain": domain[0]} if domain else {}
        documents.append(Document(paragraphs, "", doc_id, fields=fields))
    if not documents:
        return [whole]
    documents[-1].after = whole.after
    return documents


def render(testset: TestSet, translated: Translated, system: str) -> str:
    return "".join(document.fill(texts) for document, texts in translated)
