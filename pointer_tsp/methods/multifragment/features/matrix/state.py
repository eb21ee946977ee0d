"""One rollout of the matrix network, on the host. City i is the nodes 2i and 2i + 1."""

import copy

import numpy as np

from pointer_tsp.methods.multifragment import Observation
from pointer_tsp.methods.multifragment.features.matrix.graph import observe_costs
from pointer_tsp.methods.multifragment.state import FragmentState
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.partial_tour import NONE, PartialTour
from pointer_tsp.problem.tours import as_cities, is_matrix


class MatrixState(FragmentState):
    """A partial tour of the nodes of `costs` (n, n), whose diagonal is from node 2i + 1 to 2i."""

    def __init__(self, costs: Floats, partial: PartialTour | None = None) -> None:
        self.points = np.ascontiguousarray(costs, np.float64)
        self.partial = partial or PartialTour.directed(len(costs))
        self._drop_inner_cities()

    @property
    def cities(self) -> Ints:
        """Each fragment's arriving node, and then its leaving node."""
        return self._ends

    @property
    def costs(self) -> Floats:
        """Between the fragments."""
        return self.points[self._ends[1::2, None] // 2, self._ends[::2] // 2]

    def copy(self) -> "MatrixState":
        twin = copy.copy(self)
        twin.partial = self.partial.copy()
        return twin

    def observe(self) -> Observation:
        return observe_costs(self.costs)

    def city_of(self, nodes: Ints) -> Ints:
        return nodes // 2

    def order_of(self, tour: Ints) -> Ints:
        return as_cities(tour)

    def _drop_inner_cities(self) -> None:
        mate = self.partial.mate
        arriving = 2 * np.flatnonzero(mate[::2] != NONE)
        self._ends, self._fragments = np.ravel([arriving, mate[arriving]], "F"), len(arriving)


def state_of(points: Floats, partial: PartialTour | None = None) -> FragmentState:
    """For points (n, 2) or costs (n, n)."""
    return (MatrixState if is_matrix(points) else FragmentState)(points, partial)


def whole_state(points: Floats, edges: Ints | None = None) -> FragmentState:
    """An instance with only these `edges` (k, 2) fixed, each from one city to another."""
    if not is_matrix(points):
        return FragmentState(points, PartialTour.of(len(points), edges))
    costs = np.where(np.eye(len(points), dtype=bool), 0.0, points)
    return MatrixState(costs, PartialTour.directed(len(points), edges))


def area_state(costs: Floats, ends: Ints, backwards: bool) -> tuple[MatrixState, Ints]:
    """The fragments whose open `ends` are in tour order, alone, and which of those each node is."""
    nodes = ends[::-1] if ends[0] % 2 else ends
    among = costs[nodes[1::2, None] // 2, nodes[::2] // 2]
    np.fill_diagonal(among, np.where(nodes[1::2] == nodes[::2] + 1, 0, among.diagonal()))
    if backwards:  # the same problem, with every way travelled in the other direction
        among, nodes = among.T[::-1, ::-1], nodes[::-1]
    return MatrixState(among), nodes
