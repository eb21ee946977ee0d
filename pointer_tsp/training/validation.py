"""Measuring the model on the validation set, and stopping when it is good enough."""

from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from pointer_tsp.data_loader import TSPDataLoader
from pointer_tsp.decoding.walker import Walker
from pointer_tsp.formats.sets import Group
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.slots import as_orders, as_paths, as_problems
from pointer_tsp.problem.tours import from_city_zero, gaps, tour_lengths
from pointer_tsp.support.threads import thread_map
from pointer_tsp.training import examples
from pointer_tsp.training.callbacks import Callback, Run

LOSS_STATES = 1024  # for a network that can jump to a state; a recurrent one gets them all
ROWS = 256  # in one call


@dataclass(frozen=True)
class Sample:
    points: Floats
    predicted: Ints
    reference: Ints


@dataclass(frozen=True)
class Report:
    step: int
    figures: dict[str, float]  # loss, accuracy, reference_length, length, gap; maybe free_loss
    samples: list[Sample]


class Validation(Callback):
    """Sets `run.report` every `--log_step` steps and at the end."""

    def __init__(self, walker: Walker, loader: TSPDataLoader) -> None:
        self.walker, self.network, self.groups = walker, walker.network, loader.valid
        self.problems = [as_problems(group.points) for group in self.groups]
        self.paths = [
            examples.anticlockwise(problems, as_paths(from_city_zero(_labels(group))))
            for problems, group in zip(self.problems, self.groups, strict=True)
        ]
        self.forced = examples.joined(list(map(examples.along, self.problems, self.paths)))
        if not self.network.recurrent:
            self.forced = examples.drawn_states(self.forced, LOSS_STATES, np.random.default_rng(0))
        self.sums = tf.function(self._sums, [examples.signature(self.forced)], autograph=False)

    def on_step_end(self, run: Run) -> None:
        if run.step % run.config.log_step == 0:
            self.validate(run)

    def on_train_end(self, run: Run) -> None:
        if not run.fresh_report and not run.signal:
            self.validate(run)

    def validate(self, run: Run) -> None:
        walks = thread_map(self.walker.workers, self.walker.walk, self.problems[::-1])[::-1]
        walked = [walk.paths[:, 0] for walk in walks]
        lengths, references, samples = [], [], {}
        for group, paths, best in zip(self.groups, walked, self.paths, strict=True):
            tours, labels = as_orders(paths), as_orders(best)
            lengths.append(tour_lengths(group.points, tours))
            references.append(tour_lengths(group.points, labels))
            for k, row in enumerate(zip(group.points, tours, labels, strict=True)):
                samples[k, len(row[0])] = Sample(*row)  # sorted, these keys take sizes in turn
        length, reference = np.concatenate(lengths), np.concatenate(references)

        loss, accuracy = self.means(self.forced)
        figures = {"loss": loss, "accuracy": accuracy}
        if self.network.recurrent:
            free = map(_with_advice, self.problems, walked, self.paths)
            figures["free_loss"] = self.means(examples.joined(list(free)))[0]
        figures["reference_length"], figures["length"] = (
            float(reference.mean()),
            float(length.mean()),
        )
        figures["gap"] = float(gaps(length, reference).mean())
        run.report = Report(run.step, figures, [samples[key] for key in sorted(samples)])
        run.stale_reports = 0 if figures["gap"] < run.best_gap else run.stale_reports + 1
        run.best_gap = min(run.best_gap, figures["gap"])

    def means(self, batch: examples.Batch) -> tuple[float, float]:
        firsts = range(0, len(batch["points"]), ROWS)
        parts = ({name: array[k : k + ROWS] for name, array in batch.items()} for k in firsts)
        loss, accuracy = (
            np.sum([self.sums(part) for part in parts], axis=0) / batch["weights"].sum()
        )
        return float(loss), float(accuracy)

    def _sums(self, batch: examples.TensorBatch) -> list[tf.Tensor]:
        terms = examples.label_terms(examples.follow(self.network, batch), batch)
        return [tf.reduce_sum(batch["weights"] * term) for term in terms]


def _labels(group: Group) -> Ints:
    assert group.tours is not None
    return group.tours


def _with_advice(problems: Floats, walked: Ints, best: Ints) -> examples.Batch:
    """The model's own states, each labelled with the reference tour's next unvisited city."""
    size = walked.shape[1]
    place = np.take_along_axis(np.argsort(best, axis=1), walked[:, :-1], axis=1)
    ahead = (place[:, None, :] - place[:, :-1, None]) % size  # (count, step, position on the walk)
    later = np.arange(size - 1) > np.arange(size - 2)[:, None]
    advice = np.take_along_axis(walked, np.where(later, ahead, size).argmin(axis=-1), axis=1)
    return examples.along(problems, walked, options=advice[..., None])


class EarlyStopping(Callback):
    def on_step_end(self, run: Run) -> None:
        if not run.fresh_report:
            return
        config, figures = run.config, run.fresh_report.figures
        if config.target_gap is not None and figures["gap"] <= config.target_gap:
            run.stop("--target_gap is reached")
        if config.target_loss is not None and figures["loss"] <= config.target_loss:
            run.stop("--target_loss is reached")
        if config.target_accuracy is not None and figures["accuracy"] >= config.target_accuracy:
            run.stop("--target_accuracy is reached")
        if config.patience is not None and run.stale_reports >= config.patience:
            run.stop("--patience ran out")
