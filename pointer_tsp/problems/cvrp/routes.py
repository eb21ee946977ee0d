"""Routes as `links` (n + 1, 2): each customer's two neighbours, where 0 is the depot.

In unfinished routes a missing link is NONE, and `mate` (n + 1,) says what each customer is:

itself   free, and so needs two edges
DEPOT    the open end of a fragment that is tied: its other end is joined to the depot
NONE     inside a fragment, or on a finished route. The depot's own entry is NONE too
another  an open end, whose fragment has that customer as its other open end
"""

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.partial_tour import NONE
from pointer_tsp.problems.cvrp.problem import DEPOT
from pointer_tsp.support.kernels import inner_loop, kernel


@kernel
def join_in_turn(
    mate: Ints, links: Ints, loads: Floats, capacity: float, edges: Ints
) -> np.ndarray:
    """Add each edge that closes no loop and overloads no vehicle. Returns which.

    An edge from a customer to itself stands for one to the depot. `loads` has the load of each
    open end's fragment.
    """
    added = np.zeros(len(edges), np.bool_)
    for k in range(len(edges)):
        a, b = edges[k, 0], edges[k, 1]
        far_a, far_b = mate[a], mate[b]
        if far_a == NONE or far_b == NONE:
            continue
        if a == b:
            load = loads[a]
            far_b = DEPOT
            add_link(links, a, DEPOT)
        else:
            load = loads[a] + loads[b]
            if far_a == b or load > capacity:
                continue
            add_link(links, a, b)
            add_link(links, b, a)
        mate[a] = mate[b] = NONE
        for end, other in (far_a, far_b), (far_b, far_a):
            if end != DEPOT:
                mate[end] = other
                loads[end] = load
        added[k] = True
    return added


@inner_loop
def add_link(links: Ints, city: int, other: int) -> None:
    links[city, 0 if links[city, 0] == NONE else 1] = other


@inner_loop
def following(links: Ints, before: int, city: int) -> int:
    """Where the way from `before` to `city` goes on."""
    return links[city, 1] if links[city, 0] == before else links[city, 0]


@kernel
def tour_of(links: Ints) -> Ints:
    """The padded tour of finished routes. Each runs from the lower of its ends, in that order."""
    tour = np.zeros(2 * len(links), np.int64)
    seen = np.zeros(len(links), np.bool_)
    step = 1
    for first in range(1, len(links)):
        if seen[first] or (links[first, 0] != DEPOT and links[first, 1] != DEPOT):
            continue
        before, city = DEPOT, first
        while city != DEPOT:
            tour[step] = city
            seen[city] = True
            step += 1
            before, city = city, following(links, before, city)
        step += 1
    return tour


@kernel
def links_of(tour: Ints, size: int) -> Ints:
    links = np.full((size, 2), NONE)
    for step in range(len(tour)):
        if tour[step] != DEPOT:
            links[tour[step], 0] = tour[step - 1]
            links[tour[step], 1] = tour[(step + 1) % len(tour)]
    return links


@kernel
def missing_links(links: Ints, label_links: Ints) -> Ints:
    """The label's links, but with NONE for each that the unfinished routes have already."""
    missing = label_links.copy()
    for city in range(1, len(links)):
        for other in links[city]:
            if missing[city, 0] == other:
                missing[city, 0] = NONE
            elif missing[city, 1] == other:
                missing[city, 1] = NONE
    return missing
