"""Shortening a tour by the kind of local search that suits its size."""

import math
from contextlib import suppress

import numpy as np

from pointer_tsp.classical.bounds.one_tree import OneTree, alpha_values, penalised
from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.compiling import compile_kernels
from pointer_tsp.classical.incumbent import Incumbent
from pointer_tsp.classical.search.candidates import NEAREST, choose, graph_of, nearest_graph
from pointer_tsp.classical.search.graph import Graph
from pointer_tsp.classical.search.local_search import local_search
from pointer_tsp.classical.search.regions import sweep
from pointer_tsp.classical.search.restarts import restart
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.deadline import Deadline, OutOfTime
from pointer_tsp.support.threads import thread_map

MAX_SMALL = 2_500  # nodes
KICKS_PER_SWEEP = 0.5  # for each node
TIE_BREAK = 1e-9  # the weight of an edge's cost beside its alpha value


def _alpha_graph(circuit: Circuit, matrix: Floats, tree: OneTree) -> Graph:
    """The graph under the bound's penalties, whose candidates are the edges nearest its 1-tree."""
    weights = penalised(matrix, tree.penalties)
    rank = alpha_values(weights, tree, circuit) + TIE_BREAK * weights
    near = choose(rank, None, circuit.fixed, np.zeros(circuit.size, bool), NEAREST)
    return graph_of(weights, circuit.fixed, near)


def _polish_by_regions(
    incumbent: Incumbent, deadline: Deadline, rng: np.random.Generator, workers: int, kicks: float
) -> None:
    size = incumbent.circuit.size
    sweep(incumbent, 0.0, rng, deadline, workers)
    while kicks > 0 and not (deadline.passed or incumbent.proven):
        sweep(incumbent, min(KICKS_PER_SWEEP, kicks / size), rng, deadline, workers)
        kicks -= KICKS_PER_SWEEP * size


def polish(
    incumbent: Incumbent,
    deadline: Deadline,
    rng: np.random.Generator,
    workers: int = 1,
    kicks: int | None = None,
    tree: OneTree | None = None,
) -> None:
    """Shorten the incumbent's tour until the deadline, a proof, or the last of `kicks`."""
    circuit, nodes = incumbent.circuit, np.arange(incumbent.circuit.size)
    if deadline.passed or incumbent.proven:
        return
    if circuit.size > MAX_SMALL and circuit.plane is not None:
        _polish_by_regions(incumbent, deadline, rng, workers, math.inf if kicks is None else kicks)
        return
    with suppress(OutOfTime):
        matrix = circuit.matrix(nodes, deadline)
        graphs = [nearest_graph(circuit, nodes, matrix, circuit.fixed)]
        if kicks is not None:
            incumbent.offer(local_search(graphs[0], incumbent.tour, kicks, rng, deadline))
            return
        if tree is not None and circuit.size <= MAX_SMALL:
            deadline.check()
            graphs.append(_alpha_graph(circuit, matrix, tree))
        thread_map(
            workers, lambda own: restart(incumbent, graphs, own, deadline), rng.spawn(workers)
        )


def polish_points(
    points: Floats, tour: Ints, seconds: float | None = None, kicks: int | None = None
) -> Ints:
    """Shorten a tour in the plane, on one core, until `seconds` or `kicks` run out.

    With neither, each city gets one kick. Without `seconds`, the result is always the same.
    """
    if len(points) <= 3:
        return np.array(tour)
    compile_kernels()
    deadline = Deadline(math.inf if seconds is None else seconds)
    incumbent = Incumbent(Circuit.planar(points), tour)
    kicks = len(points) if seconds is None and kicks is None else kicks
    polish(incumbent, deadline, np.random.default_rng(0), kicks=kicks)
    return incumbent.tour
