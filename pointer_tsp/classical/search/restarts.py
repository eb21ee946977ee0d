"""Searching a whole instance again and again, and combining what the runs find."""

import numpy as np

from pointer_tsp.classical.incumbent import Incumbent
from pointer_tsp.classical.search.evolution import (
    TOO_FEW,
    evolved,
    most_tours,
    seconds_per_tour,
    tours_affordable,
)
from pointer_tsp.classical.search.graph import Graph
from pointer_tsp.classical.search.local_search import local_search
from pointer_tsp.classical.search.seeding import Guide
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.support.deadline import Deadline

SMALLEST = 8  # tours in a population
AMPLE = 50  # where so many of the smallest populations fit in the time, one goes first


def restart(
    incumbent: Incumbent,
    graph: Graph,
    nodes: Ints,
    rng: np.random.Generator,
    deadline: Deadline,
    workers: int = 1,
    guide: Guide | None = None,
) -> None:
    """Until the deadline or a proof, evolve one population after another.

    Each is as large as the time left allows. A small one at first may give an early proof. The
    graph has all the circuit's `nodes`, in that order.
    """
    numbers = np.argsort(nodes)
    winners: list[Ints] = []
    least = SMALLEST * seconds_per_tour(len(nodes))
    report = incumbent.listener and (lambda tour: incumbent.offer(nodes[tour]))
    while (left := deadline.left) and not incumbent.proven:
        tour = numbers[incumbent.tour]
        if winners:  # a later population is of use only if it rivals the earlier ones
            too_short = left < least
        else:
            too_short = tours_affordable(len(nodes), deadline, workers) <= TOO_FEW
        if too_short:
            incumbent.offer(nodes[local_search(graph, tour, max(100, len(nodes)), rng, deadline)])
            continue
        size = SMALLEST if left > AMPLE * least and not winners else most_tours(len(nodes))
        winners.append(
            evolved(graph, size, [*winners, tour], rng, deadline, workers, guide, nodes, report)
        )
        incumbent.offer(nodes[winners[-1]])
