"""Running the compiled kernels, which release the GIL, on several cores."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_map(
    workers: int,
    task: Callable[..., Result],
    *columns: Iterable[Any],
    on_error: Callable[[], object] = lambda: None,
) -> list[Result]:
    """Like `map`. One worker is the calling thread itself, where Ctrl-C can reach it.

    After an error or Ctrl-C, running tasks are waited for; `on_error` can tell them to stop.
    """
    if workers == 1:
        return list(map(task, *columns))
    with ThreadPoolExecutor(workers) as pool:
        try:
            return list(pool.map(task, *columns))
        except BaseException:
            on_error()
            raise
