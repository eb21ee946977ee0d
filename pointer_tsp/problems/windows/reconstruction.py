"""Reconstruction with time windows: free an area, let the network join it again, and anneal.

Every new edge is the network's choice. If the tour is late, less lateness comes first.
"""

import threading

import numpy as np

from pointer_tsp.methods.multifragment.backend import Backend
from pointer_tsp.methods.multifragment.search.reconstruction import Reconstruction
from pointer_tsp.methods.multifragment.state import NO_EDGES
from pointer_tsp.methods.protocols import EdgeLengths
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.tours import from_city_zero
from pointer_tsp.problem.windows import TOLERANCE, distances_among
from pointer_tsp.problems.windows.areas import cut_area, table_of
from pointer_tsp.problems.windows.merging import lateness_and_length, merged
from pointer_tsp.problems.windows.state import WindowsState
from pointer_tsp.problems.windows.table import CLOSES, IS_DEPOT, OPENS
from pointer_tsp.support.deadline import Deadline

HEAT = 1.5  # legs by which a change may lengthen the tour, on average, at first


class Tour:
    """An instance's current order and its best. Threads may share it."""

    def __init__(self, table: Floats, order: Ints) -> None:
        self.table = table
        self.distances = distances_among(table)
        self.timings = np.ascontiguousarray(table[:, OPENS:IS_DEPOT])
        self.current = self.best = from_city_zero(order).astype(np.int64)
        self.late, self.length = lateness_and_length(self.distances, self.timings, self.current)
        self.best_merit = (self.late, self.length)
        self._lock = threading.Lock()

    def place_to_free(self, rng: np.random.Generator) -> int:
        """Anywhere; but half of the time where the tour is first late, if it is."""
        order = self.current
        if self.late and rng.random() < 0.5:
            driven = np.r_[0, self.distances[order[:-1], order[1:]].cumsum()]
            # The vehicle starts each stop after all its driving, and the waits so far.
            starts = driven + np.maximum.accumulate(self.table[order, OPENS] - driven)
            return int((starts > self.table[order, CLOSES] + TOLERANCE).argmax())
        return int(rng.integers(len(order)))

    def offer(self, old: Ints, new: Ints, heat: float) -> None:
        """Take what is better in the cycle `new` of an area's open ends than in `old`."""
        with self._lock:
            allowance = heat * self.length / len(self.current)
            self.current = merged(self.distances, self.timings, self.current, old, new, allowance)
            self.late, self.length = lateness_and_length(self.distances, self.timings, self.current)
            if (self.late, self.length) < self.best_merit:
                self.best = self.current
                self.best_merit = (self.late, self.length)


class WindowsReconstruction(Reconstruction):
    """It cools towards the deadline of its first run."""

    state_class: type[WindowsState]
    share = 0.3
    noise = 0.5

    def __init__(
        self, backend: Backend, state_class: type[WindowsState], rng: np.random.Generator
    ) -> None:
        super().__init__(backend, state_class, rng)
        self.instances: list[Tour] = []

    def add(
        self, points: Floats, tour: Ints, fixed: Ints = NO_EDGES, lengths: EdgeLengths | None = None
    ) -> None:
        super().add(points, tour)
        self.instances.append(Tour(table_of(points), tour))

    def tours(self) -> list[Ints]:
        return [tour.best for tour in self.instances]

    def round(self, owners: Ints, rng: np.random.Generator, deadline: Deadline) -> int:
        jobs = []
        for owner in owners:
            tour = self.instances[owner]
            place = tour.place_to_free(rng)
            table, mate, cities = cut_area(tour.table, tour.distances, tour.current, place, rng)
            jobs.append((tour, self.state_class.of_area(table, mate), cities))
        self.complete([state for _, state, _ in jobs], rng, deadline)
        heat = HEAT * self.time_left
        for tour, state, cities in jobs:
            tour.offer(cities, cities[state.partial.tour()], heat * rng.exponential())
        return sum(len(cities) for *_, cities in jobs)
