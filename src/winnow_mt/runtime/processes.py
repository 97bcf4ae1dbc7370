"""Spreading work that holds the GIL over cores."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def spare_pandas() -> None:
    """pyarrow looks for pandas once. Finding it would cost each process a third of a second."""
    import pyarrow as pa

    path, sys.path = sys.path, []
    pa.array([])
    sys.path = path


def ordered_map(
    function: Callable[[Task], Result], tasks: Iterable[Task], count: int, processes: int
) -> Iterator[Result]:
    """`Executor.map` for `count` tasks, but results do not pile up while the caller is busy."""
    processes = min(processes, count // 2)  # one task would not repay a process's start
    if processes <= 1:
        yield from map(function, tasks)
        return
    from loky import ProcessPoolExecutor

    pending: deque[Future[Result]] = deque()
    # A fork would copy pyarrow's locks without the threads that hold them, and the standard
    # library's spawning would run the user's script again.
    with ProcessPoolExecutor(processes, initializer=spare_pandas) as pool:
        for task in tasks:
            pending.append(pool.submit(function, task))
            if len(pending) > 2 * processes:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
