"""What the network gets: a graph of the open ends, and the name of each feature."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from pointer_tsp.support.errors import InputError


class Node(IntEnum):
    """The features of an open end in the plane. Lengths are in units of the local spacing."""

    is_fragment_end = 0  # 1, or -1 for a free city. Every problem has this first
    nearest = 1  # the distances to the three nearest ends
    second_nearest = 2
    third_nearest = 3
    mate_distance = 4
    mate_x = 5  # the way to its mate
    mate_y = 6
    ends_left = 7  # in its instance; large when they are few
    crowding = 8  # its own spacing, against its neighbours'
    spacing = 9  # the local spacing, against the instance's


class Edge(IntEnum):
    """The features of a candidate edge in the plane."""

    length = 0
    log_length = 1
    reduced_length = 2  # less what its ends must expect to pay anyway
    global_length = 3  # in units of the instance's spacing
    low_rank = 4  # among the neighbours of its two ends: the better rank, and the worse
    high_rank = 5
    detour = 6  # what the shortest way through a third end adds
    spacing_contrast = 7  # between its two ends
    is_nearest = 8  # of either end


class _Arrays(NamedTuple):
    ends: Any  # (E, 2) int32: the two nodes of each edge
    mates: Any  # (M,) int32: the other end of each node's fragment; itself for a free city
    nodes: Any  # (M, node features)
    edges: Any  # (E, edge features)
    directions: Any  # (E, 2): from the first node towards the second, shorter than 2


class Observation(_Arrays):
    """M open ends and E candidate edges, as arrays or as tensors.

    It may hold several instances side by side, and in training some padding, with no edge between.
    """

    node_features: ClassVar[tuple[str, ...]] = tuple(Node.__members__)
    edge_features: ClassVar[tuple[str, ...]] = tuple(Edge.__members__)

    def feature(self, name: str) -> Any:
        """(M,) or (E,): one column of `nodes` or of `edges`."""
        self._check([name])
        if name in self.node_features:
            return self.nodes[:, self.node_features.index(name)]
        return self.edges[:, self.edge_features.index(name)]

    def without(self, *names: str) -> Self:
        """The same graph, with these features at zero."""
        self._check(names)
        nodes, edges = (
            np.array([name not in names for name in features], np.float32)
            for features in (self.node_features, self.edge_features)
        )
        return self._replace(nodes=self.nodes * nodes, edges=self.edges * edges)

    def _check(self, names: Sequence[str]) -> None:
        known = (*self.node_features, *self.edge_features)
        if unknown := [name for name in names if name not in known]:
            raise InputError(f"there is no feature {unknown[0]!r}; they are {', '.join(known)}")


def side_by_side(graphs: Sequence[Observation]) -> Observation:
    """Several graphs of arrays as one."""
    firsts = np.cumsum([0, *(len(graph.mates) for graph in graphs[:-1])], dtype=np.int32)
    shifted = (
        graph._replace(ends=graph.ends + first, mates=graph.mates + first)
        for graph, first in zip(graphs, firsts, strict=True)
    )
    return type(graphs[0])(*map(np.concatenate, zip(*shifted, strict=True)))
