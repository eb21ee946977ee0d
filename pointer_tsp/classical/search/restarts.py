"""Searching a whole instance again and again, and combining what the runs find."""

import itertools
import math

import numpy as np

from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.incumbent import Incumbent
from pointer_tsp.classical.links import components, edges_of, links_of, walk
from pointer_tsp.classical.search.graph import Graph
from pointer_tsp.classical.search.local_search import local_search
from pointer_tsp.classical.search.population import evolved, seconds_per_tour
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.support.deadline import Deadline

SMALLEST, LARGEST = 8, 600  # tours in a population
GROWTH = 30  # the most that one population is larger than the last
SAFETY = 0.6  # a tour of a larger population takes longer
CUTS = 0.3  # the share of a tour's edges that `shuffled` forgets


def shuffled(circuit: Circuit, tour: Ints, rng: np.random.Generator) -> Ints:
    """Cut the tour at random and reorder its pieces. None turns round, as direction may matter."""
    cuts = (rng.random(len(tour)) < CUTS) & ~circuit.are_fixed(tour, np.roll(tour, 1))
    first = int(np.argmax(cuts))
    piece = np.cumsum(np.roll(cuts, -first))
    return np.roll(tour, -first)[np.argsort(rng.random(piece[-1] + 1)[piece], kind="stable")]


def merged(circuit: Circuit, first: Ints, second: Ints) -> Ints:
    """The shorter tour, with each part of the other that is shorter still and leaves one cycle.

    A part is a connected component of the edges that the two tours do not share, as in partition
    crossover (Whitley, Hains and Howe, 2009).
    """
    size = circuit.size
    nodes = np.arange(circuit.size).repeat(2)
    tour, other = sorted((first, second), key=circuit.length)
    links = links_of(size, edges_of(tour))
    offered = links_of(size, edges_of(other))
    differing = [
        np.column_stack([nodes, own.ravel()])[(own.ravel()[:, None] != rest[nodes]).all(axis=1)]
        for own, rest in ((links, offered), (offered, links))
    ]
    part = components(size, np.vstack(differing))
    old, new = (np.bincount(part[e[:, 0]], circuit.costs(*e.T), size) for e in differing)
    for label in np.argsort(new - old)[: np.count_nonzero(new < old)]:
        trial = np.where((part == label)[:, None], offered, links)
        if len(walk(trial, 0)) == size:
            links = trial
    return walk(links, 0)


def restart(
    incumbent: Incumbent,
    graphs: list[Graph],
    rng: np.random.Generator,
    deadline: Deadline,
    workers: int = 1,
) -> None:
    """Until the deadline or a proof, evolve one population after another, on each graph in turn.

    Each is as large as the time left allows, to judge by the one before.
    """
    size = SMALLEST
    nodes = incumbent.circuit.size
    winners: list[Ints] = []
    largest = min(LARGEST, 3 * nodes)
    for graph in itertools.cycle(graphs):
        left = deadline.left
        if left == 0 or incumbent.proven:
            return
        if size < SMALLEST or left < SMALLEST * seconds_per_tour(nodes) / 2:
            incumbent.offer(local_search(graph, incumbent.tour, max(100, nodes), rng, deadline))
            continue
        winners.append(evolved(graph, size, [*winners, incumbent.tour], rng, deadline, workers))
        incumbent.offer(winners[-1])
        affordable = SAFETY * size * deadline.left / max(left - deadline.left, 1e-6)
        size = int(min(affordable, GROWTH * size, largest) if left < math.inf else largest)
