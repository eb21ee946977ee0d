"""Local search for large instances, one region of the plane at a time.

Within a region, each part of the tour that runs outside it shrinks to one fixed edge. That keeps
reversals short and the distance matrix small. Two regions changed at once could split the tour
in two, so each thread keeps to its own stretch of the tour, whose ends stay where they are.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.construction.constructions import curve_tour
from pointer_tsp.classical.incumbent import Incumbent
from pointer_tsp.classical.links import edges_of, links_of
from pointer_tsp.classical.search.candidates import nearest_graph, sparse_graph, wants_matrix
from pointer_tsp.classical.search.evolution import evolved, most_tours
from pointer_tsp.classical.search.graph import Graph
from pointer_tsp.classical.search.local_search import local_search
from pointer_tsp.classical.search.seeding import Guide
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.problem.tours import from_city_zero
from pointer_tsp.support.deadline import Deadline, OutOfTime, WorkLimit
from pointer_tsp.support.threads import thread_map

REGION = 800  # nodes, for kicks
MAX_STRETCH = 150_000

# From a region's graph, and the circuit's nodes that it has in tour order, to its better tour.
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
    joint = loose & circuit.are_free(np.maximum(path[:-1], path[1:]))
    if sparse := not wants_matrix(circuit, int(loose.sum()), bool(joint.any())):
        loose &= ~joint
    kept = np.flatnonzero(np.r_[True, loose[:-1] | loose[1:], True])
    if len(kept) < 4:
        return np.arange(len(path))
    nodes = path[kept]
    fixed = links_of(len(kept), edges_of(np.arange(len(kept)))[np.r_[~loose[kept[:-1]], True]])
    if sparse:
        graph = sparse_graph(circuit, nodes, fixed, deadline)
    else:
        graph = nearest_graph(circuit, nodes, circuit.matrix(nodes, deadline), fixed, deadline)
    deadline.spend(1.5e-5 * len(kept))
    tour = from_city_zero(search(graph, nodes, rng, deadline))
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
    paced: bool = False,
) -> Ints:
    """If `paced`, the search would take all the time, so each region gets its share."""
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
            deadline.check()
            loose = (region[:-1] == label) | (region[1:] == label)
            part = deadline.part(deadline.left / (count - label)) if paced else deadline
            with suppress(OutOfTime):
                positions = _rearrange(circuit, path, loose, search, rng, part)
                path = path[positions]
                region = region[positions]
    return path


def _stretches_of(size: int) -> int:
    """A power of two, which the usual numbers of cores divide."""
    return 2 ** max(0, math.ceil(math.log2(size / MAX_STRETCH)))


def _sweep(
    incumbent: Incumbent,
    improve: Callable[[Ints, np.random.Generator, Deadline], Ints],
    count: int,
    rng: np.random.Generator,
    deadline: Deadline,
    workers: int,
) -> None:
    stretches = np.array_split(np.roll(incumbent.tour, rng.integers(len(incumbent.tour))), count)
    tasks = stretches, rng.spawn(count), deadline.shared(count)
    incumbent.offer(np.concatenate(thread_map(min(workers, count), improve, *tasks)))


def kick_regions(
    incumbent: Incumbent,
    kicks_per_node: float,
    rng: np.random.Generator,
    deadline: Deadline,
    workers: int,
) -> None:
    """Search every region once, by Lin-Kernighan. The circuit must have a plane."""
    circuit = incumbent.circuit
    count = _stretches_of(circuit.size)
    if not isinstance(deadline, WorkLimit):
        count = max(count, min(workers, circuit.size // REGION))

    def search(graph: Graph, nodes: Ints, rng: np.random.Generator, deadline: Deadline) -> Ints:
        kicks = round(kicks_per_node * len(nodes))
        return local_search(graph, np.arange(len(nodes)), kicks, rng, deadline)

    def improve(path: Ints, rng: np.random.Generator, deadline: Deadline) -> Ints:
        return _improve_stretch(circuit, path, search, REGION, rng, deadline)

    _sweep(incumbent, improve, count, rng, deadline, workers)


def evolve_regions(
    incumbent: Incumbent,
    size: int,
    rng: np.random.Generator,
    deadline: Deadline,
    workers: int,
    guide: Guide | None = None,
) -> None:
    """Evolve a population in every region of about so many nodes, and share the time among them."""
    circuit = incumbent.circuit
    # Stretches hinder each other, so they are few, and a population uses several threads itself.
    count = _stretches_of(circuit.size)
    turns = 1 if isinstance(deadline, WorkLimit) else math.ceil(count / workers)
    seconds = deadline.left / turns
    threads = max(1, workers // count)
    guides: list[Guide] = []  # a copy for each stretch, so that no thread affects another

    def improve(path: Ints, rng: np.random.Generator, deadline: Deadline) -> Ints:
        if own := guide and replace(guide):
            guides.append(own)

        def search(graph: Graph, nodes: Ints, rng: np.random.Generator, share: Deadline) -> Ints:
            tours = most_tours(len(nodes))
            known = [np.arange(len(nodes))]
            return evolved(graph, tours, known, rng, share, threads, own, nodes)

        return _improve_stretch(circuit, path, search, size, rng, deadline.part(seconds), True)

    _sweep(incumbent, improve, count, rng, deadline, workers)
    if guide:
        guide.seeded = any(own.seeded for own in guides)
        guide.failed = all(own.failed for own in guides)
