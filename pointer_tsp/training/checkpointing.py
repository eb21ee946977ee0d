"""When checkpoints are written."""

import math
import time
from collections.abc import Mapping

from pointer_tsp.checkpoints.archive import write_checkpoint
from pointer_tsp.checkpoints.run_folder import RunFolder
from pointer_tsp.training.callbacks import Callback, Run


class Checkpointing(Callback):
    """By seconds, steps or epochs; at the end; and as best.npz when validation improves.

    A resumed run changes nothing in its folder, config.json included, until it has taken a step.
    """

    def __init__(
        self,
        folder: RunFolder,
        validation_key: str,
        resumed_step: int | None,
        code: Mapping[str, str | None],
    ) -> None:
        self.folder = folder
        self.resumed_step = resumed_step
        self.code = code
        self.saved_at = time.monotonic()
        self.best_score = math.inf
        best = folder.finest()  # after a crash it can be ahead of the checkpoint that was resumed
        if (
            best
            and best.source == str(folder.best)
            and best.meta["validation"]["key"] == validation_key
        ):
            self.best_score = best.meta["validation"]["gap"]

    def on_train_begin(self, run: Run) -> None:
        if self.resumed_step is None:
            self.folder.write_settings(run.config, self.code)
        self.save_best(run)

    def on_step_end(self, run: Run) -> None:
        self.save_best(run)
        seconds = run.config.checkpoint_secs
        steps = run.config.checkpoint_steps
        due_by_clock = seconds > 0 and time.monotonic() - self.saved_at >= seconds
        due_by_steps = steps > 0 and run.step % steps == 0
        if due_by_clock or due_by_steps:
            self.save(run)

    def on_epoch_end(self, run: Run) -> None:
        if run.config.checkpoint_epochs and run.epoch % run.config.checkpoint_epochs == 0:
            self.save(run)

    def on_train_end(self, run: Run) -> None:
        self.save_best(run)
        self.save(run)

    def save(self, run: Run) -> None:
        if run.step != self.resumed_step:
            self.folder.save(run.checkpoint(), run.config.max_num_checkpoints)
            self.folder.write_settings(run.config, self.code)
        self.saved_at = time.monotonic()

    def save_best(self, run: Run) -> None:
        if run.fresh_report and run.fresh_report.score < self.best_score:
            write_checkpoint(self.folder.best, run.checkpoint())
            self.best_score = run.fresh_report.score
