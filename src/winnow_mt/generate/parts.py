"""Dividing a paragraph into parts that a model can translate whole, and joining translations."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, cycle, islice
from typing import NamedTuple, TypeVar

from winnow_mt.core.segment import Segment
from winnow_mt.generate.prompts import Prompter, Sample
from winnow_mt.text.sentences import (
    Span,
    divide,
    line_breaks,
    middle_break,
    sentence_breaks,
    unwrap,
)

LONGEST_TOKEN = 32  # characters; a text longer than this allows for needs no tokenising
# An output this many times longer than its source is a model that does not stop.
MAX_EXPANSION = 8
T = TypeVar("T")


class Part(NamedTuple):
    gap: str  # the whitespace before it in its paragraph
    segment: Segment

    @property
    def source(self) -> str:
        return self.segment.text

    def divided(self, spans: list[Span]) -> list["Part"]:
        pieces = divide(self.source, spans)
        first, *rest = (Part(gap, self.segment.part(text)) for gap, text in pieces)
        return [first._replace(gap=self.gap), *rest]


def split(segment: Segment, prompter: Prompter, by_sentence: bool) -> list[Part]:
    """Parts within the model's window and output limit."""
    # Encoder-decoder models were trained on sentences: they drop later ones, and write no newline.
    spans = sentence_breaks(segment.text) if by_sentence or prompter.is_seq2seq else []
    return [piece for part in Part("", segment).divided(spans) for piece in _fit(part, prompter)]


def _tokens(part: Part, prompter: Prompter) -> int:
    return prompter.length(unwrap(part.source))


def _fit(part: Part, prompter: Prompter) -> list[Part]:
    budget = prompter.source_budget
    if len(part.source) <= budget * LONGEST_TOKEN and _tokens(part, prompter) <= budget:
        return [part]
    halves = part.divided([middle_break(part.source)])
    return [piece for half in halves for piece in _fit(half, prompter)]


def resplit(part: Part, samples: Sequence[Sample], prompter: Prompter) -> list[Part]:
    """Smaller parts, if `samples` show that the model cannot manage this one."""
    mostly_truncated = 2 * sum(sample["truncated"] for sample in samples) > len(samples)
    if mostly_truncated and _tokens(part, prompter) * MAX_EXPANSION > prompter.max_tokens:
        return part.divided([middle_break(part.source)]) if len(part.source) > 1 else [part]
    breaks = line_breaks(part.source)
    if any(sample["text"].count("\n") == len(breaks) for sample in samples):
        return [part]
    return part.divided(breaks)


def abreast(parts: Sequence[Sequence[T]], is_greedy: bool) -> Iterator[tuple[T, ...]]:
    """The k-th translation of each part. One that stopped early goes through its samples again."""
    size = max(map(len, parts))
    endless = (chain(texts, cycle(texts[is_greedy:])) for texts in parts)
    return islice(zip(*endless, strict=False), size)


def join(translations: Iterable[tuple[str, str]], space: str) -> str:
    """One paragraph from each part's (gap, translation). `space` is the target language's."""
    pieces: list[str] = []
    for gap, text in translations:
        if text and pieces:
            pieces.append(gap[gap.index("\n") :].rstrip("\u3000") if "\n" in gap else space)
        if text:
            pieces.append(text)
    return "".join(pieces)
