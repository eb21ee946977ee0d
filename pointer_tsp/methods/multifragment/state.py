"""One rollout of the multi-fragment network, on the host: what it sees, and what a step fixes."""

import copy

import numpy as np

from pointer_tsp.methods.multifragment import CURVES, GRID, SPREAD, Observation, StepRule
from pointer_tsp.methods.multifragment.cpu.observe import observe
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.partial_tour import NONE, PartialTour
from pointer_tsp.problem.tours import normalised


class FragmentState:
    """A partial tour of `points` (n, 2), with its open ends in order along each curve."""

    def __init__(self, points: Floats, partial: PartialTour | None = None) -> None:
        self.points = np.round(normalised(points) * GRID)
        self.partial = partial or PartialTour.of(len(points))
        cells = self.points.astype(np.int64) + np.arange(CURVES)[:, None, None] * (GRID // CURVES)
        for bits, mask in SPREAD:
            cells = (cells | cells << bits) & mask
        self._curves = np.argsort(2 * cells[..., 1] + cells[..., 0], kind="stable")
        self._numbers = np.empty(len(points), np.int64)  # of the open ends, as nodes
        self._drop_inner_cities()

    @property
    def cities(self) -> Ints:
        """The open ends, in the order of an observation's nodes."""
        return self._curves[0]

    @property
    def edges_left(self) -> int:
        """How many edges the network has yet to choose. The one that closes the tour is forced."""
        return self._fragments - 1

    def copy(self) -> "FragmentState":
        twin = copy.copy(self)
        twin.partial, twin._numbers = self.partial.copy(), self._numbers.copy()
        return twin

    def observe(self) -> Observation:
        cities, numbers = self.cities, self._numbers
        numbers[cities] = np.arange(len(cities))
        mates = numbers[self.partial.mate[cities]]
        return observe(self.points[cities], mates, numbers[self._curves])

    def city_of(self, nodes: Ints) -> Ints:
        """In the plane, each node of the partial tour is a city."""
        return nodes

    def order_of(self, tour: Ints) -> Ints:
        return tour

    def choose(
        self, logits: Floats, rule: StepRule, rng: np.random.Generator | None = None
    ) -> Ints:
        """The numbers of the edges that a step tries to fix, surest first."""
        priorities = logits
        if rule.temperature and rng:
            priorities = logits + rule.temperature * rng.gumbel(size=len(logits))
        ranking = np.argsort(-priorities, kind="stable")
        wanted = logits[ranking] > rule.certain
        wanted[: max(1, int(rule.share * self.edges_left + 0.5))] = True
        return ranking[wanted]

    def fix(self, edges: Ints) -> np.ndarray:
        """Fix those of `edges` (k, 2), between cities, that keep a tour possible. Returns which."""
        added = self.partial.fix(edges)
        self._drop_inner_cities()
        return added

    def _drop_inner_cities(self) -> None:
        mates = self.partial.mate[self._curves]
        self._fragments = int(np.count_nonzero(mates[0] >= self._curves[0]))
        self._curves = self._curves[mates != NONE].reshape(CURVES, -1)
