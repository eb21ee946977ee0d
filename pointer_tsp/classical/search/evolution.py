"""One run of edge assembly: as large a population as the time allows, seeded if that pays."""

from collections.abc import Callable, Sequence

import numpy as np

from pointer_tsp.classical.search.first_tours import first_tour
from pointer_tsp.classical.search.graph import NO_CITY, Graph, is_directed, length_of
from pointer_tsp.classical.search.population import Population, useful_threads
from pointer_tsp.classical.search.seeding import MIN_SEEDED, Guide, Seeding
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.support.deadline import Deadline, WorkLimit
from pointer_tsp.support.threads import thread_map

PATIENCE = 4  # generations
FEWEST = 4  # tours
LARGEST = 600
TOO_FEW = 3  # if no more tours are affordable, kicks are better than a population
MAX_NODES_IN_ALL = 1e7  # of all tours; each takes 24 bytes
FIRST_SHARE = 0.5  # of the time, at most, for the first tours
DIRECTED_COST = 2.5  # a directed graph's first tours are poor, and evolve for longer
GENERATIONS = 24  # that must fit in the time after the first tours, at the cost of the first one
# seconds; see `seconds_per_tour`
PER_NODE = 5.5e-6
PER_PAIR = 9e-10

MAX_GUIDE_SHARE = 0.5  # of a population's time; a guide saves more than that
SEEDED_COST = 0.65  # of the time of a tour that is not
UNSEEDED = 40  # one first tour in so many owes nothing to the guide
TOLERATED = 1.02  # a guide fails if its first tours are so many times as long as the others


def seconds_per_tour(nodes: int) -> float:
    """About what one core takes for each tour of an unseeded population, from first to last."""
    return nodes * (PER_NODE + PER_PAIR * nodes)


def work_left(deadline: Deadline, workers: int) -> float:
    """In seconds of one core."""
    return deadline.left * (1.0 if isinstance(deadline, WorkLimit) else min(workers, 8) ** 0.85)


def tours_affordable(nodes: int, deadline: Deadline, workers: int) -> float:
    """How many tours the time allows, on the cores that even the smallest population can use."""
    threads = useful_threads(workers, FEWEST, nodes)
    return work_left(deadline, threads) / seconds_per_tour(nodes)


def most_tours(nodes: int) -> int:
    """A larger population gains nothing."""
    return min(LARGEST, 3 * nodes)


def nodes_affordable(seconds_per_node: float) -> float:
    """The size at which a tour takes so long for each of its nodes."""
    return (seconds_per_node - PER_NODE) / PER_PAIR


def _first_tours(
    graph: Graph,
    size: int,
    guide: Guide | None,
    nodes: Ints,
    rng: np.random.Generator,
    deadline: Deadline,
    workers: int,
) -> tuple[Graph, list[Ints]]:
    """Up to `size` tours, as many as their share of the time allows; and the graph to evolve on."""
    slowness = DIRECTED_COST if is_directed(graph) else 1
    each = slowness * seconds_per_tour(len(nodes))
    clock = deadline.clock
    seeding = None
    if guide and not guide.failed and np.sum(graph.fixed[:, 1] == NO_CITY) >= MIN_SEEDED:
        needed = guide.seconds(len(nodes))
        if needed < MAX_GUIDE_SHARE * min(deadline.left, size * each):
            seeding = Seeding(guide, graph, nodes, rng)
            each = SEEDED_COST * each
            deadline.spend(needed)
    if isinstance(deadline, WorkLimit):
        size = min(size, max(FEWEST, int(deadline.left / each)))
        share = clock
    else:
        share = deadline.part(FIRST_SHARE / slowness * deadline.left)
    seeds = rng.integers(2**62, size=size).tolist()
    threads = useful_threads(workers, size, len(nodes))
    to_evolve = 0.0  # seconds for each tour

    def make(number: int) -> Ints | None:
        if (clock if number < FEWEST else share).passed or clock.left < number * to_evolve:
            return None
        if seeding and number % UNSEEDED:
            return seeding.first_tour(seeds[number], clock)
        return first_tour(graph, seeds[number], clock)

    def made(numbers: range) -> list[Ints]:
        orders = thread_map(threads, make, numbers)
        return [order for order in orders if order is not None]

    orders = made(range(min(FEWEST, size)))
    if guide and seeding and len(orders) == FEWEST:
        plain, *drawn = (length_of(graph, order) for order in orders)
        if min(drawn) > TOLERATED * plain:
            guide.failed = not guide.seeded
            seeding = None
            orders = orders[:1]
        else:
            guide.seeded = True
    graph_after = seeding.graph if seeding else graph
    if share is not clock and share.left < size * each and len(orders) == FEWEST:
        to_evolve = GENERATIONS * Population(graph_after, orders).seconds_to_breed() / threads
    orders += made(range(FEWEST, size))
    deadline.spend(FIRST_SHARE / slowness * each * size)
    return graph_after, orders


def evolved(
    graph: Graph,
    size: int,
    known: Sequence[Ints],
    rng: np.random.Generator,
    deadline: Deadline,
    workers: int = 1,
    guide: Guide | None = None,
    nodes: Ints | None = None,
    report: Callable[[Ints], None] | None = None,
) -> Ints:
    """The best tour of a new population of up to `size`, no longer than the last `known` one.

    Those join at the end. From the start, they would soon take the population over. A `guide`
    seeds it if that pays, and is told which `nodes` of the circuit the graph has, if not all.
    """
    nodes = np.arange(len(graph.fixed)) if nodes is None else nodes
    size = min(size, max(FEWEST, int(MAX_NODES_IN_ALL / len(nodes))))
    candidates, orders = _first_tours(graph, size, guide, nodes, rng, deadline, workers)
    if known and (len(orders) < 2 or deadline.clock.passed):
        return known[-1]
    population = Population(candidates, orders, workers)
    population.evolve(PATIENCE, rng, deadline.part(0.95 * deadline.left), report)
    if known:
        population.graph = graph
        population.admit(known)
        population.evolve(2 * PATIENCE, rng, deadline)
    return population.shortest(1)[0]
