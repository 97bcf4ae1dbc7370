"""Telling text that is in the target language from text that was left, or is in another script."""

import re
from itertools import pairwise

import regex

from winnow_mt.languages import Language
from winnow_mt.letters import UNSPACED, VERBATIM, encodable, script_patterns, weight

WORD = regex.compile(rf"[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+", regex.V1)
UNSPACED_RUN = regex.compile(rf"[{UNSPACED}]{{2,5}}")
LATIN_WORD = regex.compile(r"\p{Latn}+")
HAN = regex.compile(r"\p{Hani}")
KANA = re.compile("[ぁ-ゖァ-ヺ]")
TITLE = re.compile("[《「『“]([^》」』”]{1,12})[》」』”]")
COPIED_SHARE = 0.8
MAX_PROBES = 24


def _is_name(prose: str) -> bool:
    """A word alone, or a few capitalised ones, with particles between as in "Bank of America"."""
    words = WORD.findall(prose)
    if len(words) <= 1:
        return True
    lower = [word for word in words if word == word.lower()]
    is_sentence = bool(lower) and prose.rstrip().endswith((".", "!", "?"))
    has_particles_only = all(len(word) <= 3 for word in lower) and words[-1] not in lower
    return len(words) <= 6 and has_particles_only and not is_sentence


class Wording:
    def __init__(self, source: str, source_language: Language, target: Language) -> None:
        self.source, self.target = source, target
        self.native, self.foreign = script_patterns(target)
        prose = VERBATIM.sub(" ", source)
        self.latin_words = {word.lower() for word in LATIN_WORD.findall(source)}
        self.probes = [] if source_language.base == target.base else self._probes(prose)

    def _probes(self, prose: str) -> list[str]:
        """Short stretches of the source that a translation would not hold."""
        probes = UNSPACED_RUN.findall(prose)
        if self.target.base == "ja":  # Chinese and Japanese share characters
            probes = [run for run in probes if encodable(run, "cp932") < len(run)]
        elif "Hani" in self.target.unicode_scripts:
            probes = [run for run in probes if KANA.search(run) or not HAN.search(run)]
        if not _is_name(prose):
            spans = (prose[a.start() : b.end()] for a, b in pairwise(WORD.finditer(prose)))
            probes += [span for span in spans if span in self.source]
        return [probe.lower() for probe in probes[:: len(probes) // MAX_PROBES + 1]]

    def is_copy(self, text: str) -> bool:
        text = text.lower()
        found = sum([probe in text for probe in self.probes])
        # One or two shared stretches may be a quoted term, unless they are all there is.
        is_enough = len(self.probes) > 3 or len(text) <= len(self.source) + 2
        return found > 0 and found >= COPIED_SHARE * len(self.probes) and is_enough

    def has_wrong_script(self, text: str) -> bool:
        if self._is_other_han(text):
            return True
        if not self.foreign.search(text):
            return False
        prose = VERBATIM.sub(" ", text)
        native = "".join(self.native.findall(prose))
        runs = self.foreign.findall(prose)
        if self.target.base in ("zh", "yue"):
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
        elif _is_name(prose):
            latin = []
        foreign = weight("".join(latin + others))
        return foreign > 2 and foreign > len(native) and foreign > weight(native)

    def _is_other_han(self, text: str) -> bool:
        """Chinese for Japanese, or Traditional for Simplified, or the reverse."""
        encoding = {"Jpan": "cp932", "Hans": "gb2312", "Hant": "big5"}.get(self.target.scripts[0])
        if encoding is None or (encoding == "cp932" and KANA.search(text)):
            return False
        han = "".join(self.native.findall(text))
        alien = len(han) - encodable(han, encoding)
        if encoding == "cp932":  # only names and headings go without kana
            return len(han) > 30 or (alien > 0 and len(han) > 4)
        return alien >= 2 and alien > 0.12 * len(han)
