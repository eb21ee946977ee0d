"""Shortening a tour by the kind of search that suits its size and the time."""

import itertools
import math
from contextlib import suppress

import numpy as np

from pointer_tsp.classical.bounds.one_tree import OneTree
from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.compiling import compile_kernels
from pointer_tsp.classical.incumbent import Incumbent
from pointer_tsp.classical.search.assignment import assignment_graph, patched, seconds_to_assign
from pointer_tsp.classical.search.candidates import (
    nearest_graph,
    priced_graph,
    sparse_graph,
    wants_matrix,
)
from pointer_tsp.classical.search.evolution import (
    TOO_FEW,
    nodes_affordable,
    seconds_per_tour,
    tours_affordable,
    work_left,
)
from pointer_tsp.classical.search.graph import NO_CITY, Graph
from pointer_tsp.classical.search.local_search import local_search
from pointer_tsp.classical.search.regions import evolve_regions, kick_regions
from pointer_tsp.classical.search.restarts import restart
from pointer_tsp.classical.search.seeding import Guide
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.support.deadline import Deadline, OutOfTime, WorkLimit

MAX_SMALL = 2_500  # nodes, up to which the search is of the whole, however short the time
KICKS_PER_SWEEP = 0.5  # for each node
NODES_PER_TOUR = 7_500  # the whole is searched if a population has a tour for every so many
MIN_REGION = 4_000  # nodes
MAX_REGION = 20_000
# Tours in a region's population:
AMPLE = 24  # more would gain less than larger regions do
ENOUGH = 10  # with fewer, one sweep is better than two


def _whole_graph(
    incumbent: Incumbent, nodes: Ints, deadline: Deadline, tree: OneTree | None
) -> Graph:
    """Also offers an asymmetric instance's patched assignment, which is often optimal."""
    circuit = incumbent.circuit
    fixed = np.r_[np.argsort(nodes), NO_CITY][circuit.fixed[nodes]]
    if not wants_matrix(circuit, circuit.size):
        deadline.spend(1e-5 * circuit.size)
        return sparse_graph(circuit, nodes, fixed, deadline)
    matrix = circuit.matrix(nodes, deadline)
    free = circuit.are_free(nodes)
    deadline.spend(1.5e-8 * circuit.size**2)
    needed = 3e-8 * circuit.size**2 + 2e-11 * circuit.size**3
    assigns = circuit.directed and needed < deadline.left / 3
    if assigns and not isinstance(deadline, WorkLimit):  # whose tour no clock may affect
        assigns = seconds_to_assign(circuit.data) <= deadline.left / 2
    if assigns:
        graph, costs, successors = assignment_graph(matrix, fixed, free, deadline)
        incumbent.offer(nodes[circuit.tour_of(patched(costs, successors))])
        deadline.spend(needed)
        return graph
    if tree is not None and circuit.plane is None and not circuit.directed:
        return priced_graph(matrix, fixed, free, -tree.penalties[nodes], deadline)
    return nearest_graph(circuit, nodes, matrix, fixed, deadline)


def _along_tour(incumbent: Incumbent) -> Ints:
    """The nodes, so numbered that neighbours lie together in memory. The free ones are last."""
    circuit = incumbent.circuit
    nodes = circuit.tour_of(circuit.order_of(incumbent.tour))
    return nodes[np.argsort(circuit.are_free(nodes), kind="stable")]


def _kick_regions(
    incumbent: Incumbent, deadline: Deadline, rng: np.random.Generator, workers: int, kicks: float
) -> None:
    size = incumbent.circuit.size
    kick_regions(incumbent, 0.0, rng, deadline, workers)
    while kicks > 0 and not (deadline.passed or incumbent.proven):
        kick_regions(incumbent, min(KICKS_PER_SWEEP, kicks / size), rng, deadline, workers)
        kicks -= KICKS_PER_SWEEP * size


def _evolve_regions(
    incumbent: Incumbent,
    deadline: Deadline,
    rng: np.random.Generator,
    workers: int,
    guide: Guide | None,
) -> None:
    """Borders cost much, so regions are as large as may be, and a second sweep has other ones."""
    size = incumbent.circuit.size
    kick_regions(incumbent, 0.0, rng, deadline, workers)
    for sweeps in itertools.chain([2], itertools.repeat(1)):
        per_node = work_left(deadline, workers) / size
        tours = per_node * MIN_REGION / seconds_per_tour(MIN_REGION)
        if tours <= TOO_FEW or incumbent.proven:
            break
        share = 1 / sweeps if tours >= sweeps * ENOUGH else 1
        nodes = int(np.clip(nodes_affordable(share * per_node / AMPLE), MIN_REGION, MAX_REGION))
        evolve_regions(incumbent, nodes, rng, deadline.part(share * deadline.left), workers, guide)
    _kick_regions(incumbent, deadline, rng, workers, math.inf)


def polish(
    incumbent: Incumbent,
    deadline: Deadline,
    rng: np.random.Generator,
    workers: int = 1,
    kicks: int | None = None,
    tree: OneTree | None = None,
    guide: Guide | None = None,
) -> None:
    """Shorten the incumbent's tour until the deadline or a proof, by edge assembly crossover.

    A `guide` seeds its populations. With `kicks`, the search is Lin-Kernighan alone, and ends with
    the last of them.
    """
    circuit = incumbent.circuit
    if deadline.passed or incumbent.proven:
        return
    if circuit.size > MAX_SMALL and circuit.plane is not None:
        if kicks is not None:
            _kick_regions(incumbent, deadline, rng, workers, kicks)
            return
        tours = tours_affordable(circuit.size, deadline, workers)
        # Building the whole graph takes up to one tour's time.
        if tours - 1 < TOO_FEW or tours * NODES_PER_TOUR < circuit.size:
            _evolve_regions(incumbent, deadline, rng, workers, guide)
            return
    with suppress(OutOfTime):
        nodes = _along_tour(incumbent)
        graph = _whole_graph(incumbent, nodes, deadline, tree)
        tour = np.argsort(nodes)[incumbent.tour]
        incumbent.offer(nodes[local_search(graph, tour, kicks or 0, rng, deadline)])
        if kicks is None:
            restart(incumbent, graph, nodes, rng, deadline, workers, guide)


def polish_order(
    circuit: Circuit, tour: Ints, seconds: float | None = None, kicks: int | None = None
) -> Ints:
    """Shorten a tour of a circuit's cities, on one core, until `seconds` or `kicks` run out.

    With neither, each city gets one kick. Without `seconds`, the result is always the same.
    """
    if len(tour) <= 3:
        return np.array(tour)
    compile_kernels()
    deadline = Deadline(math.inf if seconds is None else seconds)
    incumbent = Incumbent(circuit, circuit.tour_of(tour))
    kicks = len(tour) if seconds is None and kicks is None else kicks
    polish(incumbent, deadline, np.random.default_rng(0), kicks=kicks)
    return circuit.order_of(incumbent.tour)
