"""A test set's documents: paragraphs, and the layout around them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

CANARY = "CANARY GUID"  # WMT's marker for finding test sets in training data


class Paragraph(NamedTuple):
    text: str
    line: int  # in the file, from 1
    before: str  # the layout since the previous paragraph: line ends, blank lines, indentation


class Seg(NamedTuple):
    """A <seg> of WMT XML. It is a paragraph unless it is `kept`: blank, or a canary."""

    block: int  # the number of its <p>
    id: str
    kept: str | None = None


@dataclass
class Document:
    """Paragraphs to translate, and the layout around them that the translation keeps."""

    paragraphs: list[Paragraph]
    after: str
    id: str | None = None
    references: list[list[str]] = field(default_factory=list)  # each has every paragraph
    fields: dict[str, str] = field(default_factory=dict)  # by WMT25's names, such as domain
    segments: list[Seg] | None = None  # in WMT XML

    @property
    def is_test_suite(self) -> bool:
        return "testsuite" in self.fields or self.fields.get("collection_id") == "testsuites"

    @classmethod
    def from_blocks(cls, blocks: Iterable[tuple[int, str, str]]) -> "Document":
        """Build from (line, text, the layout after it). A blank text is only layout."""
        paragraphs: list[Paragraph] = []
        layout: list[str] = []
        for line, block, ending in blocks:
            if text := block.strip():
                start = len(block) - len(block.lstrip())
                # Ideographic spaces are the source language's typography, not layout.
                before = "".join(layout) + block[:start].rstrip("\u3000")
                paragraphs.append(Paragraph(text, line, before))
                layout = [block[start + len(text) :], ending]
            else:
                layout += [block, ending]
        return cls(paragraphs, "".join(layout))

    def fill(self, translations: Iterable[str]) -> str:
        pairs = zip(self.paragraphs, translations, strict=True)
        return "".join(paragraph.before + text for paragraph, text in pairs) + self.after


Translated = Sequence[tuple[Document, list[str]]]  # with a translation of each paragraph
