"""Shortening a tour by the kind of search that suits its size and the time."""

import math
from contextlib import suppress

import numpy as np

from pointer_tsp.classical.bounds.one_tree import OneTree
from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.compiling import compile_kernels
from pointer_tsp.classical.incumbent import Incumbent
from pointer_tsp.classical.search.assignment import assignment_graph, patched, seconds_to_assign
from pointer_tsp.classical.search.candidates import nearest_graph, priced_graph
from pointer_tsp.classical.search.graph import Graph
from pointer_tsp.classical.search.local_search import local_search
from pointer_tsp.classical.search.population import nodes_affordable, seconds_per_tour
from pointer_tsp.classical.search.regions import stretches_of, sweep
from pointer_tsp.classical.search.restarts import LARGEST, restart
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.support.deadline import Deadline, OutOfTime, WorkLimit

MAX_SMALL = 2_500  # nodes, up to which there is one matrix of all costs
KICKS_PER_SWEEP = 0.5  # for each node
# the least tours and nodes with which crossover beats kicks
POPULATION = 18
MIN_REGION = 600
MAX_NODES_IN_ALL = 1e7  # the tours of a population; each takes 28 bytes


def _whole_graph(incumbent: Incumbent, deadline: Deadline, tree: OneTree | None) -> Graph:
    """Also offers an asymmetric instance's patched assignment, which is often optimal."""
    circuit = incumbent.circuit
    nodes = np.arange(incumbent.circuit.size)
    matrix = circuit.matrix(nodes, deadline)
    free = circuit.are_free(nodes)
    deadline.spend(1.5e-8 * circuit.size**2)
    needed = 3e-8 * circuit.size**2 + 2e-11 * circuit.size**3
    assigns = circuit.directed and needed < deadline.left / 3
    if assigns and not isinstance(deadline, WorkLimit):  # whose tour no clock may affect
        assigns = seconds_to_assign(circuit.data) <= deadline.left / 2
    if assigns:
        graph, costs, successors = assignment_graph(matrix, circuit.fixed, free, deadline)
        incumbent.offer(circuit.tour_of(patched(costs, successors)))
        deadline.spend(needed)
        return graph
    if tree is not None and circuit.plane is None and not circuit.directed:
        return priced_graph(matrix, circuit.fixed, free, -tree.penalties, deadline)
    return nearest_graph(circuit, nodes, matrix, circuit.fixed, deadline)


def _kick_regions(
    incumbent: Incumbent, deadline: Deadline, rng: np.random.Generator, workers: int, kicks: float
) -> None:
    size = incumbent.circuit.size
    sweep(incumbent, 0.0, rng, deadline, workers)
    while kicks > 0 and not (deadline.passed or incumbent.proven):
        sweep(incumbent, min(KICKS_PER_SWEEP, kicks / size), rng, deadline, workers)
        kicks -= KICKS_PER_SWEEP * size


def _evolve_regions(
    incumbent: Incumbent, deadline: Deadline, rng: np.random.Generator, workers: int
) -> None:
    """Borders between regions cost much, so they are as large as a decent population allows."""
    size = incumbent.circuit.size
    stretch = math.ceil(size / stretches_of(size))
    speed = 1.0 if isinstance(deadline, WorkLimit) else min(workers, 8) ** 0.85
    sweep(incumbent, 0.0, rng, deadline, workers)
    while (left := deadline.left) and not incumbent.proven:
        budget = 0.9 * min(left * speed, 1e6)
        nodes = stretch
        if budget < POPULATION * seconds_per_tour(stretch) * size / stretch:
            budget /= 2  # so that a second sweep can mend the borders
            nodes = min(stretch, int(nodes_affordable(budget / size / POPULATION)))
        if nodes < MIN_REGION:
            _kick_regions(incumbent, deadline, rng, workers, math.inf)
            return
        nodes = math.ceil(stretch / math.ceil(stretch / nodes))
        each = seconds_per_tour(nodes) * size / nodes
        population = int(min(budget / each, LARGEST, MAX_NODES_IN_ALL / nodes))
        sweep(incumbent, 0.0, rng, deadline, workers, population, nodes)
        if left < math.inf:
            speed = each * population / max(left - deadline.left, 1e-6)


def polish(
    incumbent: Incumbent,
    deadline: Deadline,
    rng: np.random.Generator,
    workers: int = 1,
    kicks: int | None = None,
    tree: OneTree | None = None,
) -> None:
    """Shorten the incumbent's tour until the deadline or a proof, by edge assembly crossover.

    With `kicks`, by Lin-Kernighan alone, and only until the last of them.
    """
    circuit = incumbent.circuit
    if deadline.passed or incumbent.proven:
        return
    if circuit.size > MAX_SMALL and circuit.plane is not None:
        if kicks is None:
            _evolve_regions(incumbent, deadline, rng, workers)
        else:
            _kick_regions(incumbent, deadline, rng, workers, kicks)
        return
    with suppress(OutOfTime):
        graph = _whole_graph(incumbent, deadline, tree)
        incumbent.offer(local_search(graph, incumbent.tour, kicks or 0, rng, deadline))
        if kicks is None:
            restart(incumbent, [graph], rng, deadline, workers)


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
