"""Reconstruction with time windows: free an area, let the network join it again, and anneal.

Every new edge is the network's choice. A rebuilt area often differs from the old one in several
separate parts, and the tour takes the best set of those. If it is late, less lateness comes first.
"""

import threading

import numpy as np

from pointer_tsp.methods.multifragment.backend import Backend
from pointer_tsp.methods.multifragment.search.reconstruction import Reconstruction
from pointer_tsp.methods.multifragment.state import NO_EDGES
from pointer_tsp.methods.protocols import EdgeLengths
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.tours import from_city_zero
from pointer_tsp.problem.windows import TOLERANCE, distances_among, lateness
from pointer_tsp.problems.windows.areas import cut_area, table_of
from pointer_tsp.problems.windows.state import WindowsState
from pointer_tsp.problems.windows.table import CLOSES, IS_DEPOT, OPENS
from pointer_tsp.support.deadline import Deadline
from pointer_tsp.support.kernels import kernel

HEAT = 1.5  # legs by which a change may lengthen the tour, on average, at first
PENALTY = 100.0  # for lateness, against driving for as long
MOST_PARTS = 8  # of which all sets are tried


class Tour:
    """An instance's current order and its best. Threads may share it."""

    def __init__(self, table: Floats, order: Ints) -> None:
        self.table, self.distances = table, distances_among(table)
        self.timings = np.ascontiguousarray(table[:, OPENS:IS_DEPOT])
        self.current = self.best = from_city_zero(order).astype(np.int64)
        self.merit = self.best_merit = _merit(self.distances, self.timings, self.current)
        self._lock = threading.Lock()

    def place_to_free(self, rng: np.random.Generator) -> int:
        """Anywhere; but half of the time where the tour is first late, if it is."""
        order = self.current
        if self.merit[0] and rng.random() < 0.5:
            driven = np.r_[0, self.distances[order[:-1], order[1:]].cumsum()]
            starts = driven + np.maximum.accumulate(self.table[order, OPENS] - driven)
            return int((starts > self.table[order, CLOSES] + TOLERANCE).argmax())
        return int(rng.integers(len(order)))

    def offer(self, old: Ints, new: Ints, heat: float) -> None:
        """Two cycles of an area's open ends."""
        with self._lock:
            allowance = heat * self.merit[1] / len(self.current)
            self.current = _merged(self.distances, self.timings, self.current, old, new, allowance)
            self.merit = _merit(self.distances, self.timings, self.current)
            if self.merit < self.best_merit:
                self.best, self.best_merit = self.current, self.merit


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
        for tour in map(self.instances.__getitem__, owners):
            place = tour.place_to_free(rng)
            table, mate, cities = cut_area(tour.table, tour.distances, tour.current, place, rng)
            jobs.append((tour, self.state_class.of_area(table, mate), cities))
        self.complete([state for _, state, _ in jobs], rng, deadline)
        heat = HEAT * self.time_left
        for tour, state, cities in jobs:
            tour.offer(cities, cities[state.partial.tour()], heat * rng.exponential())
        return sum(len(cities) for *_, cities in jobs)


@kernel
def _merit(distances: Floats, timings: Floats, order: Ints) -> tuple[float, float]:
    """Lateness and length."""
    late, length = lateness(distances, timings, np.arange(len(order)), order), 0.0
    for k in range(len(order)):
        length += distances[order[k - 1], order[k]]
    return late if late > TOLERANCE else 0.0, length


@kernel
def _links(cycle: Ints, size: int) -> Ints:
    links = np.full((size, 2), -1)
    for k in range(len(cycle)):
        links[cycle[k], 0], links[cycle[k - 1], 1] = cycle[k - 1], cycle[k]
    return links


@kernel
def _parts(old: Ints, new: Ints, cities: Ints) -> Ints:
    """For each city at which these links differ, the number of its part of the difference."""
    part, count = np.full(len(old), -1), 0
    for first in cities:
        waiting = [first] if part[first] < 0 else [first][:0]
        while waiting:
            city = waiting.pop()
            for one, other in ((old, new), (new, old)):
                for beside in one[city]:
                    if beside not in (other[city, 0], other[city, 1]) and part[beside] < 0:
                        part[beside] = count
                        waiting.append(beside)
        count += part[first] == count
    return part


@kernel
def _merged(
    distances: Floats, timings: Floats, order: Ints, old: Ints, new: Ints, allowance: float
) -> Ints:
    """The order with the best set of the parts that change it, if that is within the allowance."""
    size = len(order)
    now, before, after = _links(order, size), _links(old, size), _links(new, size)
    part = _parts(before, after, old)
    changed, added = now.copy(), np.zeros(part.max() + 1)
    for city in old:
        for side in range(2 * (part[city] >= 0)):
            gone = before[city, side]
            if gone not in (after[city, 0], after[city, 1]):
                come = after[city, side]
                come = (
                    come
                    if come not in (before[city, 0], before[city, 1])
                    else after[city, 1 - side]
                )
                if gone not in (now[city, 0], now[city, 1]):  # another thread has been here
                    added[part[city]] = np.inf
                changed[city, int(now[city, 1] == gone)] = come
                added[part[city]] += (distances[city, come] - distances[city, gone]) / 2
    bits = np.zeros(len(added) + 1, np.int64)  # the last is for cities in no part
    useful = np.argsort(added)[: min(MOST_PARTS, (added < np.inf).sum())]
    bits[useful] = 1 << np.arange(len(useful))
    late, length = _merit(distances, timings, order)
    least, best, trial = length + PENALTY * late + allowance, order, np.zeros(size, np.int64)
    for chosen in range(1, 1 << len(useful)):
        if length + added[useful[(chosen & bits[useful]) > 0]].sum() >= least:
            continue
        previous, count = -1, 1
        while count < size:
            city = trial[count - 1]
            links = changed if chosen & bits[part[city]] else now
            trial[count], previous = links[city, int(links[city, 0] == previous)], city
            if trial[count] == 0:  # the tour has fallen apart
                break
            count += 1
        for _ in range(2 * (count == size)):
            new_late, new_length = _merit(distances, timings, trial)
            if new_length + PENALTY * new_late < least and new_late <= late:
                least, best = new_length + PENALTY * new_late, trial.copy()
            trial[1:] = trial[:0:-1].copy()
    return best
