"""Where a paragraph can be divided: at lines, sentences, clauses or words. Needs no model."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

Span = tuple[int, int]  # the whitespace between two pieces, empty in Chinese and Japanese

CLOSERS = "\"'”’»«“)\\]」』）》】"
NEWLINE = re.compile(r"\n\s*")
SPACED_END = re.compile(rf"(?<![.!?…])([.!?…؟۔।።။។]+)[{CLOSERS}]*([^\S\n]+)(?=\S)")
# Hiragana after a closing quote continues the sentence: 「はい。」と言った。
UNSPACED_END = re.compile(
    r"[。！？]++(?:[”’」』）》】]++(?![ぁ-ゖ])|(?![”’」』）》】]))([^\S\n]*+)(?=\S)"
)
ABBREVIATION = re.compile(
    r"(?<!\w)(?:[^\W\d]|\d\d?|Mrs?|Ms|Mme|Dr|Prof|St|Sr|Jr|Mt|Gen|Gov|Sen|Rep|Rev|Lt|Col|Sgt|Capt"
    r"|Inc|Ltd|Co|Corp|No|Nr|Fig|Vol|vs|cf|ca|al|pp|approx|bzw|vgl|ggf|inkl"
    r"|Jan|Feb|Mar|Apr|Aug|Sept?|Oct|Nov|Dec)\Z"
)
CLAUSE = re.compile(r"(?:[,;:](?=\s)|[、，；：])(\s*+)(?=\S)")
WORD = re.compile(r"\s+")
CHARACTER = re.compile(r"(?<=\S)(?=\S)")
WRAPPED_WIDTHS = range(40, 121)


def _newlines(text: str) -> Iterator[tuple[Span, bool]]:
    """Each line end, and whether it only wraps a sentence, as in e-mail."""
    line_start = 0
    for match in NEWLINE.finditer(text):
        line = text[line_start : match.start()].rstrip()
        if line and match.end() < len(text):
            runs_on = line[-1] == "," or (line[-1].isalnum() and text[match.end()].islower())
            yield (line_start + len(line), match.end()), runs_on and len(line) in WRAPPED_WIDTHS
        line_start = match.end()


def line_breaks(text: str) -> list[Span]:
    """The line ends that do not merely wrap a sentence."""
    return [span for span, wraps in _newlines(text) if not wraps]


def sentence_breaks(text: str) -> list[Span]:
    """Line breaks and sentence ends. In doubt there is no break, which costs the least."""
    spans = line_breaks(text) + [match.span(1) for match in UNSPACED_END.finditer(text)]
    for match in SPACED_END.finditer(text):
        stop = match.start()
        abbreviated = match[1] == "." and ABBREVIATION.search(text, max(0, stop - 8), stop)
        if not abbreviated and not text[match.end()].islower():
            spans.append(match.span(2))
    return sorted(set(spans))


def _character_breaks(text: str) -> list[Span]:
    return [match.span() for match in CHARACTER.finditer(text)]


def small_break(text: str, position: float, reach: float) -> Span:
    """A break inside a sentence: between clauses within `reach`, or else words, or characters."""
    clauses = [match.span(1) for match in CLAUSE.finditer(text)]
    words = [match.span() for match in WORD.finditer(text)]
    for spans in (clauses, words):
        if near := [span for span in spans if abs(span[0] - position) <= reach]:
            return nearest(near, position)
    return nearest(words + _character_breaks(text), position)


def nearest(spans: list[Span], position: float) -> Span:
    return min(spans, key=lambda span: abs(span[0] - position))


def middle_break(text: str) -> Span:
    """The best place to halve a stripped text of two or more characters."""
    middle = len(text) / 2
    lines = [span for span in line_breaks(text) if abs(span[0] - middle) <= middle / 2]
    spans = lines or sentence_breaks(text)
    return nearest(spans, middle) if spans else small_break(text, middle, middle / 2)


def divide(text: str, spans: list[Span]) -> list[tuple[str, str]]:
    """The pieces between `spans`, each after the whitespace that precedes it."""
    edges = [(0, 0), *spans, (len(text), len(text))]
    return [(text[slice(*gap)], text[gap[1] : after[0]]) for gap, after in pairwise(edges)]


def unwrap(text: str) -> str:
    """Join the lines that only wrap a sentence."""
    wraps = [span for span, wrapped in _newlines(text) if wrapped]
    return " ".join(piece for _, piece in divide(text, wraps))


def rewrap(translation: str, source: str) -> str:
    """Wrap the translation of `unwrap(source)` into as many lines as the source has."""
    lines, originals = translation.split("\n"), divide(source, line_breaks(source))
    if len(lines) != len(originals):
        return translation
    wrapped = (_wrap_like(line, like) for line, (_, like) in zip(lines, originals, strict=True))
    return "\n".join(wrapped)


def _wrap_like(line: str, original: str) -> str:
    ends = list(accumulate(len(row) + 1 for row in original.split("\n")))[:-1]
    if not ends:
        return line
    words = [match.span() for match in WORD.finditer(line)]
    # A line with few spaces is in a script without them, which wraps anywhere.
    spans = words if len(words) >= max(len(ends), len(line) / 25) else _character_breaks(line)
    if len(spans) < len(ends):
        return line
    chosen, index = [], 0
    for done, end in enumerate(ends):
        last = len(spans) - len(ends) + done
        while index < last and spans[index][0] < end / len(original) * len(line):
            index += 1
        chosen.append(spans[index])
        index += 1
    return "\n".join(piece for _, piece in divide(line, chosen))
