"""What a researcher sees in the terminal: a progress bar, and a report every `--log_step` steps."""

import logging
import time

from tqdm import tqdm

from pointer_tsp.config import MOST_PRINTED
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.problem.tours import same_cycle
from pointer_tsp.support.terminal import progress_bar
from pointer_tsp.training.callbacks import Callback, Report, Run

SHOWN = ("loss", "accuracy", "sampled_length")  # on the bar, if the objective has them
SMOOTHING = 0.02  # a step's weight in those, so that each is a mean over about 50 steps

log = logging.getLogger(__name__)


class ProgressBar(Callback):
    bar: tqdm | None = None

    def on_train_begin(self, run: Run) -> None:
        layout = "{percentage:3.0f}%|{bar}| {desc} [{elapsed}<{remaining}]"
        self.bar = progress_bar(total=1.0, initial=run.progress, bar_format=layout)
        self.began = time.monotonic()
        self.first_step = run.step
        self.smoothed: dict[str, float] = {}

    def on_step_end(self, run: Run) -> None:
        assert self.bar is not None
        done = run.step - self.first_step
        weight = max(SMOOTHING, 1 / done)
        for name in SHOWN:
            if name in run.metrics:
                old = self.smoothed.get(name, 0.0)
                self.smoothed[name] = old + weight * (run.metrics[name] - old)
        speed = done * run.config.batch_size / (time.monotonic() - self.began)
        metrics = ", ".join(f"{name} {value:.3f}" for name, value in self.smoothed.items())
        self.bar.set_description_str(f"step {run.step}, {metrics}, {speed:.0f} samples/s", False)
        self.bar.update(min(run.progress, 1.0) - self.bar.n)

    def on_train_end(self, run: Run) -> None:
        self.close()

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()


class ConsoleReport(Callback):
    printed = -1
    first: Report | None = None  # of the starting weights

    def on_step_end(self, run: Run) -> None:
        report = run.fresh_report
        if not report or self.printed == run.step:
            return
        self.printed = run.step
        if run.step == 0:
            self.first = report
        in_percent = ("gap", run.config.spec.problem.violation)
        metrics = []
        for name, value in report.metrics.items():
            unit = "%" if name in in_percent else ""
            metrics.append(f"{name.replace('_', ' ')} {value:.4f}{unit}")
        log.info("step %d, validation: %s", run.step, ", ".join(metrics))
        trimmed = run.config.spec.problem.trimmed
        for sample in report.samples[: run.config.num_log_samples]:
            log.info("  predicted %s", _spelled(trimmed(sample.predicted)))
            if sample.reference is not None:
                match = "match" if same_cycle(sample.predicted, sample.reference) else "no match"
                log.info("  true      %s (%s)", _spelled(trimmed(sample.reference)), match)

    on_train_begin = on_step_end

    def on_train_end(self, run: Run) -> None:
        self.on_step_end(run)
        if self.first and run.report and run.report.step and self.first.score <= run.best_score:
            log.warning(
                "No report beat the starting weights, which best.npz still holds. Try a lower "
                "--lr_start, more steps, or a larger --valid_num"
            )


def _spelled(tour: Ints) -> str:
    text = " ".join(map(str, tour[:MOST_PRINTED]))
    if len(tour) > MOST_PRINTED:
        text += f" and {len(tour) - MOST_PRINTED:,} more"
    return text
