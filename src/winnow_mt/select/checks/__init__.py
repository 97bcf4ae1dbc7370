"""The checks. Each is a module here whose `CHECK` is a subclass of select/check.py's."""

from collections.abc import Iterable

from winnow_mt.core.registry import Registry
from winnow_mt.core.segment import Segment
from winnow_mt.select.check import Check
from winnow_mt.text.languages import Language

# A candidate's flaw is the first of these that it fails.
CHECKS = Registry[type[Check]](
    __name__,
    "CHECK",
    [
        "empty",
        "truncated",
        "marker",
        "copy",
        "script",
        "loop",
        "commentary",
        "line_breaks",
    ],
)


class Checker:
    """Some of the checks, for the candidates of one segment."""

    def __init__(
        self, segment: Segment, languages: tuple[Language, Language], names: Iterable[str]
    ) -> None:
        self.checks = {name: CHECKS[name](segment, *languages) for name in names}

    def flaw(self, text: str, is_truncated: bool = False) -> str | None:
        for name, check in self.checks.items():
            if check.fails(text, is_truncated):
                return name
        return None
