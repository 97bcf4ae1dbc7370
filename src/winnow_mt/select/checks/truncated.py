"""A candidate that its model did not end: it hit the limit, or a server cut it off."""

from winnow_mt.select.check import Check


class Truncated(Check):
    def fails(self, text: str, is_truncated: bool) -> bool:
        return is_truncated


CHECK = Truncated
