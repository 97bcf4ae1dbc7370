"""Progress goes to standard output: rules send standard error, and libraries' noise, to the log."""

import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar

from tqdm import tqdm

LOG_SECONDS = 30
_is_quiet = ContextVar("is_quiet", default=False)


@contextmanager
def shown(is_shown: bool) -> Iterator[None]:
    """For work outside a rule, where standard output is the caller's own."""
    token = _is_quiet.set(not is_shown)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        _is_quiet.reset(token)


@contextmanager
def progress(label: str, total: int, unit: str) -> Iterator[Callable[[int], object]]:
    """Yield a function that counts finished work: as a bar on a terminal, else as rare lines."""
    if _is_quiet.get():
        yield lambda count: None
        return
    layout = "{desc}: {percentage:3.0f}% {bar} {n}/{total} {unit}, {elapsed} gone, {remaining} left"
    if sys.stdout.isatty():
        columns, rows = shutil.get_terminal_size()  # tqdm hides on a terminal that has no size
        options = {"ncols": columns, "nrows": rows, "bar_format": layout, "smoothing": 0}
        with tqdm(desc=label, total=total, unit=unit, file=sys.stdout, **options) as bar:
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
            print(meter, flush=True)

    yield advance
