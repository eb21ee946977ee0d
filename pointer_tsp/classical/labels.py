"""Reference tours for sets of instances: the labels that the network learns from."""

from collections.abc import Callable, Sequence

import numpy as np

from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.construction.constructions import greedy_edge_tour
from pointer_tsp.classical.incumbent import Incumbent
from pointer_tsp.classical.search.assignment import assignment_graph
from pointer_tsp.classical.search.candidates import nearest_graph
from pointer_tsp.classical.search.evolution import evolved
from pointer_tsp.classical.search.graph import Graph, length_of, planar_graph
from pointer_tsp.classical.search.kicks import improve
from pointer_tsp.classical.search.polish import polish
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.tours import from_city_zero
from pointer_tsp.support.deadline import Deadline, WorkLimit
from pointer_tsp.support.kernels import kernel
from pointer_tsp.support.threads import thread_map, usable_cores

LABEL_VERSION = 5  # part of every cache key: raise it when a change here gives other tours
CANDIDATES = 7
LAST_KICKS = 30
MAX_TINY = 24  # cities, up to which Lin-Kernighan finds the optimum sooner than a population
MAX_MATRIX_SIZE = 2000
WORK_PER_CITY = 3e-4  # seconds, for more cities than that


@kernel
def _best_of_restarts(points: Floats, restarts: int, kicks: int) -> Ints:
    n = len(points)
    graph = planar_graph(points, CANDIDATES)
    best = np.arange(n)
    shortest = np.inf
    state = 1
    for restart in range(restarts):
        order = np.arange(n)
        for i in range(1, n):  # a shuffle that shares no random state with other threads
            state = state * 48271 % 2147483647
            j = state % (i + 1)
            order[i], order[j] = order[j], order[i]
        improve(graph, order, kicks, restart)
        length = length_of(graph, order)
        if length < shortest:
            best = order
            shortest = length
    return best


def label(points: Floats, effort: int = 1) -> Ints:
    """A near-optimal tour of points, from city 0. It is always the same one."""
    n = len(points)
    points = np.ascontiguousarray(points, dtype=np.float64)
    if n <= 3:
        return np.arange(n)
    if n <= MAX_TINY:
        return from_city_zero(_best_of_restarts(points, 2 * effort, n // 3))
    circuit = Circuit.planar(points)
    rng = np.random.default_rng(0)
    if n > MAX_MATRIX_SIZE:
        incumbent = Incumbent(circuit, greedy_edge_tour(points))
        polish(incumbent, WorkLimit(effort * n * WORK_PER_CITY, Deadline()), rng)
        return from_city_zero(incumbent.tour)
    nodes = np.arange(n)
    size = effort * min(6 + n // 12, 16)
    graph = nearest_graph(circuit, nodes, circuit.block(nodes, nodes), circuit.fixed)
    return from_city_zero(_best_of(graph, size, [], effort))


def directed_label(costs: Floats, population: int, known: Ints | None = None) -> Ints:
    """The best tour of a population of this size, and no longer than a `known` one."""
    circuit = Circuit.one_way(costs)
    nodes = np.arange(circuit.size)
    graph, *_ = assignment_graph(
        circuit.block(nodes, nodes), circuit.fixed, circuit.are_free(nodes)
    )
    tours = [] if known is None else [circuit.tour_of(known)]
    for tour in tours:
        improve(graph, tour, 0, 0)
    return circuit.order_of(_best_of(graph, population, tours, 1))


def _best_of(graph: Graph, population: int, known: list[Ints], effort: int) -> Ints:
    """Kicks follow, since on a small instance all first tours may share one fault."""
    tour = evolved(graph, population, known, np.random.default_rng(0), Deadline())
    improve(graph, tour, effort * min(len(tour), LAST_KICKS), 0)
    return tour


def label_all(
    instances: Sequence[Floats] | Floats,
    labeller: Callable[[Floats], Ints],
    advanced: Callable[[int], object] = lambda _: None,
) -> list[Ints]:
    """One tour for each instance, made on all cores."""
    workers = usable_cores()
    stop = Deadline()
    stride = max(1, min(32, len(instances) // (4 * workers)))

    def some(first: int) -> list[Ints]:
        tours = []
        for points in instances[first : first + stride]:
            stop.check()
            tours.append(labeller(points))
            advanced(1)
        return tours

    parts = thread_map(workers, some, range(0, len(instances), stride), on_error=stop.cancel)
    return [tour for part in parts for tour in part]
