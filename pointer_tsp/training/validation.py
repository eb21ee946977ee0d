"""Measuring the model on the validation set, and stopping when it is good enough."""

import logging
import math
import operator

import numpy as np

from pointer_tsp.methods.gpu import out_of_memory
from pointer_tsp.methods.objective import Objective
from pointer_tsp.methods.protocols import GREEDY, Search
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.problem.groups import Group
from pointer_tsp.problem.tours import feasible_mean, from_city_zero, gaps
from pointer_tsp.support.threads import thread_map, usable_cores
from pointer_tsp.training.callbacks import Callback, Report, Run, Sample

log = logging.getLogger(__name__)


class Validator(Callback):
    """Sets `run.report` every `--log_step` steps, at the end, and before fine-tuning begins.

    It measures greedy tours. The objective adds its losses and pictures.
    """

    def __init__(self, objective: Objective, groups: list[Group], both_ends: bool) -> None:
        self.objective = objective
        self.groups = groups
        self.search = GREEDY if both_ends else Search()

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
        advice = "in validation: lower --valid_num. The last checkpoint, if any, is intact"
        with out_of_memory(advice):
            run.report = self.report(run.step)
        run.stale_reports = 0 if run.report.score < run.best_score else run.stale_reports + 1
        run.best_score = min(run.best_score, run.report.score)

    def report(self, step: int) -> Report:
        engine = self.objective.engine()
        problem = self.groups[0].problem

        def greedy(group: Group) -> Ints:
            return engine.construct(group.points, True, self.search)[:, 0]

        found = thread_map(usable_cores(), greedy, self.groups[::-1])[::-1]  # the slowest first
        lengths = []
        references = []
        by_size = {}
        samples = {}
        for group, tours in zip(self.groups, found, strict=True):
            lengths.append(problem.scored(group.points, tours))
            labels = None if group.tours is None else from_city_zero(group.tours)
            if labels is not None:
                references.append(problem.lengths(group.points, labels))
                by_size[group.size] = feasible_mean(gaps(lengths[-1], references[-1]))
            for k, tour in enumerate(tours):  # sorted, these keys take the sizes in turn
                label = None if labels is None else labels[k]
                samples[k, group.size] = Sample(group.points[k], tour, label)

        length = np.concatenate(lengths)
        metrics = {"length": feasible_mean(length)}
        if references:
            reference = np.concatenate(references)
            metrics = {
                **self.objective.validation_losses(self.groups, found),
                "reference_length": float(reference.mean()),
                **metrics,
                "gap": feasible_mean(gaps(length, reference)),
            }
        score = metrics["length" if self.objective.label_free or not references else "gap"]
        if problem.violation:
            metrics[problem.violation] = 100 * float(np.isnan(length).mean())
            score = math.inf if math.isnan(score) else score + metrics[problem.violation]
        in_turn = [samples[key] for key in sorted(samples)]
        pictures = self.objective.validation_pictures(self.groups)
        return Report(step, metrics, in_turn, by_size, pictures, score)


class EarlyStopping(Callback):
    def on_step_end(self, run: Run) -> None:
        if not run.fresh_report:
            return
        config = run.config
        metrics = run.fresh_report.metrics
        for name, reaches in ("gap", operator.le), ("loss", operator.le), ("accuracy", operator.ge):
            target = getattr(config, f"target_{name}")
            if target is None:
                continue
            if name not in metrics:
                log.warning("--target_%s has no effect: this run reports none", name)
            elif reaches(metrics[name], target):
                run.stop(f"--target_{name} is reached")
        if config.patience is not None and run.stale_reports >= config.patience:
            run.stop("--patience ran out")
