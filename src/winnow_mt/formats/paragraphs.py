"""Plain text, in paragraphs between blank lines."""

from collections.abc import Sequence
from pathlib import Path

from winnow_mt.errors import WinnowError
from winnow_mt.formats.document import Document
from winnow_mt.formats.format import Format
from winnow_mt.formats.plain import read_plain, render
from winnow_mt.formats.testset import TestSet
from winnow_mt.text.sentences import line_breaks


def read(testset: TestSet, path: Path) -> list[Document]:
    return read_plain(testset, path, by_line=False)


def read_aligned(testset: TestSet, sources: Sequence[Document], path: Path) -> list[str]:
    expected = [paragraph for source in sources for paragraph in source.paragraphs]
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


FORMAT = Format(read=read, read_aligned=read_aligned, render=render)
