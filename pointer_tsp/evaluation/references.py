"""The tours that a model's are compared with. Nothing here imports TensorFlow."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from pointer_tsp.checkpoints.cache import cached, digest
from pointer_tsp.classical.labeller import can_label, circuit_of, label_function, labeller_of
from pointer_tsp.classical.labels import LABEL_VERSION, label_all
from pointer_tsp.config import Config
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.base import Problem
from pointer_tsp.problem.groups import Group
from pointer_tsp.problem.tours import from_city_zero
from pointer_tsp.support.errors import RunError
from pointer_tsp.support.terminal import progress_bar

EFFORT = 3  # three times that of training labels
PROOF_SECONDS = 600.0  # for one instance


def reference_method(problem: Problem, exact: bool = False) -> Callable[[Floats], Ints]:
    """What makes a near-optimal tour of one instance, or a proven one."""
    label = label_function(problem, EFFORT)
    if not exact:
        return label
    from pointer_tsp.classical.bounds.exact import prove

    circuit = circuit_of(problem)

    def proven(points: Floats) -> Ints:
        tour, optimal = prove(circuit(points), label(points), PROOF_SECONDS)
        if not optimal:
            raise RunError(
                f"no proof for {len(points)} cities in {PROOF_SECONDS:.0f} s; leave out --exact"
            )
        return from_city_zero(tour)

    return proven


def tours_by(method: Callable[[Floats], Ints], points: Floats, title: str) -> Ints:
    with progress_bar(total=len(points), desc=title, unit=" tours", delay=2, leave=False) as bar:
        return np.stack(label_all(points, lambda row: method(row.astype(np.float64)), bar.update))


def has_references(groups: list[Group], config: Config) -> bool:
    """Whether references are wanted, and can be had. A user's problem may have no labeller."""
    given = config.reference_lengths or all(group.tours is not None for group in groups)
    return config.references and bool(given or can_label(groups[0].problem))


def reference_name(group: Group, config: Config) -> str:
    if config.exact:
        return "proven optimal by HiGHS"
    if group.tours is not None:
        return "the file's own tours, which may not be optimal"
    return f"{labeller_of(group.problem).method}, near-optimal but not proven"


def reference_tours(group: Group, config: Config) -> Ints:
    """The file's own labels, else ours, cached by the instances' content and not by a file name."""
    if group.tours is not None and not config.exact:
        return group.tours

    def make() -> list[Group]:
        tours = tours_by(reference_method(group.problem, config.exact), group.points, "references")
        return [Group.of(group.problem, group.points, tours)]

    key = digest(LABEL_VERSION, "proven" if config.exact else EFFORT, group.points)
    path = Path(config.data_dir, "references", f"{key}.npz")
    tours = (cached(path, make) if group.problem.built_in else make())[0].tours
    assert tours is not None
    return tours
