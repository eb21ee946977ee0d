"""The classical side of a problem: what makes its labels, and what a network is shown beside."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.base import Problem
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.parts import imported


@dataclass(frozen=True)
class Labeller:
    """A problem's classical methods: one for labels, and any baselines to show beside a model."""

    # (points, effort) gives a near-optimal tour. The effort is 1 in training, and 3 for references.
    label: Callable[[Floats, int], Ints] | None = None
    baselines: Mapping[str, Callable[[Floats], Ints]] = field(default_factory=dict)
    method: str = "the problem's labeller"  # how `label` works, for reports
    circuit: Callable[[Floats], Circuit] | None = None  # for --polish and --exact


def labeller_of(problem: Problem) -> Labeller:
    return imported(problem.labeller) or Labeller()


def can_label(problem: Problem) -> bool:
    return labeller_of(problem).label is not None


def label_function(problem: Problem, effort: int = 1) -> Callable[[Floats], Ints]:
    """What gives one instance its padded label."""
    label = labeller_of(problem).label
    if label is None:
        raise InputError(f"this needs reference tours, and {problem.name} has no labeller")
    return lambda points: problem.padded(len(points), label(points, effort))


def circuit_of(problem: Problem) -> Callable[[Floats], Circuit]:
    if circuit := labeller_of(problem).circuit:
        return circuit
    raise InputError(f"--polish and --exact do not work on {problem.plural}")
