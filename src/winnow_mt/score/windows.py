"""Halving a pair that is too long for a scorer, at corresponding places in its texts."""

from winnow_mt.score import Pair
from winnow_mt.sentences import (
    Span,
    divide,
    line_breaks,
    middle_break,
    nearest,
    sentence_breaks,
    small_breaks,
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
    """The break in `text` that best matches the break `cut` in `source`."""
    position = cut[0] / len(source) * len(text)

    def is_near(span: Span) -> bool:
        return abs(span[0] - position) <= max(1, TOLERANCE * len(text))

    for breaks in (line_breaks, sentence_breaks):
        ours, theirs = breaks(text), breaks(source)
        if len(ours) == len(theirs) and cut in theirs and is_near(span := ours[theirs.index(cut)]):
            return span
    if near := [*filter(is_near, ours)]:
        return nearest(near, position)
    near = next(filter(None, ([*filter(is_near, spans)] for spans in small_breaks(text))))
    return nearest(near, position)
