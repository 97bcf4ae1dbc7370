"""Halving a pair that is too long for a scorer, at corresponding places in its texts."""

from bisect import bisect

from winnow_mt.core.segment import Pair
from winnow_mt.text.sentences import (
    Span,
    divide,
    line_breaks,
    middle_break,
    sentence_breaks,
    small_break,
)

TOLERANCE = 0.2  # of a text's length: how far a translation may drift from its source


def halve(pair: Pair) -> tuple[Pair, Pair]:
    """Every character of each text ends up in one half. The source alone decides its own cut."""
    source = pair.source.strip()
    if len(source) < 2:  # nothing to align with: both halves see all of it
        sources, span = [source, source], None
    else:
        span = middle_break(source)
        sources = [text for _, text in divide(source, [span])]

    def halves(text: str) -> list[str]:
        text = text.strip()
        if len(text) < 2:
            return [text, text]
        cut = _counterpart(text, source, span) if span else middle_break(text)
        return [piece for _, piece in divide(text, [cut])]

    references = [None, None] if pair.reference is None else halves(pair.reference)
    first, second = map(Pair, sources, halves(pair.candidate), references)
    return first, second


def _counterpart(text: str, source: str, cut: Span) -> Span:
    """The break in `text` that best matches the break `cut` in `source`, judging by lengths."""
    ratio = len(text) / len(source)
    position = cut[0] * ratio

    def is_near(span: Span) -> bool:
        return abs(span[0] - position) <= max(1, TOLERANCE * len(text))

    ours, theirs = line_breaks(text), line_breaks(source)
    if len(ours) == len(theirs) and cut in theirs and is_near(span := ours[theirs.index(cut)]):
        return span

    ours, ends = sentence_breaks(text), [start for start, _ in sentence_breaks(source)]
    before = max((end for end in ends if end < cut[0]), default=0)
    after = min((end for end in ends if end > cut[0]), default=len(source))
    edges = [0, *(start for start, _ in ours), len(text)]

    def distance(point: float) -> float:
        index = bisect(edges, point)
        return min(abs(edge - point) for edge in edges[max(0, index - 1) : index + 1])

    def misfit(span: Span) -> float:
        """A good break is where expected, between sentences of the expected lengths."""
        neighbours = (span[0] + (end - cut[0]) * ratio for end in (before, after))
        return abs(span[0] - position) + sum(map(distance, neighbours))

    if near := [*filter(is_near, ours)]:
        return min(near, key=misfit)
    return small_break(text, position, TOLERANCE * len(text))
