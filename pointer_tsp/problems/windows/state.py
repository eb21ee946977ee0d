"""A partial tour with time windows. Its `points` are the table that table.py describes."""

import math
from typing import Self

import numpy as np

from pointer_tsp.methods.multifragment.fragment_state import FragmentState
from pointer_tsp.methods.multifragment.observation import Observation
from pointer_tsp.methods.multifragment.settings import StepRule
from pointer_tsp.methods.multifragment.state import NO_EDGES
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.partial_tour import NONE, PartialTour
from pointer_tsp.problem.tours import from_city_zero, normalised
from pointer_tsp.problem.windows import distances_among
from pointer_tsp.problems.windows import WindowsObservation
from pointer_tsp.problems.windows.areas import backwards, cut_area, table_of
from pointer_tsp.problems.windows.graph import observe
from pointer_tsp.problems.windows.labeller import complete
from pointer_tsp.problems.windows.mask import join_in_turn
from pointer_tsp.problems.windows.narrowing import narrowed
from pointer_tsp.problems.windows.problem import WINDOWS
from pointer_tsp.problems.windows.table import CLOSES, OPENS
from pointer_tsp.support.errors import InputError

CITIES_PER_AREA = 7  # labels are slow to make, so each also gives an area for so many cities
# With tight windows the network is certain of most edges at once. A step takes no more than this
# share of those left, so that the windows are narrowed again before the least sure ones.
MOST_CERTAIN = 0.5


class WindowsState(FragmentState):
    problem = WINDOWS
    # The open ends' rows, as `observe` has narrowed them. Only `fix` takes them in, so that
    # observing again, as after a checkpoint, gives the same graph.
    _observed: Floats | None = None

    def __init__(self, table: Floats, partial: PartialTour) -> None:
        super().__init__(np.array(table, np.float64, order="C"), partial)

    @classmethod
    def of(cls, points: Floats, edges: Ints = NO_EDGES) -> Self:
        if len(edges):
            raise InputError("--model=windows takes no fixed edges, and makes no open path")
        return cls(table_of(points), PartialTour.of(len(points)))

    @classmethod
    def of_area(cls, table: Floats, mate: Ints) -> Self:
        """Each fragment is one edge."""
        links = np.full((len(mate), 2), NONE)
        links[:, 0] = np.where(mate == np.arange(len(mate)), NONE, mate)
        return cls(table, PartialTour(mate.copy(), links))

    def copy(self) -> Self:
        twin = super().copy()
        twin.points = self.points.copy()
        return twin

    def _open_rows(self) -> tuple[Floats, Ints]:
        """The table of the open ends alone, and each one's mate among them."""
        return self.points[self.ends], self.ends.searchsorted(self.partial.mate[self.ends])

    def observe(self) -> Observation:
        table, mate = self._open_rows()
        distances = distances_among(table)
        table = narrowed(table, mate, distances)
        ends, nodes, edges, directions = observe(table, mate, distances)
        self._observed = table
        positions = normalised(self.points[:, :2])[self.ends]
        return WindowsObservation.of(
            ends, mate.astype(np.int32), nodes, edges, directions, positions=positions
        )

    def best_completion(self, label: Ints) -> Ints:
        return complete(self.points, self.partial.mate, label)

    def choose(
        self,
        graph: Observation,
        logits: Floats,
        rule: StepRule,
        rng: np.random.Generator | None = None,
    ) -> Ints:
        most = math.ceil(max(rule.share, MOST_CERTAIN) * self.edges_left)
        return super().choose(graph, logits, rule, rng)[:most]

    def fix(self, edges: Ints) -> np.ndarray:
        table, mate = self._open_rows()
        if self._observed is not None:
            table = self._observed.copy()
            self._observed = None
        added = join_in_turn(table, mate, distances_among(table), self.ends.searchsorted(edges))
        self.points[self.ends] = table
        super().fix(edges[added])
        return added

    def tour(self) -> Ints:
        """In the direction that is less late."""
        tour = self.partial.tour()
        spare = self.points[self.ends, CLOSES] - self.points[self.ends, OPENS]
        head = self.ends[spare.argmax()]
        closes_there = tour[np.flatnonzero(tour == head)[0] - 1] == self.partial.mate[head]
        return tour if closes_there else np.roll(tour[::-1], 1)

    @classmethod
    def training_states(
        cls, points: Floats, tour: Ints, rng: np.random.Generator
    ) -> list[tuple[Self, Ints]]:
        """The whole instance, and areas of it, with time running either way."""
        states = []
        table = table_of(points)
        tour = from_city_zero(tour)
        distances = distances_among(table)
        for seen, order in (table, tour), (backwards(table), np.roll(tour[::-1], 1)):
            states.append((cls(seen, PartialTour.of(len(seen))), order))
            for _ in range(len(tour) // CITIES_PER_AREA):
                area, mate, _ = cut_area(seen, distances, order, int(rng.integers(order.size)), rng)
                shuffle = rng.permutation(len(mate))  # so that ties give nothing of the label away
                numbers = np.argsort(shuffle)
                states.append((cls.of_area(area[shuffle], numbers[mate[shuffle]]), numbers))
        return [(state, cycle) for state, cycle in states if state.edges_left > 1 or len(tour) < 4]
