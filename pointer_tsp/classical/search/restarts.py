"""Searching a whole instance again and again, and combining what the runs find."""

import numpy as np

from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.incumbent import Incumbent
from pointer_tsp.classical.links import components, edges_of, links_of, walk
from pointer_tsp.classical.search.graph import Graph
from pointer_tsp.classical.search.local_search import local_search
from pointer_tsp.classical.search.population import LARGEST, evolved, seconds_per_tour
from pointer_tsp.classical.search.seeding import Guide
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.support.deadline import Deadline

SMALLEST = 8  # tours in a population
AMPLE = 50  # where so many of the smallest populations fit in the time, one goes first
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
    graph: Graph,
    nodes: Ints,
    rng: np.random.Generator,
    deadline: Deadline,
    workers: int = 1,
    guide: Guide | None = None,
) -> None:
    """Until the deadline or a proof, evolve one population after another.

    Each is as large as the time left allows. A small one at first may give an early proof. The
    graph has all the circuit's `nodes`, in that order.
    """
    numbers = np.argsort(nodes)
    winners: list[Ints] = []
    least = SMALLEST * seconds_per_tour(len(nodes))
    while (left := deadline.left) and not incumbent.proven:
        tour = numbers[incumbent.tour]
        if left < least:
            incumbent.offer(nodes[local_search(graph, tour, max(100, len(nodes)), rng, deadline)])
            continue
        size = SMALLEST if left > AMPLE * least and not winners else min(LARGEST, 3 * len(nodes))
        winners.append(evolved(graph, size, [*winners, tour], rng, deadline, workers, guide, nodes))
        incumbent.offer(nodes[winners[-1]])
