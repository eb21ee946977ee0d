"""Hooks into the training loop. Logging, validation and checkpoints use them too."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from pointer_tsp.checkpoints.archive import Checkpoint
from pointer_tsp.config import Config
from pointer_tsp.model import Model
from pointer_tsp.problem.arrays import Floats, Ints


@dataclass(frozen=True)
class Sample:
    points: Floats
    predicted: Ints
    reference: Ints | None


@dataclass(frozen=True)
class Report:
    """One validation."""

    step: int
    metrics: dict[str, float]  # the objective's losses, then reference_length, length and gap
    samples: list[Sample]
    gap_by_size: dict[int, float] = field(default_factory=dict)
    pictures: dict[str, np.ndarray] = field(default_factory=dict)  # (height, width, 3) bytes
    score: float = float("inf")  # lower is better: the gap, or without labels the length


@dataclass
class Run:
    """What a callback can see of a training run, and how it stops one."""

    config: Config
    model: Model
    folder: Path
    checkpoint: Callable[[], Checkpoint]  # takes a snapshot of everything that resuming needs
    step: int = 0  # updates done
    epoch: int = 0  # passes over the training instances done
    progress: float = 0.0  # from 0 to 1, by steps or by the clock
    metrics: dict[str, float] = field(default_factory=dict)  # of the last update
    report: Report | None = None  # the last validation
    best_score: float = float("inf")
    stale_reports: int = 0  # since the best
    stop_reason: str = ""
    signal: int = 0  # the one that interrupted the run, if any did

    @property
    def fresh_report(self) -> Report | None:
        """The validation report, if it was made at this very step."""
        return self.report if self.report and self.report.step == self.step else None

    def stop(self, reason: str = "a callback asked") -> None:
        """End the run after this step, with a last report and checkpoint."""
        self.stop_reason = self.stop_reason or reason


class Callback:
    """Override any of these. In a cluster, callbacks run on the chief alone."""

    def on_train_begin(self, run: Run) -> None: ...
    def on_epoch_begin(self, run: Run) -> None: ...
    def on_step_begin(self, run: Run) -> None: ...
    def on_step_end(self, run: Run) -> None: ...
    def on_epoch_end(self, run: Run) -> None: ...
    def on_train_end(self, run: Run) -> None: ...

    def close(self) -> None:
        """Release what the callback holds. Called last, even if the run failed."""
