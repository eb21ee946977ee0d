"""The `compare` command: runs that differ only in their seed are one group, and groups are paired.

One run's error bar says how its mean would vary with other instances. Training it again from
another seed can move it much more, so only several seeds can tell two settings apart.
"""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from pointer_tsp.checkpoints.archive import Checkpoint
from pointer_tsp.checkpoints.run_folder import RunFolder
from pointer_tsp.config import OPTIONS, Config, check_problem, shapes_training
from pointer_tsp.evaluation import test_set
from pointer_tsp.evaluation.evaluate import reference_of, scored
from pointer_tsp.evaluation.references import has_references
from pointer_tsp.evaluation.result import (
    FORMAT_VERSION,
    UPPER_QUANTILE,
    aligned,
    finite,
    standard_error,
)
from pointer_tsp.methods.registry import MODELS
from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.tours import feasible_mean, gaps
from pointer_tsp.support.errors import InputError

NEWER_SETTINGS = {"freeze": "", "load_partly": False}  # as they were in a run that stores none

log = logging.getLogger(__name__)


@dataclass
class RunGroup:
    """Runs with the same `settings`. Its arrays are (runs, instances)."""

    settings: dict[str, Any]
    runs: list[str] = field(default_factory=list)
    seeds: list[int] = field(default_factory=list)
    lengths: Floats = field(default_factory=lambda: np.empty(0))
    values: Floats = field(default_factory=lambda: np.empty(0))  # gaps; without references, lengths

    @property
    def means(self) -> Floats:
        """Each run's mean over the instances."""
        return np.array(list(map(feasible_mean, self.values)))

    @property
    def deviation(self) -> float:
        """The standard deviation over seeds."""
        return float(self.means.std(ddof=1)) if len(self.runs) > 1 else np.nan

    @property
    def infeasible(self) -> int:
        """How many tours of all its runs are infeasible. They are in none of its means."""
        return int(np.isnan(self.lengths).sum())

    @property
    def by_instance(self) -> Floats:
        """The mean over seeds."""
        return np.array(list(map(feasible_mean, self.values.T)))


class Difference(NamedTuple):
    mean: float
    half_width: float  # of the 95% interval; NaN where a group has only one seed
    paired_seeds: bool


def difference(group: RunGroup, first: RunGroup) -> Difference:
    """All runs decode the same instances. Where both groups have the same seeds, those pair too.

    The seeds give Student's interval, or Welch's if they do not pair. The instances give another,
    and the two half-widths add as squares, so that neither can narrow the other.
    """
    samples: list[Floats]
    paired = sorted(group.seeds) == sorted(first.seeds)
    if paired:
        samples = [group.means[np.argsort(group.seeds)] - first.means[np.argsort(first.seeds)]]
    else:
        samples = [group.means, first.means]
    half = _half_width(samples)
    if group.values.shape[1] > 1:
        half = float(np.hypot(half, _half_width([group.by_instance - first.by_instance])))
    return Difference(float(group.means.mean() - first.means.mean()), half, paired)


def _half_width(samples: list[Floats]) -> float:
    """Half the 95% interval of one sample's mean, or of the difference of two means."""
    variances = np.square(list(map(standard_error, samples)))
    total = float(variances.sum())
    if total == 0 or np.isnan(total):
        return total
    # The degrees of freedom, by Welch and Satterthwaite's formula.
    freedom = total**2 / sum(v**2 / (len(x) - 1) for v, x in zip(variances, samples, strict=True))
    return float(stdtrit(freedom, UPPER_QUANTILE)) * total**0.5


@dataclass(frozen=True)
class Comparison:
    """The result of `compare`: groups of runs that differ only in their seed."""

    groups: list[RunGroup]  # in the order in which their first runs were named
    method: str
    reference: str | None
    violation: str = ""  # what an infeasible tour is called, if the problem has any
    cost_name: str = "length"

    def differing(self, group: RunGroup) -> dict[str, Any]:
        """The settings of a group that not all groups share."""
        return {
            name: value
            for name, value in group.settings.items()
            if any(other.settings.get(name) != value for other in self.groups)
        }

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints. `gap_sd` is over the seeds, and `gap_se` over the instances."""
        groups = []
        for group in self.groups:
            lengths = np.array(list(map(feasible_mean, group.lengths)))
            figures = {
                "gap": group.means.mean(),
                "gap_sd": group.deviation,
                "gap_se": standard_error(group.by_instance),
            }
            entry: dict[str, Any] = {
                "settings": self.differing(group),
                "runs": group.runs,
                "seeds": group.seeds,
            }
            entry |= {name: finite(x) if self.reference else None for name, x in figures.items()}
            entry["gaps"] = list(map(finite, group.means)) if self.reference else None
            entry["length"] = finite(lengths.mean())
            entry["length_sd"] = finite(lengths.std(ddof=1)) if len(lengths) > 1 else None
            if self.violation:
                entry[self.violation] = group.infeasible
            if group is not self.groups[0]:
                mean, half, paired = difference(group, self.groups[0])
                entry |= {
                    "difference": finite(mean),
                    "half_width": finite(half),
                    "paired_seeds": paired,
                }
            groups.append(entry)
        return {
            "format_version": FORMAT_VERSION,
            "method": self.method,
            "reference": self.reference,
            "instances": self.groups[0].values.shape[1],
            "groups": groups,
        }

    def report(self) -> str:
        what = "gap, %" if self.reference else self.cost_name
        heading = ["group", "seeds", what, "sd, seeds", "se, instances"]
        if self.violation:
            heading.append(f"{self.violation} tours")
        table = [[*heading, "less the first", "95% interval", ""], *map(self._row, self.groups)]
        lines = [
            *aligned(table),
            f"{self.groups[0].values.shape[1]} instances; {self.method}",
            "sd is the standard deviation of the runs' means. se is the standard error over the "
            "instances. The interval covers both",
        ]
        if any(group.infeasible for group in self.groups):
            lines.append(f"{self.violation} tours are in no mean, so read their count first")
        if self.reference:
            lines.append(f"reference: {self.reference}")
        return "\n".join(lines)

    def _row(self, group: RunGroup) -> list[str]:
        digits = ".3f" if self.reference else ".5g"
        name = " ".join(f"--{name}={value}" for name, value in self.differing(group).items())
        figures = group.means.mean(), group.deviation, standard_error(group.by_instance)
        row = [name or "the other settings", str(len(group.runs))]
        row += ["" if np.isnan(figure) else f"{figure:{digits}}" for figure in figures]
        if self.violation:
            row.append(f"{group.infeasible} of {group.lengths.size}")
        if group is self.groups[0]:
            return row
        mean, half, _ = difference(group, self.groups[0])
        row.append(f"{mean:+{digits}}")
        if np.isnan(half):
            return [*row, "needs two seeds each"]
        row.append(f"{mean - half:+{digits}} to {mean + half:+{digits}}")
        if group.infeasible or self.groups[0].infeasible:  # the means are of other instances
            return [*row, f"no verdict: some are {self.violation}"]
        if abs(mean) <= half:
            return [*row, "no clear difference"]
        return [*row, "worse" if mean > 0 else "better"]


def compare(runs: Sequence[str], config: Config) -> Comparison:
    """Evaluate each run's best checkpoint on `--test_data`, and print the groups' figures."""
    models = _models(runs, config)
    groups = _grouped({run: best for run, (_, best) in models.items()})
    outputs = dict.fromkeys(("tours_out", "results_out", "compare_with", "plot"))  # of one model
    instances = test_set.load(models[runs[0]][0].replace(**outputs))
    for run, (own, _) in models.items():
        check_problem(own, instances[0].problem, f"the test set of {run}")
    scores = {run: scored(*model, instances)[1] for run, model in models.items()}
    reference = reference_of(instances, config) if has_references(instances, config) else None
    for group in groups:
        group.lengths = np.stack([scores[run].lengths for run in group.runs])
        group.values = gaps(group.lengths, reference.lengths) if reference else group.lengths
    result = Comparison(
        groups,
        scores[runs[0]].method,
        reference.method if reference else None,
        instances[0].problem.violation,
        instances[0].problem.cost_name,
    )
    print(json.dumps(result.as_dict()) if config.json else result.report())
    return result


def _models(runs: Sequence[str], config: Config) -> dict[str, tuple[Config, Checkpoint]]:
    if not runs:
        raise InputError("compare takes one or more runs, as in: compare logs/a logs/b")
    models: dict[str, tuple[Config, Checkpoint]] = {}
    for run in runs:
        if any(Path(run).resolve() == Path(other).resolve() for other in models):
            raise InputError(f"{run} is named twice")
        try:
            models[run] = test_set.decoding_alike(config, run, config.spec.problem)
        except InputError as error:
            raise InputError(str(error).replace("--load_path", "compare")) from error
    for name, value in config.chosen.items():
        idle = [run for run, (own, _) in models.items() if getattr(own, name) != value]
        if idle and (name == "model" or any(spec.takes(name) for spec in MODELS.values())):
            log.warning("--%s has no effect on %s", name, ", ".join(idle))
    return models


def _grouped(runs: Mapping[str, Checkpoint]) -> list[RunGroup]:
    groups: list[RunGroup] = []
    for run, best in runs.items():
        settings, seed = _experiment(run, best)
        group = next((x for x in groups if x.settings == settings), None)
        if group is None:
            group = RunGroup(settings)
            groups.append(group)
        if seed in group.seeds:
            raise InputError(
                f"{run} and {group.runs[group.seeds.index(seed)]} have the same settings and the "
                "same seed. Name one of them, or register changed code under a name of its own"
            )
        group.runs.append(run)
        group.seeds.append(seed)
    return groups


def _experiment(run: str, best: Checkpoint) -> tuple[dict[str, Any], int]:
    """The settings that a run was last trained with, and apart from them its seed."""
    newest = RunFolder(Path(run)).newest() if Path(run).is_dir() else None
    meta = (newest or best).meta
    if newest and not meta["ended"]:
        log.warning("%s has not ended: it is at step %d", run, meta["step"])
    stored = NEWER_SETTINGS | meta["config"]
    settings = {k: v for k, v in stored.items() if k not in OPTIONS or shapes_training(k)}
    seed = settings.pop("random_seed")
    return settings, meta.get("seed", seed)
