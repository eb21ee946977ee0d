"""Reconstruction of a tour whose cost is the sum of its edges, so that each change is judged alone.

Keeping only gains stalls within a second. So the areas are cut from a copy of each tour, the
current tour, which also takes parts that are a little longer. The best tour takes only those parts
of it that are shorter.

Some faults are a ring of slightly wrong edges round much of the instance, which no area holds. So
the work is done in short attempts. Each after the first begins with a new tour from the network,
and a long last one with the best tour.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pointer_tsp.methods.multifragment.backend import Backend
from pointer_tsp.methods.multifragment.fragment_state import Areas, FragmentState
from pointer_tsp.methods.multifragment.search.attempts import Attempts
from pointer_tsp.methods.multifragment.search.merging import BestTour
from pointer_tsp.methods.multifragment.search.reconstruction import Reconstruction
from pointer_tsp.methods.multifragment.settings import CAUTION, StepRule
from pointer_tsp.methods.multifragment.state import NO_EDGES
from pointer_tsp.methods.protocols import EdgeLengths
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.partial_tour import NONE, PartialTour, cut
from pointer_tsp.support.deadline import Deadline

# Between these numbers of cities, areas grow with the instance.
SMALL = 360
LARGE = 900
CITIES_PER_MERGE = 25  # a merge reads the whole tour, so it waits one more round for each so many
NEW_TOUR_WORK = 3  # for an end of a new tour, against one of an area, as it takes smaller steps


@dataclass
class _Instance:
    areas: Areas
    best: BestTour
    current: BestTour
    rounds: int = 0

    def keep_gains(self) -> None:
        self.best.merge(self.best.order, self.current.order)


class TourReconstruction(Reconstruction):
    state_class: type[FragmentState]
    slack = 0.6  # edges by which a part may lengthen the current tour, on average, at a heat of 1
    cities_per_round = 8  # of a short attempt. It then frees each city about ten times
    new_tour_rule = StepRule.of(share=0.1, caution=CAUTION, temperature=0.2)

    def __init__(
        self, backend: Backend, state_class: type[FragmentState], rng: np.random.Generator
    ) -> None:
        super().__init__(backend, state_class, rng)
        self.instances: list[_Instance] = []
        self.attempts = Attempts()
        self._restarting = threading.Lock()

    def compile(self) -> None:
        cities = np.arange(4)
        crossed = np.array([0, 2, 1, 3])
        tour = BestTour(crossed, lambda a, b: np.ones(len(a)), np.full((4, 2), NONE))
        tour.edges_at(cities)
        tour.merge(crossed, cities, slack=1)

    def add(
        self, points: Floats, tour: Ints, fixed: Ints = NO_EDGES, lengths: EdgeLengths | None = None
    ) -> None:
        super().add(points, tour)
        areas = self.state_class.areas(points.astype(np.float64))
        cycle = self.state_class.cycle_of(tour)
        partial = PartialTour.directed if self.state_class.problem.directed else PartialTour.of
        if lengths is None or len(cycle) != len(tour):  # the given one measures cities, not nodes
            lengths = areas.lengths
        best = BestTour(cycle, lengths, partial(len(points), fixed).links)
        self.instances.append(_Instance(areas, best, best.copy()))
        self.attempts.add_instance(rounds=len(points) // self.cities_per_round)

    def tours(self) -> list[Ints]:
        for instance in self.instances:
            instance.keep_gains()
        return [self.state_class.order_of(instance.best.order) for instance in self.instances]

    def begin(self, states: Sequence[FragmentState], rng: np.random.Generator) -> None:
        """A subclass may fix some edges of these areas, before the network completes them."""

    def round(self, owners: Ints, rng: np.random.Generator, deadline: Deadline) -> int:
        restarted_ends = self._restart_if_due(rng, deadline)
        jobs = []
        for owner in owners:
            instance = self.instances[owner]
            cities = len(instance.current.order) // self.state_class.nodes_per_city
            growth = min(max(cities, SMALL), LARGE) / SMALL
            size = round(growth * self.area_size(rng))
            inside = instance.areas.pick(instance.current.order, size, rng)
            if area := self._cut_open(instance.areas, instance.current, inside, rng):
                state, ends = area
                jobs.append((instance, state, ends))
        if states := [state for _, state, _ in jobs]:
            self.begin(states, rng)
            self.complete(states, rng, deadline)
        slack = self.slack * self.attempts.heat(self.time_left)
        self.attempts.rounds += len(owners)
        for instance, state, ends in jobs:
            instance.current.merge(ends, ends[state.partial.tour()], slack * rng.exponential())
            instance.rounds += 1
            if instance.rounds % (1 + len(instance.best.order) // CITIES_PER_MERGE) == 0:
                instance.keep_gains()
        return sum(len(ends) for *_, ends in jobs) + NEW_TOUR_WORK * restarted_ends

    def _cut_open(
        self, areas: Areas, tour: BestTour, nodes: Ints, rng: np.random.Generator
    ) -> tuple[FragmentState, Ints] | None:
        """The tour without its edges at these nodes, or None if that leaves no choice."""
        cycle, positions = tour.edges_at(nodes)
        if len(positions) <= self.state_class.nodes_per_city:
            return None
        open_ends, partial = cut(cycle, positions)
        return areas.state(open_ends, partial, rng)

    def _restart_if_due(self, rng: np.random.Generator, deadline: Deadline) -> int:
        """One thread makes the new tours, and counts their ends. The others go on meanwhile."""
        if not self._restarting.acquire(blocking=False):
            return 0
        try:
            now = self.time_left  # 0 for the few rounds that make a label, which never restart
            if now and self.attempts.is_over:
                return self._restart(now, rng, deadline)
            return 0
        finally:
            self._restarting.release()

    def _restart(self, now: float, rng: np.random.Generator, deadline: Deadline) -> int:
        ends = 0
        if self.attempts.next_is_last(now):
            for instance in self.instances:
                instance.keep_gains()
                instance.current = instance.best.copy()
        else:
            for instance, tour in zip(self.instances, self._new_tours(rng, deadline), strict=True):
                instance.keep_gains()
                instance.current = tour
                ends += len(tour.order)
        self.attempts.begin_next(now)
        return ends

    def _new_tours(self, rng: np.random.Generator, deadline: Deadline) -> list[BestTour]:
        """Rebuild each instance as one area, so that only its fixed edges stay."""
        tours = [instance.best.copy() for instance in self.instances]
        jobs = []
        for instance, tour in zip(self.instances, tours, strict=True):
            if area := self._cut_open(instance.areas, tour, tour.order, rng):
                state, ends = area
                jobs.append((tour, state, ends))
        if states := [state for _, state, _ in jobs]:
            self.backend.complete(states, self.new_tour_rule, rng, deadline, lambda _: None)
        for tour, state, ends in jobs:
            tour.replace(ends, ends[state.partial.tour()])
        return tours
