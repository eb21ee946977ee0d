"""Local search for large instances, one region of the plane at a time.

Within a region, each part of the tour that runs outside it shrinks to one fixed edge. That keeps
reversals short and the distance matrix small. Two regions changed at once could split the tour
in two, so each thread keeps to its own stretch of the tour, whose ends stay where they are.
"""

import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.construction.constructions import curve_tour
from pointer_tsp.classical.incumbent import Incumbent
from pointer_tsp.classical.links import edges_of, links_of
from pointer_tsp.classical.search.candidates import nearest_graph, sparse_graph
from pointer_tsp.classical.search.graph import Graph
from pointer_tsp.classical.search.local_search import local_search
from pointer_tsp.classical.search.population import evolved
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.problem.tours import from_city_zero
from pointer_tsp.support.deadline import Deadline, OutOfTime, WorkLimit
from pointer_tsp.support.threads import thread_map

REGION = 800  # nodes, for kicks
MAX_DENSE = 1_500  # a larger region gets no matrix
MAX_STRETCH = 50_000

Search = Callable[[Graph, Ints, np.random.Generator, Deadline], Ints]


def _rearrange(
    circuit: Circuit,
    path: Ints,
    loose: np.ndarray,
    search: Search,
    rng: np.random.Generator,
    deadline: Deadline,
) -> Ints:
    """Shorten a path by changing only its `loose` edges. Returns its positions in the new order."""
    loose = loose & ~circuit.are_fixed(path[:-1], path[1:])
    if sparse := np.count_nonzero(loose) > MAX_DENSE:
        loose &= ~circuit.are_free(np.maximum(path[:-1], path[1:]))
    kept = np.flatnonzero(np.r_[True, loose[:-1] | loose[1:], True])
    if len(kept) < 4:
        return np.arange(len(path))
    nodes = path[kept]
    tour: Ints = np.arange(len(kept))
    fixed = links_of(len(kept), edges_of(tour)[np.r_[~loose[kept[:-1]], True]])
    if sparse:
        graph = sparse_graph(circuit, nodes, fixed, deadline)
    else:
        graph = nearest_graph(circuit, nodes, circuit.matrix(nodes, deadline), fixed, deadline)
    deadline.spend(1.5e-5 * len(kept))
    tour = from_city_zero(search(graph, tour, rng, deadline))
    if tour[-1] != len(kept) - 1:
        tour[1:] = tour[:0:-1]
    # A step between nodes that were neighbours walks through all that lay between them.
    jumps = np.diff(kept[tour])
    walks = np.abs(np.diff(tour)) == 1
    steps = np.repeat(np.where(walks, np.sign(jumps), jumps), np.where(walks, np.abs(jumps), 1))
    return np.r_[0, np.cumsum(steps)]


def _improve_stretch(
    circuit: Circuit,
    path: Ints,
    search: Search,
    nodes: int,
    rng: np.random.Generator,
    deadline: Deadline,
) -> Ints:
    assert circuit.plane is not None
    with suppress(OutOfTime):
        deadline.check()
        angle = rng.uniform(0, 2 * math.pi)  # moves the borders between regions
        turned = (circuit.plane[path, :2] @ [1, 1j]) * np.exp(1j * angle)
        count = math.ceil(len(path) / nodes)
        region = np.empty(len(path), np.int64)
        by_curve = curve_tour(np.column_stack([turned.real, turned.imag]))
        region[by_curve] = np.arange(len(path)) * count // len(path)
        for label in range(count):
            loose = (region[:-1] == label) | (region[1:] == label)
            positions = _rearrange(circuit, path, loose, search, rng, deadline)
            path = path[positions]
            region = region[positions]
    return path


def stretches_of(size: int) -> int:
    """A power of two, which the usual numbers of cores divide."""
    return 2 ** max(0, math.ceil(math.log2(size / MAX_STRETCH)))


def sweep(
    incumbent: Incumbent,
    kicks_per_node: float,
    rng: np.random.Generator,
    deadline: Deadline,
    workers: int,
    population: int = 0,
    nodes: int | None = None,
) -> None:
    """Search every region once, by kicks or else with a `population` of so many tours.

    A region has about so many `nodes`. The circuit must have a plane.
    """
    circuit = incumbent.circuit
    count = stretches_of(circuit.size)
    # Many stretches hinder each other, and a population can use several threads itself.
    if not population and not isinstance(deadline, WorkLimit):
        count = max(count, min(workers, circuit.size // REGION))
    stretches = np.array_split(np.roll(incumbent.tour, rng.integers(circuit.size)), count)

    def search(graph: Graph, tour: Ints, rng: np.random.Generator, deadline: Deadline) -> Ints:
        if population:
            return evolved(graph, population, [tour], rng, deadline, max(1, workers // count))
        return local_search(graph, tour, round(kicks_per_node * len(tour)), rng, deadline)

    def improve(path: Ints, rng: np.random.Generator, deadline: Deadline) -> Ints:
        return _improve_stretch(circuit, path, search, nodes or REGION, rng, deadline)

    tasks = stretches, rng.spawn(count), deadline.shared(count)
    incumbent.offer(np.concatenate(thread_map(min(workers, count), improve, *tasks)))
