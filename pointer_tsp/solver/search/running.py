"""Running the stages of a search, one after another, under one deadline."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

from pointer_tsp.solver.search.progress import Watcher, ctrl_c_cancels, time_bar
from pointer_tsp.solver.search.stage_log import StageLog
from pointer_tsp.solver.settings import SolveSettings
from pointer_tsp.support.deadline import Deadline, Stoppable, WorkLimit


class Step(NamedTuple):
    """A stage that is ready to run. What it needs is compiled by now, or by an earlier step."""

    run: Callable[[Deadline], None]  # it offers what it finds to the log
    instant: bool = False  # if all are, there is no progress bar
    catches_ctrl_c: bool = False  # otherwise Ctrl-C cancels the deadline
    compiles: bool = False  # the clock then stands still, so an empty cache costs no search time


class PausableClock(Stoppable):
    _left_in_pause: float | None = None

    @property
    def left(self) -> float:
        in_pause = self._left_in_pause  # read once, as the progress bar's thread asks too
        return super().left if in_pause is None else in_pause

    @contextmanager
    def paused(self) -> Iterator[None]:
        left = self.left
        self._left_in_pause = left
        yield
        self.end = time.monotonic() + left
        self._left_in_pause = None


def run_stages(
    steps: Sequence[Step], log: StageLog, settings: SolveSettings, watcher: Watcher
) -> None:
    """The clock starts here. After the deadline or a stop, each step only finishes up."""
    limit = settings.seconds(log.task.instance.size)
    seconds = math.inf if settings.work_limit else limit - log.prepared_seconds
    clock = PausableClock(seconds, watcher.stop)
    deadline = WorkLimit(limit, clock) if settings.work_limit else clock
    shows_bar = watcher.bar and not all(step.instant for step in steps)
    log.start_clock()
    with time_bar(deadline, log.describe) if shows_bar else nullcontext():
        for step in steps:
            with nullcontext() if step.catches_ctrl_c else ctrl_c_cancels(deadline.clock):
                if step.compiles:
                    with clock.paused(), log.paused():
                        step.run(deadline)
                else:
                    step.run(deadline)
    log.interrupted = deadline.clock.cancelled
