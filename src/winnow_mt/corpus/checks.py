"""The checks that one pair decides alone: section 2 of UvA-MT, up to duplicates and mappings."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from winnow_mt.corpus.blocks import PAIRS
from winnow_mt.corpus.characters import clean_characters, spells_with_joiners
from winnow_mt.corpus.language_id import Identifier
from winnow_mt.corpus.segmenters import segmenter
from winnow_mt.text.languages import Language

# In characters: no sentence has words that are longer on average.
LONGEST_WORD = {"zh": 3, "ja": 4}


@dataclass(frozen=True)
class Rules:
    checks: Collection[str]
    max_tokens: int
    max_identical: float
    max_ratio: float
    segmenters: str
    language_id: str
    kytea_model: Path | None = None


class PairChecker:
    def __init__(self, rules: Rules, languages: tuple[Language, ...], model: Path | None) -> None:
        self.rules = rules
        self.joiners = [spells_with_joiners(language) for language in languages]
        # The checks are symmetric, so a Chinese or Japanese side can be taken last.
        self.order = -1 if languages[0].is_han else 1
        first, last = languages[:: self.order]
        self.segment_first, self.segment_last = (
            segmenter(language, rules.segmenters == "paper", rules.kytea_model)
            for language in (first, last)
        )
        is_exact = rules.segmenters == "paper" or rules.kytea_model
        self.longest_word = 0 if is_exact else LONGEST_WORD.get(last.base, 0)
        self.identifiers = [
            Identifier(language, rules.language_id, model)
            for language in languages
            if "language" in rules.checks
        ]

    def check(self, block: pa.Table) -> pa.Table:
        """The block with clean characters, and with a reason for each pair that is dropped."""
        sides = [
            [clean_characters(text, keeps_joiners) for text in block[name].to_pylist()]
            for name, keeps_joiners in zip(("source", "target"), self.joiners, strict=True)
        ]
        reasons = [
            reason or self._reason(first, last)
            for reason, first, last in zip(
                block["reason"].to_pylist(), *sides[:: self.order], strict=True
            )
        ]
        for identifier, texts in zip(self.identifiers, sides, strict=False):
            rows = [row for row, reason in enumerate(reasons) if reason is None]
            verdicts = identifier.accepts([texts[row] for row in rows])
            for row, is_accepted in zip(rows, verdicts, strict=True):
                if not is_accepted:
                    reasons[row] = "language"
        return pa.table([*block.columns[:3], *sides, reasons], schema=PAIRS)

    def _reason(self, first: str, last: str) -> str | None:
        if not (first and last):
            return "empty"
        rules, left = self.rules, self.segment_first(first)
        if self.longest_word and self._passes_anyway(left, last):
            return None
        right = self.segment_last(last)
        shorter, longer = len(left), len(right)
        if shorter > longer:
            shorter, longer = longer, shorter
        if longer > rules.max_tokens and "length" in rules.checks:
            return "length"
        # Two segmenters divide even a verbatim copy differently, so the texts are compared too.
        is_copy = first == last or _shares_more(left, right, rules.max_identical * longer)
        if is_copy and "identical" in rules.checks:
            return "identical"
        if longer > rules.max_ratio * shorter and "ratio" in rules.checks:
            return "ratio"
        return None

    def _passes_anyway(self, words: list[str], han: str) -> bool:
        """Whether a pair passes however `han` is segmented, which is much of the work."""
        rules, count = self.rules, len(words)
        most = len(han) - han.count(" ")
        fewest = (len(han.encode()) - len(han)) / 2 / self.longest_word  # of three-byte characters
        return (
            most <= rules.max_ratio * count
            and count <= rules.max_ratio * fewest
            and count <= rules.max_tokens >= most
            and sum(map(han.__contains__, words)) <= rules.max_identical * count
        )


def _shares_more(left: list[str], right: list[str], limit: float) -> bool:
    """Whether more than `limit` tokens pair off. Cheap bounds settle nearly every case."""
    if len(left) <= limit or len(right) <= limit:
        return False
    # If so many do, then all but `spare` of the right's are among the left's.
    spare, known = len(right) - int(limit) - 1, set(left)
    if known.isdisjoint(right[: spare + 1]) or sum(map(known.__contains__, right)) <= limit:
        return False
    return (Counter(left) & Counter(right)).total() > limit
