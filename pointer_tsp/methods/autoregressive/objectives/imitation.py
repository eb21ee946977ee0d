"""Teacher forcing: follow a good tour, and learn its next city at each step."""

import numpy as np

from pointer_tsp.methods.autoregressive.objectives.examples import (
    augment_with_tours,
    join_batches,
    label_paths,
)
from pointer_tsp.methods.autoregressive.objectives.rounds import RoundObjective
from pointer_tsp.methods.autoregressive.rollouts import reconstruction
from pointer_tsp.methods.autoregressive.slots import as_orders, as_problems
from pointer_tsp.methods.objective import Batch
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.groups import Group
from pointer_tsp.support.errors import InputError

ROUND_STEPS = 16
SWEEPS = 8  # of reconstruction, for one label


def label_tours(points: Floats, tours: Ints, reversible: bool, rng: np.random.Generator) -> Batch:
    """Anticlockwise, unless the network will be asked to go both ways round."""
    problems, paths = augment_with_tours(points, tours, rng)
    if reversible:
        problems = np.where(rng.random((len(paths), 1, 1)) < 0.5, problems, problems[..., ::-1])
    return label_paths(problems, paths)


class Imitation(RoundObjective):
    """Teacher forcing along the labels, for a network that points at one city at a time."""

    needs_labels = True

    def plan(self) -> tuple[int, int]:
        if self.network.whole_paths:
            return 1, self.config.batch_size
        return ROUND_STEPS, self.instances_for(2 * ROUND_STEPS * self.config.batch_size)

    def examples(self, group: Group, rng: np.random.Generator) -> Batch:
        assert group.tours is not None
        return label_tours(group.points, group.tours, self.network.reversible, rng)


class SelfImprovement(RoundObjective):
    """The tours are the network's own, shortened by reconstruction. No solver is involved."""

    variant_of = "self_improve"

    def plan(self) -> tuple[int, int]:
        if not self.network.open_paths:
            raise InputError(
                "--objective=self_improve needs reconstruction, which does not work with "
                f"--model={self.config.model}"
            )
        return ROUND_STEPS, self.instances_for(0.6 * ROUND_STEPS * self.config.batch_size)

    def examples(self, group: Group, rng: np.random.Generator) -> Batch:
        tours = as_orders(self.runner.rollout(as_problems(group.points)).paths[:, 0])
        points = group.points.astype(np.float64)
        for _ in range(SWEEPS):
            reconstruction.sweep(self.runner, points, tours, rng, rows=len(tours))
        # These labels are slow to make, and each start city turns one into new training states.
        return join_batches(
            [label_tours(points, tours, self.network.reversible, rng) for _ in range(4)]
        )
