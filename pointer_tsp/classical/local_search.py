"""Running the compiled local search in slices short enough to keep a deadline."""

import numpy as np

from pointer_tsp.classical.cycle import new_cycle
from pointer_tsp.classical.deadline import Deadline
from pointer_tsp.classical.graph import Graph
from pointer_tsp.classical.kicks import kick
from pointer_tsp.classical.lin_kernighan import descend, new_agenda
from pointer_tsp.problem.arrays import Ints

KICKS_PER_SLICE = 100
MAX_DESCENT_SLICES = 1_000  # far more than a descent needs, unless rounding sends it in circles


def local_search(
    graph: Graph, tour: Ints, kicks: int, rng: np.random.Generator, deadline: Deadline
) -> Ints:
    """A tour no longer than `tour`: a full descent and then kicks, or as much as time allows."""
    cycle, agenda = new_cycle(tour.astype(np.int64)), new_agenda(len(tour))
    agenda.stack[:], agenda.waiting[:], agenda.size[0] = tour, True, len(tour)
    for _ in range(MAX_DESCENT_SLICES):
        if agenda.size[0] == 0 or deadline.passed:
            break
        cycle.entries[0] = 0
        descend(graph, cycle, agenda)
    for done in range(0, kicks, KICKS_PER_SLICE):
        if deadline.passed:
            break
        kick(graph, cycle, agenda, min(KICKS_PER_SLICE, kicks - done), int(rng.integers(2**62)))
    return cycle.order
