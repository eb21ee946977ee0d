"""A tour from before, as a start: the stops that are new since then are put in."""

import numpy as np

from pointer_tsp.problem.arrays import Ints
from pointer_tsp.solver.search.route import Route
from pointer_tsp.solver.task import Given

MAX_TRIALS = 20_000_000  # new stops times all stops; beyond, each just follows its nearest
_NO_ROAD = 1e18


def completed(given: Given, route: Route) -> Ints:
    """The order of a given tour, with its new stops."""
    order = np.array(given.routes[0], np.int64)
    new = np.array(given.new_stops, np.int64)
    if len(new) * route.instance.size <= MAX_TRIALS:
        return _inserted(route, order, new)
    return _after_nearest(route, order, new)


def _inserted(route: Route, order: Ints, new: Ints) -> Ints:
    """Each new stop goes where it adds least."""

    def costs(origins: Ints, targets: Ints) -> np.ndarray:
        return np.minimum(route.instance.between(origins, targets), _NO_ROAD)

    for city in new.tolist():
        before = np.roll(order, 1)
        here = np.full(len(order), city)
        arriving = costs(before, here)
        leaving = costs(here, order)
        added = arriving + leaving - costs(before, order)  # by standing before each stop
        if not route.closed:
            added = np.append(added, np.inf if order[-1] == route.end else arriving[0])
            added[0] = np.inf if order[0] == route.start else leaving[0]
            added[[0, -1]] = np.where(
                [city == route.start, city == route.end], -np.inf, added[[0, -1]]
            )
        order = np.insert(order, int(added.argmin()), city)
    return order


def _after_nearest(route: Route, order: Ints, new: Ints) -> Ints:
    from scipy.spatial import KDTree

    if route.plane is None:
        nearest = route.instance.data[np.ix_(order, new)].argmin(axis=0)
    else:
        nearest = KDTree(route.plane[order]).query(route.plane[new])[1]
    return np.insert(order, nearest + 1, new)
