"""Reconstruction of routes: free an area, let the network join it again, and anneal.

Routes that exchange customers form a part. Each part is feasible by itself, and is judged alone.
"""

import threading
from functools import partial

import numpy as np

from pointer_tsp.methods.multifragment.backend import Backend
from pointer_tsp.methods.multifragment.search.reconstruction import Reconstruction
from pointer_tsp.methods.multifragment.state import NO_EDGES
from pointer_tsp.methods.protocols import EdgeLengths
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.partial_tour import NONE
from pointer_tsp.problem.tours import edge_lengths
from pointer_tsp.problems.cvrp.areas import Area, cut_area
from pointer_tsp.problems.cvrp.problem import DEPOT
from pointer_tsp.problems.cvrp.routes import following, links_of, tour_of
from pointer_tsp.problems.cvrp.state import RoutesState, turned_instance
from pointer_tsp.support.deadline import Deadline
from pointer_tsp.support.kernels import kernel

HEAT = 0.6  # edges between customers by which a part may lengthen the routes, on average, at first


class Plan:
    """An instance's current routes and its best. Threads may share it."""

    def __init__(self, points: Floats, tour: Ints, lengths: EdgeLengths | None) -> None:
        self.points = np.asarray(points, np.float64)
        self.lengths = lengths or partial(edge_lengths, self.points)
        self.links = links_of(tour.astype(np.int64), len(points))
        self.best = self.links.copy()
        self.excess = 0.0  # of the current routes over the best
        self.changed = np.zeros(len(points), np.int64)  # when each customer's route last did
        self.clock = 0  # counts the changes
        between_customers = (tour[:-1] != DEPOT) & (tour[1:] != DEPOT)
        legs = self.lengths(tour[:-1], tour[1:])[between_customers]
        self.mean_edge = float(legs.sum()) / max(1, len(legs))
        self._lock = threading.Lock()

    def cut(self, size: int, rng: np.random.Generator) -> tuple[Area, int]:
        """An area, and the time at which it was cut."""
        customers = len(self.points) - 1
        if size >= customers:  # from the whole instance, the network would give one answer always
            size = int(rng.integers(customers // 2, customers + 1))
        with self._lock:
            return cut_area(self.points, self.links, size, rng), self.clock

    def offer(self, area: Area, cut_at: int, new: Ints, heat: float) -> None:
        """Take each part of the area's `new` links that adds less than `heat` mean edges."""
        old = links_of(area.tour, len(area.cities))
        parts = _parts(old, new)
        added = np.bincount(parts, self._shares(area, new) - self._shares(area, old))
        with self._lock:
            added[parts[self.changed[area.cities[1:]] > cut_at]] = np.inf  # by another thread
            taken = (added < heat * self.mean_edge) & (np.abs(added) > 1e-9 * self.mean_edge)
            for chosen in taken & (added < 0), taken & (added > 0):
                if chosen.any():
                    self.clock += 1
                    rows = 1 + np.flatnonzero(chosen[parts])
                    _relink(
                        self.links, self.changed, self.clock, area.cities, area.inner, new, rows
                    )
                    self.excess += added[chosen].sum()
                if self.excess < 0:
                    self.best = self.links.copy()
                    self.excess = 0.0

    def _shares(self, area: Area, links: Ints) -> Floats:
        """Each customer's share of the area's length: half of an edge, or all if to the depot."""
        others = links[1:].ravel()
        lengths = self.lengths(area.cities[1:].repeat(2), area.cities[others])
        return np.where(others == DEPOT, lengths, lengths / 2).reshape(-1, 2).sum(axis=1)


class RoutesReconstruction(Reconstruction):
    """It cools towards the deadline of its first run."""

    state_class: type[RoutesState]
    area = (20, 70)
    share = 0.3
    noise = 0.3

    def __init__(
        self, backend: Backend, state_class: type[RoutesState], rng: np.random.Generator
    ) -> None:
        super().__init__(backend, state_class, rng)
        self.plans: list[Plan] = []

    def add(
        self, points: Floats, tour: Ints, fixed: Ints = NO_EDGES, lengths: EdgeLengths | None = None
    ) -> None:
        super().add(points, tour)
        self.plans.append(Plan(points, tour, lengths))

    def tours(self) -> list[Ints]:
        return [tour_of(plan.best) for plan in self.plans]

    def round(self, owners: Ints, rng: np.random.Generator, deadline: Deadline) -> int:
        plans = [self.plans[owner] for owner in owners]
        cuts = [plan.cut(round(self.area_size(rng)), rng) for plan in plans]
        states = [
            self.state_class.of(turned_instance(area.points, rng), area.edges) for area, _ in cuts
        ]
        self.complete(states, rng, deadline)
        for plan, (area, cut_at), state in zip(plans, cuts, states, strict=True):
            plan.offer(area, cut_at, state.links, HEAT * self.time_left * rng.exponential())
        return sum(len(state.points) for state in states)


@kernel
def _parts(old: Ints, new: Ints) -> Ints:
    """The part of each customer: those that an old or a new route connects have the same."""
    parts = np.full(len(old), NONE)
    waiting = np.empty(len(old), np.int64)
    count = 0
    for first in range(1, len(old)):
        if parts[first] != NONE:
            continue
        parts[first] = count
        waiting[0] = first
        size = 1
        while size:
            size -= 1
            row = waiting[size]
            for other in old[row, 0], old[row, 1], new[row, 0], new[row, 1]:
                if other != DEPOT and parts[other] == NONE:
                    parts[other] = count
                    waiting[size] = other
                    size += 1
        count += 1
    return parts[1:]


@kernel
def _relink(
    links: Ints, changed: Ints, clock: int, cities: Ints, inner: Ints, new: Ints, rows: Ints
) -> None:
    """Give these `rows` of an area their `new` links. A fragment's own link is always the first."""
    for row in rows:
        links[cities[row], 0] = cities[new[row, 0]] if inner[row] == NONE else inner[row]
        links[cities[row], 1] = cities[new[row, 1]]
    for row in rows:
        changed[cities[row]] = clock
        before, city = cities[row], inner[row]
        while city != NONE and city != DEPOT and changed[city] != clock:
            changed[city] = clock
            before, city = city, following(links, before, city)
