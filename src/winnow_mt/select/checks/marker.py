"""A control token or a chat's role label that has leaked into a candidate."""

import re

from winnow_mt.select.check import Check
from winnow_mt.text.decoding import tidy
from winnow_mt.text.markers import MARKER

ROLE = re.compile(r"^(?:### ?)?(?:assistant|user|human|system)(?:[:：]|\n)", re.I | re.M)


class Marker(Check):
    def fails(self, text: str, is_truncated: bool) -> bool:
        if any(text.count(found) > self.source.count(found) for found in MARKER.findall(text)):
            return True
        has_role = ("\n" in text or ":" in text or "：" in text) and ROLE.search(text)
        # A dialogue or a form has such labels in the source too, in another language.
        if not has_role or ":" in self.source or "：" in self.source:
            return False
        return text.count("\n") >= tidy(self.source).count("\n")


CHECK = Marker
