"""A partial tour of a matrix. City i is the nodes 2i, for arriving, and 2i + 1, for leaving."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from pointer_tsp.methods.multifragment.batches import cut_up
from pointer_tsp.methods.multifragment.fragment_state import Areas, FragmentState, area_size
from pointer_tsp.methods.multifragment.observation import Observation
from pointer_tsp.methods.multifragment.state import NO_EDGES
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.partial_tour import NONE, PartialTour, cut
from pointer_tsp.problem.tours import as_cities, as_nodes
from pointer_tsp.problems.matrix.graph import observe_costs
from pointer_tsp.problems.matrix.labeller import complete
from pointer_tsp.problems.matrix.problem import MATRIX

LEAST_STAKE = 0.1  # of the candidates' mean cost. Even a free edge can be a mistake


class MatrixState(FragmentState):
    """The diagonal of its `points` is the cost from node 2i + 1 back to node 2i."""

    problem = MATRIX
    nodes_per_city = 2
    order_of = staticmethod(as_cities)
    cycle_of = staticmethod(as_nodes)

    def __init__(self, costs: Floats, partial: PartialTour) -> None:
        super().__init__(np.ascontiguousarray(costs, np.float64), partial)

    @classmethod
    def of(cls, points: Floats, edges: Ints = NO_EDGES) -> Self:
        costs = np.where(np.eye(len(points), dtype=bool), 0.0, points)
        return cls(costs, PartialTour.directed(len(points), edges))

    @property
    def costs(self) -> Floats:
        """The costs from each fragment's last city to each fragment's first."""
        return self.points[self.ends[1::2, None] // 2, self.ends[::2] // 2]

    def observe(self) -> Observation:
        return observe_costs(self.costs)

    def stakes(self, graph: Observation) -> Floats:
        leaving, arriving = self.city_of(self.ends[graph.ends]).T
        costs = np.maximum(self.points[leaving, arriving], 0)
        return costs + (LEAST_STAKE * costs.mean() or 1.0)

    def best_completion(self, label: Ints) -> Ints:
        return complete(self.points, self.partial.mate, label)

    def _open_ends(self) -> Ints:
        """Each fragment's arriving node, and then its leaving node."""
        mate = self.partial.mate
        arriving = 2 * np.flatnonzero(mate[::2] != NONE)
        return np.ravel([arriving, mate[arriving]], "F")

    @classmethod
    def areas(cls, points: Floats) -> Areas:
        return MatrixAreas(points, cls)

    @classmethod
    def training_states(
        cls, points: Floats, tour: Ints, rng: np.random.Generator
    ) -> list[tuple[Self, Ints]]:
        """The instance from its beginning, and perhaps an area of it. Either may run backwards."""
        size = len(points)
        cycle = as_nodes(tour)
        areas = [cycle]
        states = []
        if cities := area_size(size, rng):
            centre = rng.integers(size)
            inside = np.argsort(points[centre, tour] + points[tour, centre])[:cities]
            before_cuts = np.union1d(inside, (inside - 1) % size)
            ends, _ = cut(cycle, 2 * before_cuts + 1)
            areas.append(ends)
        for ends in areas:
            among = _among_fragments(points, ends, rng)[0]
            order = rng.permutation(len(among))  # so that ties give nothing of the label away
            state = cls(among[order[:, None], order], PartialTour.directed(len(among)))
            states.append((state, as_nodes(np.argsort(order))))
        return states

    @staticmethod
    def packed(instances: Sequence[Floats]) -> dict[str, np.ndarray]:
        return {"costs": np.concatenate(instances, axis=None)}

    @staticmethod
    def unpacked(arrays: Mapping[str, np.ndarray], cities: Ints) -> list[Floats]:
        flat = cut_up(arrays["costs"], cities**2)
        return [costs.reshape(size, size) for costs, size in zip(flat, cities, strict=True)]


class MatrixAreas(Areas):
    def __init__(self, costs: Floats, state_class: type[MatrixState]) -> None:
        self.costs = costs
        self.state_class = state_class

    def pick(self, cycle: Ints, size: int, rng: np.random.Generator) -> Ints:
        """Both nodes of the cities that are nearest to a random one, there and back."""
        costs = self.costs
        centre = rng.integers(len(self.costs))
        return as_nodes(np.argsort(costs[centre] + costs[:, centre])[: min(size, len(costs) - 1)])

    def state(
        self, ends: Ints, partial: PartialTour, rng: np.random.Generator
    ) -> tuple[FragmentState, Ints]:
        among, nodes = _among_fragments(self.costs, ends, rng)
        return self.state_class(among, PartialTour.directed(len(among))), nodes

    def lengths(self, first: Ints, second: Ints) -> Floats:
        leaving = np.where(first % 2, first, second)
        return self.costs[leaving // 2, (first + second - leaving) // 2]


def _among_fragments(costs: Floats, ends: Ints, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """The costs among the fragments whose open `ends` are in tour order, and their nodes."""
    nodes = ends[::-1] if ends[0] % 2 else ends
    among = costs[nodes[1::2, None] // 2, nodes[::2] // 2]
    np.fill_diagonal(among, np.where(nodes[1::2] == nodes[::2] + 1, 0, among.diagonal()))
    if rng.random() < 0.5:  # the same problem, with every way travelled in the other direction
        return among.T[::-1, ::-1], nodes[::-1]
    return among, nodes
