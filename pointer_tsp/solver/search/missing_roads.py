"""Matrices in which some legs are forbidden: why there is no tour, where there is none."""

from collections.abc import Iterable

import numpy as np

from pointer_tsp.solver.result import Trip
from pointer_tsp.solver.search.route import Route
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import listed, quoted

REVISIT = ". With --revisit, a leg may pass through other stops"


def check_roads(route: Route) -> None:
    """Refuse at once if the roads plainly allow no tour."""
    if route.instance.lacks_roads and (fault := _fault(route)):
        goal = "round trip" if route.closed else "path through all stops"
        raise InputError(f"the missing roads leave no {goal}: {fault}")


def missing_legs(trip: Trip) -> str:
    """The legs that have no road, for a message. Empty if there are none."""
    if not trip.instance.lacks_roads:
        return ""
    ids = trip.instance.ids
    legs = np.column_stack([trip.order, np.roll(trip.order, -1)])[np.isinf(trip.legs)].tolist()
    return listed([f"from {quoted(ids[a])} to {quoted(ids[b])}" for a, b in legs], str)


def _fault(route: Route) -> str:
    def names(cities: Iterable[int]) -> str:
        return listed([route.instance.ids[city] for city in cities])

    roads = np.isfinite(route.instance.data)
    for edge in route.instance.fixed_edges:
        if not roads[edge]:
            return f"the fixed edge between {names(edge)} has no road"
    np.fill_diagonal(roads, False)
    faults = []
    for verb, served, exempt in (
        ("reached", roads.any(axis=0), route.start),
        ("left", roads.any(axis=1), route.end),
    ):
        stranded = [c for c in np.flatnonzero(~served).tolist() if route.closed or c != exempt]
        allowed = 1 if not route.closed and exempt is None else 0  # a free end may take one
        if len(stranded) > allowed:
            faults.append(f"{names(stranded)} cannot be {verb}")
    if faults:
        return "; ".join(faults)

    either_way = roads | roads.T
    first = route.start or 0
    searches = [(either_way, first, "cannot be reached from")]
    if route.closed or route.start is not None:
        searches.append((roads, first, "cannot be reached from"))
    if route.closed or route.end is not None:
        searches.append((roads.T, first if route.end is None else route.end, "cannot be left for"))
    for arcs, origin, failure in searches:
        if len(beyond := np.flatnonzero(~_reachable(arcs, origin))):
            return f"{names(beyond)} {failure} {names([origin])}"
    dead_ends = np.flatnonzero(either_way.sum(axis=1) == 1)
    if len(roads) > 2 and len(dead_ends) > (0 if route.closed else 2):
        return f"{names(dead_ends)} cannot be left except by the stop that leads there{REVISIT}"
    return ""


def _reachable(arcs: np.ndarray, origin: int) -> np.ndarray:
    """Breadth first. SciPy would first make the matrix sparse, which takes far longer than this."""
    seen = newest = np.arange(len(arcs)) == origin
    while newest.any():
        newest = arcs[newest].any(axis=0) & ~seen
        seen = seen | newest
    return seen
