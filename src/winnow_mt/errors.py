"""The errors that users can act on."""

from collections.abc import Iterable
from difflib import get_close_matches


class WinnowError(Exception):
    """A problem that the user can fix. Commands print its message without a traceback."""


class Unavailable(WinnowError):
    """A package or a piece of hardware is missing, so a check is skipped rather than failed."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The end of a message about a misspelt name."""
    known = sorted(known)
    if close := get_close_matches(name.lower(), known, n=1, cutoff=0.75):
        return f"did you mean '{close[0]}'?"
    return f"choose from {', '.join(known)}" if known else "none is defined"
