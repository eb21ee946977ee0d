"""The two things that end a run from outside: its limits, and signals."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from pointer_tsp.config import Config
from pointer_tsp.training.callbacks import Run

SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Clock:
    """How far a run has come, by `--max_step` or `--max_minutes`, whichever is nearer its end."""

    def __init__(self, config: Config, began: float) -> None:
        self.config = config
        self.began = began

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.began

    def resume(self, seconds: float, ended: bool) -> None:
        """A run that was cut short gets the time that it had left; one that ended starts anew."""
        if not ended:
            self.began -= seconds

    def progress(self, step: int) -> float:
        steps = self.config.step_limit
        minutes = self.config.max_minutes
        by_clock = 0.0 if minutes is None else self.seconds / (60 * minutes)
        by_steps = step / steps if steps else 1.0
        return min(1.0, max(by_clock, by_steps))


@contextmanager
def signals_stop(run: Run) -> Iterator[None]:
    """Let Ctrl-C and SIGTERM end the run after the step in hand. A second Ctrl-C does not wait."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def handle(number: int, _: object) -> None:
        if run.signal and number == signal.SIGINT:
            raise KeyboardInterrupt
        run.signal = number
        run.stop(f"{signal.Signals(number).name} was received")

    before = {number: signal.signal(number, handle) for number in SIGNALS}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
