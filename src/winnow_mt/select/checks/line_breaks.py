"""A candidate with more or fewer lines than its source."""

from functools import cached_property

from winnow_mt.select.check import Check
from winnow_mt.text.decoding import tidy


class LineBreaks(Check):
    def fails(self, text: str, is_truncated: bool) -> bool:
        return text.count("\n") not in self._counts

    @cached_property
    def _counts(self) -> tuple[int, int]:
        """The source's newlines, without its blank lines and with them."""
        return tidy(self.source).count("\n"), self.source.count("\n")


CHECK = LineBreaks
