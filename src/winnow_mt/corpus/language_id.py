"""Whether sentences are in the language that their side should be in."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import regex

from winnow_mt.errors import WinnowError
from winnow_mt.text.languages import Language
from winnow_mt.text.scripts import VERBATIM, encodable, script_patterns, weight

LABEL = "__label__"
SURE = 0.5  # fastText's first guess overrules the others from this probability on
GUESSES = 3
GLIMPSE = 32  # characters
SURE_AT_A_GLIMPSE = 0.6
OWN_SCRIPT_SHARE = 0.2  # the rest may be names and terms
MAX_KANJI_ALONE = 30  # only names and headings go without kana
# Languages that lid.176 takes for one another.
NEIGHBOURS = (
    {"bs", "hr", "sh", "sr"},
    {"id", "ms"},
    {"nb", "nn", "no"},
    {"ar", "arz"},
    {"bh", "bho"},
    {"fil", "tl"},
)
LETTER = regex.compile(r"\p{L}")
HAN = re.compile("[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]+")
KANA = re.compile("[ぁ-ゖァ-ヺｦ-ﾝ]+")
# Most lines need no closer look at their script.
PLAIN_CHINESE = re.compile("[\u4e00-\u9fff -@\u2010-\u2027\u3000-\u303f\uff01-\uff20]*")


@cache
def _load(path: Path) -> Any:
    import fasttext

    try:
        return fasttext.load_model(str(path))
    except ValueError:
        raise WinnowError(f"{path} is not a fastText model, as lid.176.bin is") from None


class Identifier:
    """The method `fasttext` takes that model's first guess. `script` goes by the letters first."""

    def __init__(self, language: Language, method: str, model: Path | None) -> None:
        self.language, self.method = language, method
        self.native, self.foreign = script_patterns(language)
        self.is_latin = "Latn" in language.scripts
        self.is_plain: Callable[[str], object] = str.isascii if self.is_latin else str.isdigit
        if language.base in ("zh", "yue"):
            self.is_plain = PLAIN_CHINESE.fullmatch
        self.model = (
            _load(model) if model and (method == "fasttext" or not language.is_han) else None
        )
        near = next((group for group in NEIGHBOURS if language.base in group), {language.base})
        # Models after lid.176 have labels such as eng_Latn.
        names = {*near, *(f"{a}_{s}" for a in language.aliases for s in language.scripts)}
        known = self.model.labels if self.model else ()
        self.labels = {label for label in known if label.removeprefix(LABEL) in names}
        if method == "fasttext" and not self.labels:
            raise WinnowError(f"{model} does not know {language.name}: use language_id: script")

    def accepts(self, texts: Sequence[str]) -> list[bool]:
        if self.method == "fasttext":
            return [labels[0] in self.labels for labels, _ in self._guesses(texts, 1)]
        verdicts = [bool(self.is_plain(text)) or self._is_in_script(text) for text in texts]
        if not self.labels:
            return verdicts

        # The model takes most of the time, and the middle of a sentence usually settles it.
        middles = [text[max(0, len(text) - GLIMPSE) // 2 :][:GLIMPSE] for text in texts]
        doubtful = [
            row
            for row, (labels, probabilities) in enumerate(self._guesses(middles, 1))
            if verdicts[row]
            and not (labels[0] in self.labels and probabilities[0] >= SURE_AT_A_GLIMPSE)
        ]
        # It saw little text in capitals.
        wholes = [texts[row].lower() if texts[row].isupper() else texts[row] for row in doubtful]
        guesses = self._guesses(wholes, GUESSES)
        for row, (labels, probabilities) in zip(doubtful, guesses, strict=True):
            counted = labels[:1] if probabilities[0] >= SURE else labels
            verdicts[row] = not (self.labels.isdisjoint(counted) and LETTER.search(texts[row]))
        return verdicts

    def _guesses(self, texts: Sequence[str], count: int) -> Any:
        assert self.model is not None
        return zip(*self.model.predict(list(texts), k=count), strict=True)

    def _is_in_script(self, text: str) -> bool:
        if self.language.is_han and self._is_other_han(text):
            return False
        if not self.foreign.search(text):
            return True
        prose = VERBATIM.sub(" ", text)
        native, foreign = (weight("".join(p.findall(prose))) for p in (self.native, self.foreign))
        if not native:  # the letters may all be in codes and addresses
            return not foreign and bool(self.native.search(text))
        return native >= (0.5 if self.is_latin else OWN_SCRIPT_SHARE) * (native + foreign)

    def _is_other_han(self, text: str) -> bool:
        """Japanese for Chinese, or the reverse. fastText confuses them in short sentences."""
        kana, is_japanese = sum(map(len, KANA.findall(text))), self.language.base == "ja"
        if not (kana or is_japanese) or (is_japanese and 4 * kana > len(text)):
            return False
        han = "".join(HAN.findall(text))
        has_kana = kana > 0.1 * (kana + len(han))
        if not is_japanese:
            return has_kana
        is_kanji = encodable(han, "cp932") == len(han)
        return not (has_kana or (is_kanji and (kana > 0 or len(han) <= MAX_KANJI_ALONE)))
