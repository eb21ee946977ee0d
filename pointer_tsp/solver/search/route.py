"""A tour's ends and fixed edges, and its translation to and from the cycle that the solvers use.

An `order` is the user's cities in visiting order. A `tour` is a cycle of the circuit's nodes. An
open path becomes a cycle through one more city, the joint, which is at no distance from any other.
"""

import math
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.links import distinct, links_of, walk
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import Instance
from pointer_tsp.problem.projection import plane_of
from pointer_tsp.support.errors import InputError


class Route:
    def __init__(
        self, instance: Instance, start: int | None, end: int | None, open_path: bool
    ) -> None:
        for flag, city in (("--start", start), ("--end", end)):
            if city is not None and not 0 <= city < instance.size:
                raise InputError(f"{flag}: found row {city}; wanted 0 to {instance.size - 1}")
        if end is not None and end == start:
            if open_path and instance.size > 1:
                raise InputError("--open: a path cannot start and end at one city; drop --open")
            end = None
        if instance.fixed_edges and not instance.symmetric:
            raise InputError("fixed edges are not supported in an asymmetric instance")
        self.instance = instance
        self.start = start
        self.end = end
        self.closed = end is None and not open_path
        self.has_both_ends = start is not None and end is not None
        self._joint = instance.size
        self._size = instance.size if self.closed else instance.size + 1
        ends = [
            (self._joint, city) for city in (start, end) if city is not None and not self.closed
        ]
        self._fixed = distinct(np.array([*instance.fixed_edges, *ends], np.int64).reshape(-1, 2))
        self._chains = self._find_chains()

    @cached_property
    def plane(self) -> Floats | None:
        return plane_of(self._scaled)

    @cached_property
    def scale(self) -> float:
        """A power of two by which the solvers see tiny coordinates, whose squares underflow."""
        if self.instance.metric != Metric.EUCLIDEAN:
            return 1.0
        _, exponent = math.frexp(float(np.ptp(self.instance.data, axis=0).max()))
        room = 400 - math.frexp(float(np.abs(self.instance.data).max()))[1]
        return 2.0 ** max(0, min(-exponent, room, 1000)) if exponent < -20 else 1.0

    @cached_property
    def _scaled(self) -> Instance:
        instance = self.instance
        return instance if self.scale == 1 else replace(instance, data=instance.data * self.scale)

    @cached_property
    def circuit(self) -> Circuit:
        instance = self._scaled
        plane = self.plane
        directed = not self.instance.symmetric
        if directed:
            arcs = [(2 * city, 2 * city + 1) for city in range(self._size)]
            for chain in self._chains:
                arcs += zip(2 * chain[:-1] + 1, 2 * chain[1:], strict=True)
            fixed = links_of(2 * self._size, np.array(arcs))
        else:
            fixed = links_of(self._size, self._fixed)
        if plane is not None and not self.closed:
            plane = np.vstack([plane, plane[:1]])
        data = np.require(instance.data, float, ["C", "W"])  # the layout that is compiled
        if instance.lacks_roads:
            data = np.minimum(data, self.forbidden)
        return Circuit(
            instance.metric, data, fixed, plane, directed, instance.integral, instance.strokes
        )

    @cached_property
    def forbidden(self) -> float:
        """What the solvers pay for a missing road: far more than for any tour without one."""
        data = self.instance.data
        return 2 * float(data.max(axis=1, where=np.isfinite(data), initial=0).sum()) or 1.0

    def rows(self) -> Ints:
        """The cities as the network takes them: if both ends are given, they are first and last."""
        rows = np.arange(self.instance.size)
        if self.start is None or self.end is None:
            return rows
        return np.r_[self.start, np.setdiff1d(rows, [self.start, self.end]), self.end]

    def allows(self, order: Ints) -> bool:
        """Whether an order has the fixed edges and, if it is a path, the right ends."""
        if not self.closed and (
            self.start not in (None, order[0]) or self.end not in (None, order[-1])
        ):
            return False
        if not self._chains:
            return True
        place = _places(self._joined(order))
        apart = np.abs(place[self._fixed[:, 0]] - place[self._fixed[:, 1]])
        return bool(np.isin(apart, (1, self._size - 1)).all())

    def cut(self, cycle: Ints) -> Ints:
        """A round trip as an order: begun at the start, or else opened at its longest edge."""
        if self.start is not None:
            return beginning_at(cycle, self.start)
        if self.end is not None:
            return np.roll(beginning_at(cycle, self.end), -1)
        if self.closed:
            return beginning_at(cycle, 0)
        return np.roll(cycle, -1 - int(self.instance.legs(cycle).argmax()))

    def tour_of(self, order: Ints) -> Ints:
        """The order as a tour, with cities moved where need be to honour the fixed edges."""
        cycle = self._joined(order)
        if not self.allows(order):
            cycle = self._mended(cycle)
        return self.circuit.tour_of(cycle)

    def order_of(self, tour: Ints) -> Ints:
        tour = self.circuit.order_of(tour)
        if self.closed:
            return beginning_at(tour, self.start or 0)
        path = beginning_at(tour, self._joint)[1:]
        return path[::-1] if path[0] == self.end or path[-1] == self.start else path

    def _joined(self, order: Ints) -> Ints:
        return order if self.closed else np.append(order, self._joint)

    def _mended(self, cycle: Ints) -> Ints:
        """Gather each chain at the place of one of its cities: the joint, or its earlier end."""
        place = _places(cycle).astype(np.float64)
        for chain in self._chains:
            anchor = self._joint if self._joint in chain else min(chain[[0, -1]], key=place.item)
            chain = chain[::-1] if anchor == chain[-1] != self._joint else chain
            place[chain] = place[anchor] + np.arange(len(chain)) / len(chain)
        return cycle[np.argsort(place[cycle], kind="stable")]

    def _find_chains(self) -> list[Ints]:
        """The paths that the fixed edges form. The joint's runs from the end to the start."""
        if len(self._fixed) == 0:
            return []
        culprit = "the fixed edges" if self.closed else "the fixed edges and the ends of the path"
        degrees = np.bincount(self._fixed.ravel(), minlength=self._size)
        if degrees.max() > 2:
            city = self.instance.ids[int(degrees.argmax())]
            raise InputError(f"{culprit} give city {city} more than two neighbours")
        links = links_of(self._size, self._fixed)
        paths = [walk(links, end) for end in np.flatnonzero(degrees == 1).tolist()]
        chains = [path for path in paths if path[0] < path[-1]]
        if degrees.min() == 2:  # the whole tour is fixed
            chains = [walk(links, self._size - 1)]
        if sum(map(len, chains)) < np.count_nonzero(degrees):
            raise InputError(f"{culprit} close a loop that leaves other cities out")
        return [chain[::-1] if self._is_backward(chain.tolist()) else chain for chain in chains]

    def _is_backward(self, chain: list[int]) -> bool:
        return not {(self.start, self._joint), (self._joint, self.end)}.isdisjoint(pairwise(chain))


def beginning_at(cycle: Ints, city: int) -> Ints:
    return np.roll(cycle, -int(np.argmax(cycle == city)))


def _places(cycle: Ints) -> Ints:
    places = np.empty(len(cycle), np.int64)
    places[cycle] = np.arange(len(cycle))
    return places
