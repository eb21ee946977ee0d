"""A symmetric cycle problem of any size, whose costs are computed on demand."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pointer_tsp.classical.search.graph import NO_CITY
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.distances import Metric, distance
from pointer_tsp.problem.tours import as_cities, as_nodes
from pointer_tsp.support.deadline import Deadline
from pointer_tsp.support.kernels import inner_loop


@inner_loop
def _fill(metric: int, data: Floats, directed: bool, ends: Ints, others: Ints, out: Floats) -> None:
    """Write the cost from ends[i] to others[i, j] to out[i, j]. One row of others serves all."""
    for i in range(out.shape[0]):
        row = others[min(i, len(others) - 1)]
        for j in range(out.shape[1]):
            a, b = ends[i], row[j]
            if directed:
                if a != b and a % 2 == b % 2:
                    out[i, j] = np.inf
                    continue
                a, b = (a // 2, b // 2) if a % 2 else (b // 2, a // 2)
            free = a == b or max(a, b) >= len(data)
            out[i, j] = 0.0 if free else distance(metric, data, a, b)


@dataclass(frozen=True, eq=False)
class Circuit:
    """Nodes to be joined in one shortest cycle that contains the fixed edges.

    A city past the end of `data` costs nothing to reach: it joins the two ends of an open path.
    If `directed`, city i is two nodes with a fixed edge between them, 2i for arriving and 2i + 1
    for leaving, and an edge between two nodes of one kind is infinitely long. If `paired`,
    nodes 2i and 2i + 1 are the ends of a pen stroke, and the fixed edge between them is free.
    """

    metric: Metric
    data: Floats  # as in Instance
    fixed: Ints  # (nodes, 2), as in Graph
    plane: Floats | None  # (nodes, 2) or (nodes, 3) positions that tell roughly what is near what
    directed: bool = False
    integral: bool = False  # whether every cost is a whole number
    paired: bool = False

    @classmethod
    def planar(cls, points: Floats) -> "Circuit":
        data = np.array(points, dtype=np.float64, order="C")
        return cls(Metric.EUCLIDEAN, data, np.full((len(data), 2), NO_CITY), data)

    @classmethod
    def one_way(cls, costs: Floats) -> "Circuit":
        """The directed one of costs (n, n)."""
        fixed = np.full((2 * len(costs), 2), NO_CITY)
        fixed[:, 0] = np.arange(len(fixed)) ^ 1
        return cls(Metric.MATRIX, np.array(costs, np.float64, order="C"), fixed, None, True)

    def tour_of(self, order: Ints) -> Ints:
        """From cities to nodes."""
        return as_nodes(order) if self.directed else order

    def order_of(self, tour: Ints) -> Ints:
        return as_cities(tour) if self.directed else tour

    @property
    def size(self) -> int:
        return len(self.fixed)

    @cached_property
    def spread(self) -> float:
        """In a matrix, how far a city's usual cost exceeds its least: what a choice is worth."""
        if self.metric != Metric.MATRIX or len(self.data) < 3:
            return 0.0
        rows = np.sort(self.data[:: 1 + len(self.data) // 50])[:, 1:]  # without the diagonal
        return float(np.median(rows[:, rows.shape[1] // 2] - rows[:, 0]))

    def costs(self, ends: Ints, others: Ints) -> Floats:
        """The cost of the edge from each end to the node beside it in `others`."""
        return self._table(ends, others[:, None])[:, 0]

    def block(self, rows: Ints, columns: Ints) -> Floats:
        """The cost from each of `rows` to each of `columns`."""
        return self._table(rows, columns[None])

    def matrix(self, nodes: Ints, deadline: Deadline) -> Floats:
        matrix = np.empty((len(nodes), len(nodes)))
        for rows in deadline.slices(len(nodes), len(nodes)):
            self._table(nodes[rows], nodes[None], out=matrix[rows])
        return matrix

    def length(self, tour: Ints) -> float:
        return float(self.costs(tour, np.roll(tour, -1)).sum())

    def are_fixed(self, ends: Ints, others: Ints) -> np.ndarray:
        return (self.fixed[ends, 0] == others) | (self.fixed[ends, 1] == others)

    def are_free(self, nodes: Ints) -> np.ndarray:
        """Which nodes belong to the city that joins the ends of an open path."""
        nodes_per_city = 2 if self.directed else 1
        return nodes >= len(self.data) * nodes_per_city

    def _table(self, ends: Ints, others: Ints, out: Floats | None = None) -> Floats:
        out = np.empty((len(ends), others.shape[1])) if out is None else out
        ends = np.ascontiguousarray(ends, np.int64)
        others = np.ascontiguousarray(others, np.int64)
        _fill(int(self.metric), self.data, self.directed, ends, others, out)
        if self.paired:
            out[ends[:, None] ^ 1 == others] = 0.0
        return out
