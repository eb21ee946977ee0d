"""When a search must stop: at a moment, or after an amount of work."""

import math
import threading
import time
from collections.abc import Iterator

SLICE = 1_000_000  # cheap operations between two looks at the clock


class OutOfTime(Exception):
    """The deadline passed during work that is of no use unless it is finished."""


class Deadline:
    """Passes after `seconds`, or sooner if it, or the deadline that it is part of, is cancelled."""

    def __init__(self, seconds: float = math.inf, whole: "Deadline | None" = None) -> None:
        self.end = time.monotonic() + seconds
        self.cancelled = False
        self._whole = whole

    @property
    def left(self) -> float:
        left = 0.0 if self.cancelled else max(0.0, self.end - time.monotonic())
        return left if self._whole is None else min(left, self._whole.left)

    @property
    def passed(self) -> bool:
        return self.left == 0

    def part(self, seconds: float) -> "Deadline":
        return Deadline(seconds, self)

    def unlimited(self) -> "Deadline":
        """Without its own limit: it passes only with the whole that it is a part of."""
        return Deadline(whole=self._whole)

    @property
    def clock(self) -> "Deadline":
        """What threads may look at while others spend work."""
        return self

    def spend(self, seconds: float) -> None:
        """Count work that takes one core about so long. A clock needs no telling."""

    def shared(self, ways: int) -> list["Deadline"]:
        """One for each of several tasks that may run at once."""
        return [self] * ways

    def cancel(self) -> None:
        self.cancelled = True

    def check(self) -> None:
        if self.passed:
            raise OutOfTime

    def slices(self, rows: int, work_per_row: int) -> Iterator[slice]:
        """Cover `rows` rows in short slices, checking the time before each."""
        step = max(1, SLICE // work_per_row)
        for first in range(0, rows, step):
            self.check()
            yield slice(first, min(rows, first + step))


class Stoppable(Deadline):
    """Is cancelled by an event too, which another thread may set."""

    def __init__(self, seconds: float, stop: threading.Event | None) -> None:
        super().__init__(seconds)
        self._stop = stop

    @property
    def left(self) -> float:
        if self._stop and self._stop.is_set():
            self.cancel()
        return super().left


class WorkLimit(Deadline):
    """Passes when the work that was counted reaches `seconds`, however long that really took.

    So a search ends at the same step on any machine. Cancelling its `clock` ends it early.
    """

    _counting = threading.Lock()

    def __init__(self, seconds: float, whole: Deadline) -> None:
        super().__init__(whole=whole.clock)
        self._microseconds = round(1e6 * seconds)  # whole numbers add up exactly
        self._counts_for = whole

    @property
    def left(self) -> float:
        return 0.0 if super().left == 0 else max(0, self._microseconds) / 1e6

    @property
    def clock(self) -> Deadline:
        return self._counts_for.clock

    def spend(self, seconds: float) -> None:
        with self._counting:
            self._microseconds -= math.ceil(1e6 * seconds)
        self._counts_for.spend(seconds)

    def part(self, seconds: float) -> Deadline:
        return WorkLimit(min(seconds, self.left), self)

    def shared(self, ways: int) -> list[Deadline]:
        return [self.part(self.left / ways) for _ in range(ways)]
