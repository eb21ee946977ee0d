"""Local search for small instances: many short runs, each giving the incumbent its best parts."""

import itertools

import numpy as np

from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.incumbent import Incumbent
from pointer_tsp.classical.links import components, edges_of, links_of, walk
from pointer_tsp.classical.search.graph import Graph
from pointer_tsp.classical.search.local_search import local_search
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.support.deadline import Deadline

MIN_KICKS = 300  # in one run, which otherwise has one for each node
CUTS = 0.3  # the share of a tour's edges that a restart forgets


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
    size, nodes = circuit.size, np.arange(circuit.size).repeat(2)
    tour, other = sorted((first, second), key=circuit.length)
    links, offered = links_of(size, edges_of(tour)), links_of(size, edges_of(other))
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
    incumbent: Incumbent, graphs: list[Graph], rng: np.random.Generator, deadline: Deadline
) -> None:
    """Until the deadline or a proof, search in turn from the incumbent and from far from it."""
    circuit = incumbent.circuit
    kicks = max(MIN_KICKS, circuit.size)
    for run in itertools.count():
        if deadline.passed or incumbent.proven:
            return
        start = shuffled(circuit, incumbent.tour, rng) if run % 2 else incumbent.tour
        tour = local_search(graphs[rng.integers(len(graphs))], start, kicks, rng, deadline)
        incumbent.offer(merged(circuit, tour, incumbent.tour))
