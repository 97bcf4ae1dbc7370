"""Finding the junk that QE metrics reward. Each check spares what the source itself has."""

import re
from functools import cached_property

from winnow_mt.formats.document import tidy
from winnow_mt.languages import Language
from winnow_mt.select.commentary import has_commentary
from winnow_mt.select.loops import longest_loop
from winnow_mt.select.wording import Wording

MARKER = re.compile(
    r"<[|｜][^<>\s]+[|｜]>|</?(?:s|unk|pad|bos|eos|think|start_of_turn|end_of_turn|extra_id_\d+)>"
    r"|\[/?INST\]|<</?SYS>>"
)
ROLE = re.compile(r"^(?:### ?)?(?:assistant|user|human|system)(?:[:：]|\n)", re.I | re.M)
LOOP_CHARACTERS = 24


class Checker:
    """The checks for the candidates of one source."""

    def __init__(self, source: str, source_language: Language, target_language: Language) -> None:
        self.source = source
        self.wording = Wording(source, source_language, target_language)
        self.target_language = target_language
        self.newlines = tidy(source).count("\n")

    def flaw(self, text: str, is_truncated: bool, checks: tuple[str, ...]) -> str | None:
        """The first of `checks` that `text` fails."""
        for name in checks:
            if is_truncated if name == "truncated" else CHECKS[name](self, text):
                return name
        return None

    def is_empty(self, text: str) -> bool:
        return not text.strip()

    def has_marker(self, text: str) -> bool:
        if any(text.count(found) > self.source.count(found) for found in MARKER.findall(text)):
            return True
        # A dialogue or a form has such labels in the source too, in another language.
        is_labelled = ":" in self.source or "：" in self.source
        has_role = ("\n" in text or ":" in text or "：" in text) and ROLE.search(text)
        return bool(has_role) and not is_labelled and text.count("\n") >= self.newlines

    def is_copy(self, text: str) -> bool:
        return self.wording.is_copy(text)

    def has_wrong_script(self, text: str) -> bool:
        return self.wording.has_wrong_script(text)

    def has_loop(self, text: str) -> bool:
        repeats = longest_loop(text, LOOP_CHARACTERS)
        return repeats >= 3 and repeats > 2 * self._source_repeats

    @cached_property
    def _source_repeats(self) -> int:
        return longest_loop(self.source, 4, step=1)

    def has_commentary(self, text: str) -> bool:
        return has_commentary(text, self.source, self.target_language)

    def has_other_lines(self, text: str) -> bool:
        return text.count("\n") not in (self.newlines, self.source.count("\n"))


CHECKS = {
    "empty": Checker.is_empty,
    "marker": Checker.has_marker,
    "copy": Checker.is_copy,
    "script": Checker.has_wrong_script,
    "loop": Checker.has_loop,
    "commentary": Checker.has_commentary,
    "line_breaks": Checker.has_other_lines,
}
