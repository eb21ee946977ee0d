"""Running the compiled kernels, which release the GIL, on several cores."""

import math
import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

Result = TypeVar("Result")

# Held while a setting of the whole process, such as a warning filter, is changed and put back.
# Two threads that did so at once would each put back the other's change.
process_settings = threading.RLock()


def usable_cores() -> int:
    """The cores that this process may run on, or as many as its container's quota can keep busy."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return math.ceil(min(cores or 1, cpu_quota()))


@cache
def cpu_quota(root: Path = Path("/")) -> float:
    """The cores' worth of time that Linux's control groups, version 1 or 2, allow this process."""
    quota, mount = math.inf, root / "sys/fs/cgroup"
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controllers and "cpu" not in controllers.split(","):
                continue
            base = mount / "cpu" if controllers else mount
            files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
            group = Path(path.lstrip("/"))
            for folder in (group, *group.parents):  # a group's limit holds for those within it
                with suppress(OSError, ValueError):  # no limit is written as "max", or as -1
                    text = " ".join((base / folder / name).read_text() for name in files)
                    allowed, period = map(int, text.split())
                    quota = min(quota, allowed / period) if allowed > 0 else quota
    return quota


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
