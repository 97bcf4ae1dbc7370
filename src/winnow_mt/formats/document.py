from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class Paragraph(NamedTuple):
    text: str
    line: int  # in the file, from 1
    before: str  # the layout since the previous paragraph: line ends, blank lines, indentation


@dataclass
class Document:
    """Paragraphs to translate, and the layout around them that the translation keeps."""

    paragraphs: list[Paragraph]
    after: str
    id: str | None = None
    references: Sequence[str] | None = None
    fields: dict[str, str] = field(default_factory=dict)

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


def tidy(text: str) -> str:
    """Make a translation one paragraph: no blank lines, which would divide it, or outer space."""
    return "\n".join(filter(None, map(str.rstrip, text.split("\n")))).strip()
