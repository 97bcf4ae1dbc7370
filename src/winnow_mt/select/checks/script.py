"""A candidate in another script than its language's."""

import re

import regex

from winnow_mt.core.segment import Segment
from winnow_mt.select.check import Check
from winnow_mt.text.languages import Language
from winnow_mt.text.scripts import KANA, VERBATIM, encodable, is_name, script_patterns, weight

LATIN_WORD = regex.compile(r"\p{Latn}+")
TITLE = re.compile("[《「『“]([^》」』”]{1,12})[》」』”]")
HAN_ENCODINGS = {"Jpan": "cp932", "Hans": "gb2312", "Hant": "big5"}


class Script(Check):
    def __init__(self, segment: Segment, source: Language, target: Language) -> None:
        super().__init__(segment, source, target)
        self.native, self.foreign = script_patterns(target)
        self.latin_words = {word.lower() for word in LATIN_WORD.findall(segment.text)}

    def fails(self, text: str, is_truncated: bool) -> bool:
        if self._is_other_han(text):
            return True
        if not self.foreign.search(text):
            return False
        prose = VERBATIM.sub(" ", text)
        native = "".join(self.native.findall(prose))
        runs = self.foreign.findall(prose)
        if self.target_language.base in ("zh", "yue"):
            # Japanese is half Chinese characters, so a lesser share of kana gives it away.
            unquoted = TITLE.sub(lambda title: "" if title[1] in self.source else title[0], prose)
            kana = len(KANA.findall(unquoted))
            if kana >= 3 and kana > 0.3 * len(native):
                return True
        latin = [run for run in runs if LATIN_WORD.fullmatch(run)]
        others = [run for run in runs if not LATIN_WORD.fullmatch(run)]
        if native:
            # Names and terms stand in Latin letters in every script.
            latin = [w for w in latin if w.islower() and w not in self.latin_words]
            others = [run for run in others if run not in self.source]
        elif is_name(prose):
            latin = []
        foreign = weight("".join(latin + others))
        return foreign > 2 and foreign > len(native) and foreign > weight(native)

    def _is_other_han(self, text: str) -> bool:
        """Chinese for Japanese, or Traditional for Simplified, or the reverse."""
        encoding = HAN_ENCODINGS.get(self.target_language.scripts[0])
        if encoding is None or (encoding == "cp932" and KANA.search(text)):
            return False
        han = "".join(self.native.findall(text))
        alien = len(han) - encodable(han, encoding)
        if encoding == "cp932":  # only names and headings go without kana
            return len(han) > 30 or (alien > 0 and len(han) > 4)
        return alien >= 2 and alien > 0.12 * len(han)


CHECK = Script
