"""Running the compiled kernels, which release the GIL, on several cores."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")

# Held while a setting of the whole process, such as a warning filter, is changed and put back.
# Two threads that did so at once would each put back the other's change.
process_settings = threading.RLock()


def usable_cores() -> int:
    """The cores that this process may run on, or as many as its container's quota can keep busy."""
    import loky  # 30 ms, which `--help` need not wait for

    return loky.cpu_count()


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
