"""The log of a search for a tour or a plan: the best so far, what improved it and when."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from pointer_tsp.solver.result import Solution, Stage, Trip
from pointer_tsp.solver.task import Task

GIVEN = "given: tour"
EVERY_ORDER = "classical: every order"
SEEDED = ", seeded by the network"  # ends the name of such a stage


class StageLog:
    """A stage calls `begin`, then `offer` for what it finds, then `end`. Threads may offer."""

    def __init__(self, task: Task, on_progress: Callable[[Solution], object] | None = None) -> None:
        self.task = task
        self.on_progress = on_progress
        self.best: Solution | None = None
        self.stages: list[Stage] = []
        self.notes: list[str] = []
        self.shortfalls: list[str] = []  # notes on why no more is proven, which come last
        self.fault = ""  # what was wrong with the last plan that was turned down
        self.lower_bound: int | float | None = None  # infinite, if no tour has all its roads
        self.optimal = False  # whether `best` is proven to be
        self.interrupted = False
        self.prepared_seconds = 0.0  # of the limit, spent before the first stage
        self.activity = "starting"
        # For the progress bar, where a search does not offer each step that it takes.
        self.latest_cost: Callable[[], float] | None = None
        self._least_cost = math.inf
        self._lock = threading.Lock()
        self.start_clock()

    @contextmanager
    def preparing(self) -> Iterator[None]:
        """For work before the stages that counts towards the limit, as compiling does not."""
        began = time.monotonic()
        yield
        self.prepared_seconds += time.monotonic() - began

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For compiling between two stages, which is no part of the search's seconds."""
        began = time.monotonic()
        yield
        self._began += time.monotonic() - began

    def start_clock(self) -> None:
        self._stage_began = time.monotonic()
        self._began = self._stage_began - self.prepared_seconds

    def begin(self, activity: str) -> None:
        self.activity = activity
        self._stage_began = time.monotonic()

    def offer(self, method: str, trips: tuple[Trip, ...]) -> None:
        """Keep the trips if they cost less than all before, and then tell `on_progress`."""
        found = Solution(self.task, trips)
        with self._lock:
            if found.cost >= self._least_cost:
                return
            self.best = found
            self._least_cost = found.cost
            if self.on_progress:
                now = time.monotonic()
                stages = (*self.stages, Stage(method, found.length, now - self._stage_began))
                self.on_progress(replace(found, stages=stages, seconds=now - self._began))

    def end(self, method: str, trips: tuple[Trip, ...] = ()) -> None:
        """End a stage, unless nothing is found yet. A method that goes on stays one stage.

        A search that keeps its own best gives those `trips`. They stand even against a tie, so
        that the result is the same whether or not each step on the way was offered.
        """
        if trips:
            self.offer(method, trips)
            self.best = Solution(self.task, trips)
        if not self.best:
            return
        now = time.monotonic()
        seconds = now - self._stage_began
        self._stage_began = now
        if self.stages and self.stages[-1].method == method:
            seconds += self.stages.pop().seconds
        self.stages.append(Stage(method, self.best.length, seconds))

    @property
    def seeded(self) -> bool:
        return any(stage.method.endswith(SEEDED) for stage in self.stages)

    def describe(self) -> str:
        if not self.best:
            return self.activity
        cost = self.latest_cost() if self.latest_cost else self.best.cost
        return f"{self.activity}: {cost:,.8g}"

    def solution(self) -> Solution:
        assert self.best
        lower_bound = self.lower_bound
        # With prizes, a plan that skips more may be shorter than the best one.
        if self.optimal and self.task.wanted.prize.min() == math.inf:
            lower_bound = self.best.length
        return replace(
            self.best,
            stages=tuple(self.stages),
            seconds=time.monotonic() - self._began,
            lower_bound=lower_bound,
            optimal=self.optimal,
            notes=(*self.task.notes, *self.notes),
        )
