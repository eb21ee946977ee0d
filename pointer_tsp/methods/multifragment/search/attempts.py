"""How the reconstruction of tours divides its time: into short attempts, and a long last one.

Times are shares of the whole that are left, so they fall from 1 to 0.
"""

FEWEST_ROUNDS = 20  # of a short attempt
LAST_SHARE = 0.35  # of the time, at least, is kept for the last attempt
SHORT_HEAT = 0.5  # a short attempt has less time to mend what it lets get longer


class Attempts:
    """All instances begin an attempt together, so that their new tours are one batch."""

    def __init__(self) -> None:
        self.rounds = 0  # of this attempt, so far
        self._is_last = False
        self._length = 0  # the rounds of a short attempt
        self._began = 1.0

    def add_instance(self, rounds: int) -> None:
        """A short attempt gives it so many rounds."""
        self._length += max(FEWEST_ROUNDS, rounds)

    @property
    def is_over(self) -> bool:
        return self.rounds >= self._length and not self._is_last

    def next_is_last(self, now: float) -> bool:
        """Whether another attempt as long as this one would leave too little time."""
        taken = self._began - now
        return now - taken < LAST_SHARE

    def begin_next(self, now: float) -> None:
        self._is_last = self.next_is_last(now)
        self._began = now
        self.rounds = 0

    def heat(self, now: float) -> float:
        """At most 1. It falls to 0 at the attempt's end, or at the deadline."""
        until_deadline = now / self._began
        if self._is_last:
            return until_deadline
        until_end = max(0.0, 1 - self.rounds / self._length)
        return SHORT_HEAT * min(until_deadline, until_end)
