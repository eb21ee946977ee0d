"""Compiling on two cores, so that a first training starts sooner.

Numba compiles one function at a time in a process. So while this process compiles the labeller,
another compiles the network's gradient. It leaves the code in the cache, where this one finds it.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

from numba.core import event

from pointer_tsp.support.threads import usable_cores
from pointer_tsp.support.workers import Workers

log = logging.getLogger(__name__)


class _Starter(event.Listener):
    """Numba announces each function that it compiles, and none that it finds in its cache."""

    def __init__(self, workers: Workers, job: Callable[[], None]) -> None:
        self.workers = workers
        self.job = job
        self.wait: Callable[[], None] | None = None  # for the job's end, once it has started

    def on_start(self, event: Any) -> None:
        if self.wait is None:
            self.wait = self.workers.submit(self.job)

    def on_end(self, event: Any) -> None:
        pass


@contextmanager
def compiling_alongside(job: Callable[[], None] | None) -> Iterator[None]:
    """If the block has to compile anything, run `job` in another process meanwhile."""
    if job is None or usable_cores() == 1:
        yield
        return
    with closing(Workers(2)) as workers:  # one worker would be this very process
        starter = _Starter(workers, job)
        with event.install_listener("numba:compile", starter):
            yield
        try:
            if starter.wait:
                starter.wait()
        except Exception as error:  # a user's class may not be fit to send to another process
            log.info("A second process could not compile, so this one will: %r", error)
