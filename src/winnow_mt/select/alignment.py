"""Finding, in the candidates of a paragraph, the stretches that translate the same sentence.

One candidate, the pivot, has a sentence of fitting length for each of the source's. The others are
aligned with it by the words that they share, which is far surer than lengths across languages.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
import regex

from winnow_mt.score.metrics.consensus import consensus
from winnow_mt.text.scripts import UNSPACED
from winnow_mt.text.sentences import divide, sentence_breaks

PIVOTS = 16  # the candidates among which the most typical is chosen
MAX_SENTENCES = 200  # aligning takes their square
MAX_RATIO, SLACK = 1.4, 12  # of two lengths that fit; the slack, in bytes, is for short ones
STEM = regex.compile(rf"([\w--[{UNSPACED}]]{{1,6}})[\w--[{UNSPACED}]]*", regex.V1)
BIGRAM = regex.compile(rf"[{UNSPACED}]{{2}}")
TAIL = re.compile(r"""[.!?…)\]'"]+""")
MARK = re.compile(r'["“”„«»「」『』()（）《》\[\]]')
CLOSED = re.compile(r'""|“”|„“|«»|»«|「」|『』|[(（][)）]|《》|\[\]')

Sentences = list[tuple[str, str]]  # each after its gap


class Slot(NamedTuple):
    """A sentence of the source, and the translations of it that can replace each other."""

    gap: str  # before a translation
    source: str
    texts: dict[str, str]  # from a candidate to its stretch


def align(source: str, candidates: Sequence[str]) -> list[Slot]:
    """A slot for each sentence, or none if the paragraph must be left alone."""
    sources = _sentences(source)
    if not 2 <= len(sources) <= MAX_SENTENCES:
        return []
    divided = {text: _sentences(text) for text in dict.fromkeys(candidates)}
    fitting = (text for text, sentences in divided.items() if _follows(sentences, sources))
    if not (pivots := list(islice(fitting, PIVOTS))):
        return []
    chosen = pivots[consensus(pivots).argmax()]
    pivot = divided[chosen]
    slots = [Slot(gap, s, {}) for (gap, _), (_, s) in zip(pivot, sources, strict=True)]
    places = _places(pivot)
    for text, sentences in divided.items():
        stretches = (
            [s for _, s in pivot] if text == chosen else _stretches(sentences, pivot, places)
        )
        for slot, stretch in zip(slots, stretches, strict=True):
            if stretch:
                slot.texts[text] = stretch
    return slots if any(len(set(slot.texts.values())) > 1 for slot in slots) else []


def _sentences(text: str) -> Sentences:
    """A text's sentences, with no break that would part one from the last of its punctuation."""
    spans = []
    for start, end in sentence_breaks(text):
        if start == end and (tail := TAIL.match(text, end)):
            opens = tail[0] == '"' and text.count('"', 0, end) % 2 == 0
            start, end = (start, end) if opens else (tail.end(), tail.end())
        if text[end : end + 1].strip():
            spans.append((start, end))
    return divide(text, sorted(set(spans)))


def _sizes(sentences: Sentences) -> np.ndarray:
    """Each sentence's bytes, by which a Chinese character weighs about as much as its letters."""
    return np.array([len(text.encode()) for _, text in sentences])


def _fit(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    return np.maximum(ours, theirs) <= MAX_RATIO * np.minimum(ours, theirs) + SLACK


def _follows(sentences: Sentences, sources: Sentences) -> bool:
    if ["\n" in gap for gap, _ in sentences] != ["\n" in gap for gap, _ in sources]:
        return False
    ours, theirs = _sizes(sentences), _sizes(sources)
    return bool(_fit(ours, theirs * ours.sum() / theirs.sum()).all())


@lru_cache(4096)
def _terms(sentence: str) -> frozenset[str]:
    folded = sentence.casefold()
    return frozenset(STEM.findall(folded) + BIGRAM.findall(folded, overlapped=True))


def _places(sentences: Sentences) -> dict[str, int]:
    """The terms that only one sentence has, with its number."""
    found = [(term, index) for index, (_, s) in enumerate(sentences) for term in _terms(s)]
    counts = Counter(term for term, _ in found)
    return {term: index for term, index in found if counts[term] == 1}


def _stretches(sentences: Sentences, pivot: Sentences, places: dict[str, int]) -> list[str | None]:
    """For each sentence of the pivot, those of `sentences` that say the same and no more."""
    if len(sentences) > 2 * len(pivot):
        return [None] * len(pivot)
    shared = np.zeros((len(pivot) + 1, len(sentences) + 1))
    for term, index in _places(sentences).items():
        if term in places:
            shared[places[term] + 1, index + 1] += 1
    before = shared.cumsum(0).cumsum(1)  # the terms before a break of each
    ours, theirs = (np.append(0, _sizes(side).cumsum()) for side in (sentences, pivot))
    # A cut goes where the fewest terms cross it, and among such places by length.
    crossing = before[:, -1:] + before[-1] - 2 * before
    cuts = (crossing + abs(theirs[:, None] / theirs[-1] - ours / ours[-1])).argmin(1)
    cuts[0], cuts[-1] = 0, len(sentences)

    links = np.diff(np.diff(before[:, cuts], axis=0), axis=1)  # between sentences and stretches
    inside, counts = links.diagonal(), np.diff(cuts)
    is_fit = (counts > 0) & _fit(np.diff(ours[cuts]), np.diff(theirs))
    # Of several sentences in a stretch, one that shares nothing may be the neighbour's.
    for index in np.flatnonzero(counts > 1).tolist():
        is_fit[index] &= shared[index + 1, cuts[index] + 1 : cuts[index + 1] + 1].all()
    leaks = links.diagonal(1) + links.diagonal(-1)  # a clause may have moved across the cut
    is_clean = is_fit[:-1] & is_fit[1:] & (leaks == 0)
    for index in np.flatnonzero(is_clean).tolist():
        is_clean[index] = ("\n" in sentences[cuts[index + 1]][0]) == ("\n" in pivot[index + 1][0])

    stretches: list[str | None] = []
    edges = pairwise([True, *is_clean, True])
    for (_, like), (start, end), sides, links in zip(
        pivot, pairwise(cuts), edges, inside, strict=True
    ):
        text = "".join(gap + sentence for gap, sentence in sentences[start:end]).lstrip()
        is_alike = (links > 0 or text == like) and _open_marks(text) == _open_marks(like)
        stretches.append(text if all(sides) and is_alike else None)
    return stretches


def _open_marks(text: str) -> str:
    """The quotes and brackets that pair with one in another sentence."""
    marks, count = "".join(MARK.findall(text)), 1
    while count:
        marks, count = CLOSED.subn("", marks)
    return marks
