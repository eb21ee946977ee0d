"""The moment at which a search must stop."""

import math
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
