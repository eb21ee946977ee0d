"""The network's part in a search: whether it serves, for how long, and on which points."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import Instance
from pointer_tsp.problem.tours import check_tours
from pointer_tsp.solver.search.guide import EdgeScorer
from pointer_tsp.solver.search.tour_search import TourSearch
from pointer_tsp.solver.settings import SolveSettings
from pointer_tsp.support.deadline import Deadline

# Shares of the time limit, where a classical search follows.
USUAL_SHARE = 0.15
MAX_GREEDY_SHARE = 0.25
MAX_UNASKED_SHARE = 0.05  # the search gains nothing from its tour, so it must cost next to nothing
ENOUGH_PER_CITY = 0.01  # seconds; more would only delay a proof
MARGIN = 1.5  # a greedy pass may take this many times its estimate


class Network(EdgeScorer, Protocol):
    """All that solving knows of the network, so that it never imports TensorFlow itself."""

    @property
    def scores_edges(self) -> bool:
        """Whether it is an `EdgeScorer`, which can seed the search."""

    def seconds_needed(self, size: int) -> float:
        """A cheap estimate of one greedy pass."""

    def prepare(self, size: int) -> None:
        """Load and compile, before the clock starts."""

    def paths(self, points: Floats, closed: bool, until: Deadline) -> Iterator[tuple[str, Ints]]:
        """Yield (method, order), ever shorter, until the deadline.

        `points` may be a matrix. If not `closed`, each order runs from the first city to the last.
        """


def reason_against(network: Network, instance: Instance) -> str | None:
    """Why the network cannot serve, if it cannot. One that takes `matrices` says so."""
    if getattr(network, "matrices", False) != (instance.metric == Metric.MATRIX):
        if instance.metric == Metric.MATRIX:
            return "it needs coordinates, and a distance matrix has none"
        return "it takes a distance matrix, and these cities have coordinates"
    if instance.metric != Metric.MATRIX and instance.data.shape[1] == 3:
        return "it works in a plane, and these cities have three dimensions"
    if instance.strokes:
        return "it joins points, and these are pen strokes"
    return None


def lack_of_time(network: Network, size: int, settings: SolveSettings, seeds: bool) -> str | None:
    """Why it cannot make a tour of its own, if it cannot."""
    wanted = network.seconds_needed(size)
    if not settings.keeps_first_tour:
        wanted /= MAX_UNASKED_SHARE if settings.greedy_suffices else MAX_GREEDY_SHARE
    if wanted <= settings.seconds(size):
        return None
    if seeds:  # seeding needs much less, but how much depends on the search
        return f"for {size:,} cities it needs a longer --time_limit"
    return f"for {size:,} cities it needs a --time_limit of about {wanted:,.3g} s"


def run_network(network: Network, search: TourSearch, deadline: Deadline) -> None:
    """Add the network's orders to the log, until its time is up or Ctrl-C cancels the deadline."""
    route = search.route
    log = search.log
    size = route.instance.size
    alone = search.settings.keeps_first_tour
    first_only = search.settings.greedy_suffices and not alone
    seconds = deadline.left
    if not alone:
        seconds = min(USUAL_SHARE * seconds, max(0.5, ENOUGH_PER_CITY * size))
        seconds = max(seconds, MARGIN * network.seconds_needed(size))
    rows = route.rows()
    closed = not route.has_both_ends
    seen = route.circuit.data[np.ix_(rows, rows)] if route.plane is None else route.plane[rows]
    moved = False
    log.begin("network")
    try:
        for method, path in network.paths(seen, closed, deadline.clock.part(seconds)):
            check_tours(path[None])
            order = route.cut(rows[path])
            search.add(method, order)
            moved = not route.allows(order)
            if first_only:
                break
    except KeyboardInterrupt:
        deadline.clock.cancel()
    deadline.spend(network.seconds_needed(size) if first_only else seconds)
    if log.stages:
        log.end(log.stages[-1].method)
        if moved:
            log.notes.append("Cities of the network's tour were moved, to honour the fixed edges.")
    elif not deadline.clock.cancelled:
        log.notes.append("The network made no tour in its time, so the tour is classical work.")
