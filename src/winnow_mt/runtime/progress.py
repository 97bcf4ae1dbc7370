"""Telling the user how a job is going.

In a step's own process this goes to standard output, since rules send standard error, and so the
libraries' noise, to the log. A runner in the user's process names other places with `reporting`.
"""

import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple, TextIO

from tqdm import tqdm

LOG_SECONDS = 30


class Outlet(NamedTuple):
    stream: TextIO
    is_quiet: bool = False  # then only notices are written
    log: Path | None = None  # for what workers write; without one, standard error


_outlet: ContextVar[Outlet | None] = ContextVar("outlet", default=None)


def outlet() -> Outlet:
    return _outlet.get() or Outlet(sys.stdout)


@contextmanager
def reporting(place: Outlet) -> Iterator[None]:
    """Send this thread's progress there."""
    token = _outlet.set(place)
    try:
        yield
    finally:
        _outlet.reset(token)


def quietly() -> AbstractContextManager[None]:
    return reporting(outlet()._replace(is_quiet=True))


def say(text: str) -> None:
    if not outlet().is_quiet:
        notify(text)


def notify(text: str) -> None:
    """Say what explains a long wait, even in a quiet run."""
    print(text, file=outlet().stream, flush=True)


@contextmanager
def progress(label: str, total: int, unit: str) -> Iterator[Callable[[int], object]]:
    """Yield a function that counts finished work: as a bar on a terminal, else as rare lines."""
    stream, is_quiet, _ = outlet()
    if is_quiet:
        yield lambda count: None
        return
    layout = "{desc}: {percentage:3.0f}% {bar} {n}/{total} {unit}, {elapsed} gone, {remaining} left"
    if stream.isatty():
        columns, rows = shutil.get_terminal_size()  # tqdm hides on a terminal that has no size
        options = {"ncols": columns, "nrows": rows, "bar_format": layout, "smoothing": 0}
        with tqdm(desc=label, total=total, unit=unit, file=stream, **options) as bar:
            yield bar.update
        return

    done, started = 0, time.monotonic()
    printed = started

    def advance(count: int) -> None:
        nonlocal done, printed
        done, now = done + count, time.monotonic()
        if done == total or now - printed > LOG_SECONDS:
            printed = now
            line = layout.replace(" {bar}", "")
            meter = tqdm.format_meter(
                done, total, now - started, prefix=label, unit=unit, bar_format=line
            )
            print(meter, file=stream, flush=True)

    yield advance
