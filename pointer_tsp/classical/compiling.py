"""Getting Numba's work done before a clock starts."""

from functools import cache

import numpy as np

from pointer_tsp.classical.bounds.bound import held_karp
from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.construction.constructions import greedy_edge_tour
from pointer_tsp.classical.incumbent import Incumbent
from pointer_tsp.classical.search.regions import sweep
from pointer_tsp.support.deadline import Deadline


@cache
def compile_kernels() -> None:
    """Compile every kernel, or load it from Numba's cache, by running it on a tiny instance."""
    rng = np.random.default_rng(0)
    points = rng.uniform(size=(12, 2))
    circuit = Circuit.planar(points)
    for population in (0, 4):
        sweep(Incumbent(circuit, greedy_edge_tour(points)), 1.0, rng, Deadline(), 1, population)
    held_karp(Incumbent(circuit, np.arange(len(points))), Deadline())
