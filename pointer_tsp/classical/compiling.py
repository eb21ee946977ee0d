"""Getting Numba's work done before a clock starts."""

from functools import cache

import numpy as np

from pointer_tsp.classical.bounds.bound import held_karp
from pointer_tsp.classical.bounds.one_tree import minimum_one_tree
from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.construction.constructions import greedy_edge_tour
from pointer_tsp.classical.incumbent import Incumbent
from pointer_tsp.classical.links import edges_of
from pointer_tsp.classical.search.candidates import nearest_graph
from pointer_tsp.classical.search.evolution import evolved
from pointer_tsp.classical.search.regions import kick_regions
from pointer_tsp.classical.search.seeding import Guide, Seeding
from pointer_tsp.support.deadline import Deadline


@cache
def compile_first_kernels() -> None:
    """Only those of a first tour and of a proof by HiGHS, which take a tenth as long as all."""
    points = np.random.default_rng(0).uniform(size=(12, 2))
    greedy_edge_tour(points)
    minimum_one_tree(Circuit.planar(points), np.zeros(len(points)), Deadline())


@cache
def compile_kernels() -> None:
    """Compile every kernel, or load it from Numba's cache, by running it on a tiny instance."""
    rng = np.random.default_rng(0)
    points = rng.uniform(size=(12, 2))
    circuit = Circuit.planar(points)
    kick_regions(Incumbent(circuit, greedy_edge_tour(points)), 1.0, rng, Deadline(), 1)
    nodes = np.arange(len(points))
    graph = nearest_graph(circuit, nodes, circuit.block(nodes, nodes), circuit.fixed)
    evolved(graph, 4, [nodes], rng, Deadline())
    guide = Guide(lambda *_: (edges_of(nodes), np.zeros(len(nodes))), seconds=float, noise=1.0)
    Seeding(guide, graph, nodes, rng).first_tour(0, Deadline())
    held_karp(Incumbent(circuit, nodes), Deadline())
