"""A candidate that repeats itself, found in time linear in a text's length."""

from functools import cached_property
from os.path import commonprefix

from winnow_mt.select.check import Check

LOOP_CHARACTERS = 24
PROBE = 4
MAX_PERIOD = 400


class Loop(Check):
    def fails(self, text: str, is_truncated: bool) -> bool:
        repeats = longest_loop(text, LOOP_CHARACTERS)
        return repeats >= 3 and repeats > 2 * self._source_repeats

    @cached_property
    def _source_repeats(self) -> int:
        return longest_loop(self.source, 4, step=1)


def longest_loop(text: str, min_length: int, step: int = 12) -> int:
    """The most copies of one string in a row, among the runs of `min_length` characters or more."""
    most, known_end = 1, 0
    width = min(PROBE, step + 1)
    for start in range(0, len(text) - width, step):
        if start < known_end:
            continue
        # In a loop, the next occurrence of a few characters is likely to be one period on.
        period = text.find(text[start : start + width], start + 1, start + MAX_PERIOD) - start
        if period > 0 and text.startswith(text[start : start + period], start + period):
            unit, end = text[start : start + period], start + 2 * period
            while text.startswith(unit, end):
                end += period
            end += len(commonprefix([unit, text[end : end + period]]))
            before = text[max(0, start - step - period) : start][::-1]
            first = start - len(commonprefix([before, (unit * (step + 1))[::-1]]))
            known_end = end - period
            if end - first >= min_length:
                most = max(most, round((end - first) / period))
    return most


CHECK = Loop
