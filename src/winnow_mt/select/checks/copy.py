"""A candidate that leaves its source untranslated."""

from functools import cached_property
from itertools import pairwise

import regex

from winnow_mt.select.check import Check
from winnow_mt.text.scripts import KANA, UNSPACED, VERBATIM, WORD, encodable, is_name

UNSPACED_RUN = regex.compile(rf"[{UNSPACED}]{{2,5}}")
HAN = regex.compile(r"\p{Hani}")
COPIED_SHARE = 0.8
MAX_PROBES = 24


class Copy(Check):
    def fails(self, text: str, is_truncated: bool) -> bool:
        text = text.lower()
        found = sum([probe in text for probe in self.probes])
        # One or two shared stretches may be a quoted term, unless they are all there is.
        is_enough = len(self.probes) > 3 or len(text) <= len(self.source) + 2
        return found > 0 and found >= COPIED_SHARE * len(self.probes) and is_enough

    @cached_property
    def probes(self) -> list[str]:
        """Short stretches of the source that a translation would not hold."""
        if self.source_language.base == self.target_language.base:
            return []
        prose = VERBATIM.sub(" ", self.source)
        probes = UNSPACED_RUN.findall(prose)
        if self.target_language.base == "ja":  # Chinese and Japanese share characters
            probes = [run for run in probes if encodable(run, "cp932") < len(run)]
        elif "Hani" in self.target_language.unicode_scripts:
            probes = [run for run in probes if KANA.search(run) or not HAN.search(run)]
        if not is_name(prose):
            spans = (prose[a.start() : b.end()] for a, b in pairwise(WORD.finditer(prose)))
            probes += [span for span in spans if span in self.source]
        return [probe.lower() for probe in probes[:: len(probes) // MAX_PROBES + 1]]


CHECK = Copy
