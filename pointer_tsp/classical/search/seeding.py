"""Seeding a population: first tours and candidates from a guide that knows the odds of each edge.

In `solve` the guide is the network. None of its edges is fixed: a tour that is drawn from the odds
is only where the search begins, so a wrong guess costs time and never caps the result.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pointer_tsp.classical.search.first_tours import first_tour
from pointer_tsp.classical.search.graph import NO_CITY, Graph, cost, insert_sorted
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.partial_tour import PartialTour
from pointer_tsp.support.deadline import Deadline
from pointer_tsp.support.kernels import inner_loop

MIN_SEEDED = 250  # nodes that lack an edge; with fewer, the search needs no help
# Logits:
UNLIKELY = -6.0  # below this an edge is no candidate
GRADE = 8  # steps of the order of drawing, for each unit of a logit


@dataclass
class Guide:
    """`logits` takes some nodes of a circuit, and the edges (k, 2) that are fixed among them.

    It returns the edges that it has an opinion on, and the log-odds that each is in the best tour.
    All edges are numbered by the nodes' places in the first argument.
    """

    logits: Callable[[Ints, Ints, np.random.Generator], tuple[Ints, Floats]]
    seconds: Callable[[int], float]  # about what one core takes for so many nodes
    noise: float  # on the logits. Each first tour's has a scale between this and twice this
    seeded: bool = False  # a population began with its tours
    failed: bool = False  # its tours were longer than those made without it


class Seeding:
    """What the guide says of a graph, whose nodes are these `nodes` of the circuit."""

    def __init__(self, guide: Guide, graph: Graph, nodes: Ints, rng: np.random.Generator) -> None:
        fixed = np.column_stack([np.arange(len(nodes)).repeat(2), graph.fixed.ravel()])
        fixed = fixed[fixed[:, 0] < fixed[:, 1]]
        edges, logits = guide.logits(nodes, fixed, rng)
        edges = np.ascontiguousarray(edges, np.int64)
        self.noise = guide.noise
        self.partial = PartialTour.of(len(nodes), fixed)
        likely = logits > UNLIKELY
        self.edges = edges[likely]
        self.logits = logits[likely].astype(np.float32)
        self.graph = graph._replace(near=graph.near.copy(), near_cost=graph.near_cost.copy())
        _drop_candidates(self.graph, edges[~likely])
        _add_candidates(self.graph, self.edges)

    def first_tour(self, seed: int, clock: Deadline) -> Ints:
        """Take each edge that still fits, in the order of their logits with noise."""
        rng = np.random.default_rng(seed)
        chance = rng.random(len(self.edges), np.float32) + np.float32(1e-9)
        scale = rng.uniform(self.noise, 2 * self.noise)
        noisy = self.logits + scale * np.log(chance / (1 - chance))
        grades = (-GRADE * noisy.clip(-15, 15)).astype(np.int8)  # these sort fastest
        partial = self.partial.copy()
        partial.fix(self.edges.take(np.argsort(grades, kind="stable"), axis=0))
        return first_tour(self.graph, seed, clock, partial.links)


@inner_loop
def _either_way(edges: Ints, k: int) -> tuple[int, int]:
    """Edge k // 2: forwards for an even k, and backwards for an odd one."""
    edge, side = divmod(k, 2)
    return edges[edge, side], edges[edge, 1 - side]


@inner_loop
def _drop_candidates(graph: Graph, edges: Ints) -> None:
    """Those of which the guide says nothing stay. They are the long ones, between clusters."""
    for k in range(2 * len(edges)):
        a, b = _either_way(edges, k)
        near = graph.near[a]
        costs = graph.near_cost[a]
        kept = 0
        for slot in range(len(near)):
            near[kept] = near[slot]
            costs[kept] = costs[slot]
            kept += near[slot] != b
        if kept < len(near):
            near[kept] = NO_CITY
            costs[kept] = np.inf


@inner_loop
def _add_candidates(graph: Graph, edges: Ints) -> None:
    """Where there is room."""
    for k in range(2 * len(edges)):
        a, b = _either_way(edges, k)
        near = graph.near[a]
        costs = graph.near_cost[a]
        slot = 0
        while slot < len(near) and near[slot] != b and near[slot] != NO_CITY:
            slot += 1
        if slot < len(near) and near[slot] == NO_CITY:
            insert_sorted(near, costs, slot, b, cost(graph, a, b))
