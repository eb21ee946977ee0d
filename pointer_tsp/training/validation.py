"""Measuring the model on the validation set, and stopping when it is good enough."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from pointer_tsp.data_loader import TSPDataLoader
from pointer_tsp.formats.sets import Group
from pointer_tsp.methods.protocols import GREEDY, Engine, Search
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.tours import from_city_zero, gaps, tour_lengths
from pointer_tsp.support.threads import thread_map, usable_cores
from pointer_tsp.training.callbacks import Callback, Run

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sample:
    points: Floats
    predicted: Ints
    reference: Ints


@dataclass(frozen=True)
class Report:
    step: int
    metrics: dict[str, float]  # the validator's losses, then reference_length, length and gap
    samples: list[Sample]
    gap_by_size: dict[int, float] = field(default_factory=dict)
    pictures: dict[str, np.ndarray] = field(default_factory=dict)  # (height, width, 3) bytes


class Validator(Callback):
    """Sets `run.report` every `--log_step` steps, at the end, and before fine-tuning begins.

    It measures greedy tours. A model's own validator adds `losses` and `pictures`.
    """

    def __init__(self, engine: Callable[[], Engine], loader: TSPDataLoader) -> None:
        self.engine, self.loader = engine, loader
        self.search = GREEDY if loader.config.both_ends else Search()

    @property
    def groups(self) -> list[Group]:
        return self.loader.valid

    def losses(self, tours: list[Ints]) -> dict[str, float]:
        """`loss` and `accuracy`, which early stopping can use. `tours` are the greedy ones."""
        return {}

    def pictures(self, engine: Engine) -> dict[str, np.ndarray]:
        return {}

    def references(self) -> list[Ints]:
        return [from_city_zero(np.asarray(group.tours)) for group in self.groups]

    def on_train_begin(self, run: Run) -> None:
        if run.step == 0 and run.config.load_path:  # the weights to beat
            self.validate(run)

    def on_step_end(self, run: Run) -> None:
        if run.step % run.config.log_step == 0:
            self.validate(run)

    def on_train_end(self, run: Run) -> None:
        if not run.fresh_report and not run.signal:
            self.validate(run)

    def validate(self, run: Run) -> None:
        run.report = self.report(run.step)
        gap = run.report.metrics["gap"]
        run.stale_reports = 0 if gap < run.best_gap else run.stale_reports + 1
        run.best_gap = min(run.best_gap, gap)

    def report(self, step: int) -> Report:
        engine = self.engine()

        def greedy(group: Group) -> Ints:
            return engine.construct(group.points, True, self.search)[:, 0]

        found = thread_map(usable_cores(), greedy, self.groups[::-1])[::-1]
        lengths, references, by_size, samples = [], [], {}, {}
        for group, tours, labels in zip(self.groups, found, self.references(), strict=True):
            lengths.append(tour_lengths(group.points, tours))
            references.append(tour_lengths(group.points, labels))
            by_size[tours.shape[1]] = float(gaps(lengths[-1], references[-1]).mean())
            for k, row in enumerate(zip(group.points, tours, labels, strict=True)):
                samples[k, tours.shape[1]] = Sample(*row)  # sorted, these keys take sizes in turn
        length, reference = np.concatenate(lengths), np.concatenate(references)
        metrics = self.losses(found) | {
            "reference_length": float(reference.mean()),
            "length": float(length.mean()),
            "gap": float(gaps(length, reference).mean()),
        }
        in_turn = [samples[key] for key in sorted(samples)]
        return Report(step, metrics, in_turn, by_size, self.pictures(engine))


class EarlyStopping(Callback):
    def on_step_end(self, run: Run) -> None:
        if not run.fresh_report:
            return
        config, metrics = run.config, run.fresh_report.metrics
        for name, sign in ("gap", 1), ("loss", 1), ("accuracy", -1):
            if (target := getattr(config, f"target_{name}")) is None:
                continue
            if name not in metrics:
                log.warning("--target_%s has no effect: this objective reports none", name)
            elif sign * metrics[name] <= sign * target:
                run.stop(f"--target_{name} is reached")
        if config.patience is not None and run.stale_reports >= config.patience:
            run.stop("--patience ran out")
