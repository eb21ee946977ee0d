"""Reconstruction for any problem. It knows only the problem's cost of a whole tour.

That cost need not be a sum over edges, so a rebuilt tour is taken or left as a whole.
"""

import threading

import numpy as np

from pointer_tsp.methods.multifragment.backend import Backend
from pointer_tsp.methods.multifragment.search.reconstruction import Reconstruction
from pointer_tsp.methods.multifragment.state import NO_EDGES, State
from pointer_tsp.methods.protocols import EdgeLengths
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.base import Problem
from pointer_tsp.problem.tours import legs_of
from pointer_tsp.support.deadline import Deadline

HEAT = 0.3  # at first the current tour may worsen by so many edges' share of its cost, on average


class _Search:
    """An instance's current tour and its best. Threads may share it."""

    def __init__(self, problem: Problem, points: Floats, tour: Ints) -> None:
        self.problem = problem
        self.points = points
        self.positions = problem.positions(points)
        self.current = self.best = tour
        self.cost = self.best_cost = self._cost_of(tour)
        self._lock = threading.Lock()

    def edges_outside_an_area(self, size: int, rng: np.random.Generator) -> Ints:
        """The current tour's edges, but for those at the `size` cities round a random stop."""
        edges = legs_of(self.current)
        centre = self.positions[rng.choice(edges[:, 0])]
        inside = np.argsort(np.linalg.norm(self.positions - centre, axis=1))[:size]
        return edges[~np.isin(edges, inside).any(axis=1)]

    def offer(self, tour: Ints, heat: float) -> None:
        cost = self._cost_of(tour)
        if cost == np.inf:
            return
        allowance = heat * abs(cost) / len(legs_of(tour))
        with self._lock:
            if cost <= self.cost + allowance:
                self.current = tour
                self.cost = cost
            if cost < self.best_cost:
                self.best = tour
                self.best_cost = cost

    def _cost_of(self, tour: Ints) -> float:
        """The cost is infinite if the tour is not feasible."""
        cost = float(self.problem.scored(self.points, tour))
        return np.inf if np.isnan(cost) else cost


class CostReconstruction(Reconstruction):
    area = (2, 30)
    noise = 1.0

    def __init__(
        self, backend: Backend, state_class: type[State], rng: np.random.Generator
    ) -> None:
        super().__init__(backend, state_class, rng)
        self.searches: list[_Search] = []

    def add(
        self, points: Floats, tour: Ints, fixed: Ints = NO_EDGES, lengths: EdgeLengths | None = None
    ) -> None:
        super().add(points, tour)
        self.searches.append(_Search(self.state_class.problem, points, tour))

    def tours(self) -> list[Ints]:
        return [search.best for search in self.searches]

    def round(self, owners: Ints, rng: np.random.Generator, deadline: Deadline) -> int:
        searches = [self.searches[owner] for owner in owners]
        states = [self._cut(search, rng) for search in searches]
        self.complete(states, rng, deadline)
        for search, state in zip(searches, states, strict=True):
            search.offer(state.padded_tour(), HEAT * self.time_left * rng.exponential())
        return sum(len(state.points) for state in states)

    def _cut(self, search: _Search, rng: np.random.Generator) -> State:
        """A state that grows a path takes the edges after the area only from their far end."""
        kept = search.edges_outside_an_area(round(self.area_size(rng)), rng)
        state = self.state_class.of(search.points)
        refused = kept[~state.fix(kept)]
        state.fix(refused[::-1])
        return state
