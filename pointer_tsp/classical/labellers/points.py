"""Labels and baselines for points in a plane."""

import numpy as np

from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.construction.baselines import farthest_insertion, nearest_neighbour
from pointer_tsp.classical.labellers import Labeller
from pointer_tsp.classical.labels import label
from pointer_tsp.classical.search.graph import planar_graph
from pointer_tsp.classical.search.kicks import improve
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.partial_tour import NONE

CANDIDATES = 8  # for each open end


def complete(points: Floats, mate: Ints, ends: Ints) -> Ints:
    count = len(ends)
    numbers = np.empty(len(mate), np.int64)
    numbers[ends] = own = np.arange(count)
    mates = numbers[mate[ends]]
    order = np.argsort(np.minimum(own, mates), kind="stable")
    graph = planar_graph(points[ends], min(CANDIDATES, count - 1))
    graph.fixed[:, 0] = np.where(mates == own, NONE, mates)
    improve(graph, order, 6 + count // 3, 1)
    return ends[order]


LABELLER = Labeller(
    label,
    complete,
    {"nearest neighbour": nearest_neighbour, "farthest insertion": farthest_insertion},
    Circuit.planar,
)
