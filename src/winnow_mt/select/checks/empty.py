"""A candidate without text."""

from winnow_mt.select.check import Check


class Empty(Check):
    def fails(self, text: str, is_truncated: bool) -> bool:
        return not text.strip()


CHECK = Empty
