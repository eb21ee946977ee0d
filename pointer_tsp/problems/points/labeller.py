"""Labels and baselines for points in a plane."""

import numpy as np

from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.construction.baselines import farthest_insertion, nearest_neighbour
from pointer_tsp.classical.labeller import Labeller
from pointer_tsp.classical.labels import label
from pointer_tsp.classical.search.candidates import sparse_graph
from pointer_tsp.classical.search.cycle import new_cycle
from pointer_tsp.classical.search.graph import Graph, planar_graph
from pointer_tsp.classical.search.kicks import improve, kick_near
from pointer_tsp.classical.search.lin_kernighan import new_queue
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.partial_tour import NONE
from pointer_tsp.support.deadline import Deadline
from pointer_tsp.support.kernels import inner_loop, kernel

CANDIDATES = 8  # for each open end
MOST_IN_MATRIX = 800  # open ends. With more, a triangulation is made sooner than all distances
ROUNDS = 3  # of kicks, each near the changes so far
KICKS = 2  # in a round
KICKS_PER_CHANGE = 0.4  # and so many more for each city that has new neighbours


def graph_of_ends(points: Floats, mate: Ints, ends: Ints) -> tuple[Graph, Ints]:
    """For local search among the open `ends`, with mates fixed; and each city's number in it."""
    count = len(ends)
    numbers = np.empty(len(mate), np.int64)
    own = np.arange(count)
    numbers[ends] = own
    mates = numbers[mate[ends]]
    fixed = np.full((count, 2), NONE)
    fixed[:, 0] = np.where(mates == own, NONE, mates)
    if count > MOST_IN_MATRIX:
        graph = sparse_graph(Circuit.planar(points[ends]), own, fixed, Deadline())
    else:
        graph = planar_graph(points[ends], min(CANDIDATES, count - 1))._replace(fixed=fixed)
    return graph, numbers


def complete(points: Floats, mate: Ints, ends: Ints) -> Ints:
    """The best order of the open `ends`. They come in the order that was best one step ago."""
    graph, numbers = graph_of_ends(points, mate, ends)
    fragments = np.minimum(numbers[ends], numbers[mate[ends]])
    order = np.argsort(fragments, kind="stable")  # each end beside its mate
    _mend(graph, order)
    return ends[order]


@kernel
def _mend(graph: Graph, order: Ints) -> None:
    """Shorten a tour that was 0, 1, 2 and so on. It is only kicked where it has changed since."""
    count = len(order)
    improve(graph, order, np.int64(0), np.int64(0))
    cycle = new_cycle(order)
    queue = new_queue(count)
    changed = np.empty(count, np.int64)
    for seed in range(ROUNDS):
        found = 0
        for place in range(count):
            city = order[place]
            before = order[place - 1]
            after = order[(place + 1) % count]
            if not (_were_neighbours(city, before, count) and _were_neighbours(city, after, count)):
                changed[found] = city
                found += 1
        if found:
            kicks = KICKS + int(KICKS_PER_CHANGE * found)
            kick_near(graph, cycle, queue, changed[:found], kicks, seed)


@inner_loop
def _were_neighbours(a: int, b: int, count: int) -> bool:
    return abs(a - b) in (1, count - 1)


LABELLER = Labeller(
    label,
    {"nearest neighbour": nearest_neighbour, "farthest insertion": farthest_insertion},
    "edge assembly and Lin-Kernighan",
    Circuit.planar,
)
