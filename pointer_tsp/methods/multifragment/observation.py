"""What the network gets: a graph of the open ends, and the name of each feature."""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from functools import cache
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.errors import InputError


class Node(IntEnum):
    """The features of an open end in the plane. Lengths are in units of the local spacing."""

    is_fragment_end = 0  # 1 if it has a mate, and else -1. Every problem has this first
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
    instances: Any  # (M,) int32: each node's instance, counted from 0
    positions: Any  # (M, 2): each node's place in its instance's unit square; 0 for a matrix


class Observation(_Arrays):
    """M open ends and E candidate edges, as arrays or as tensors.

    It may hold several instances side by side, and in training some padding, with no edge between.
    """

    node_features: ClassVar[tuple[str, ...]] = tuple(Node.__members__)
    edge_features: ClassVar[tuple[str, ...]] = tuple(Edge.__members__)

    @classmethod
    def of(
        cls,
        ends: Ints,
        mates: Ints,
        nodes: Floats,
        edges: Floats,
        directions: Floats,
        *,
        positions: Floats,
    ) -> Self:
        """The graph of one instance."""
        instances = np.zeros(len(mates), np.int32)
        return cls(ends, mates, nodes, edges, directions, instances, positions.astype(np.float32))

    def feature(self, name: str) -> Any:
        """(M,) or (E,): one column of `nodes` or of `edges`."""
        self._check([name])
        if name in self.node_features:
            return self.nodes[:, self.node_features.index(name)]
        return self.edges[:, self.edge_features.index(name)]

    def without(self, *names: str) -> Self:
        """The same graph, with these features at zero."""
        self._check(names)
        node_mask = np.array([name not in names for name in self.node_features], np.float32)
        edge_mask = np.array([name not in names for name in self.edge_features], np.float32)
        return self._replace(nodes=self.nodes * node_mask, edges=self.edges * edge_mask)

    def with_node_features(self, **features: Any) -> "Observation":
        """For a `State`: the same graph of arrays, with more features of each node."""
        names = (*self.node_features, *features)
        nodes = np.hstack([self.nodes, as_columns(features, len(self.nodes))])
        return observation_class(names, self.edge_features)(*self._replace(nodes=nodes))

    def with_edge_features(self, **features: Any) -> "Observation":
        """For a `State`: the same graph of arrays, with more features of each edge."""
        names = (*self.edge_features, *features)
        edges = np.hstack([self.edges, as_columns(features, len(self.edges))])
        return observation_class(self.node_features, names)(*self._replace(edges=edges))

    def with_edges(self, pairs: Any) -> "Observation":
        """For a `State`: the same nodes with other candidate edges (E, 2), and no edge features.

        Each pair counts once. One that joins a node to itself or to its mate is masked out.
        """
        ends = np.unique(np.sort(checked_pairs(pairs, len(self.nodes))), axis=0)
        first, second = ends.T
        ends = ends[(first != second) & (self.mates[first] != second)].astype(np.int32)
        graph = self._replace(
            ends=ends,
            edges=np.empty((len(ends), 0), np.float32),
            directions=directions_of(self.positions, ends),
        )
        return observation_class(self.node_features, ())(*graph)

    def _check(self, names: Sequence[str]) -> None:
        known = (*self.node_features, *self.edge_features)
        if unknown := [name for name in names if name not in known]:
            raise InputError(f"there is no feature {unknown[0]!r}; they are {', '.join(known)}")


@cache
def observation_class(nodes: tuple[str, ...], edges: tuple[str, ...]) -> type[Observation]:
    """The subclass whose features have these names."""
    if len({*nodes, *edges}) < len(nodes) + len(edges):
        raise InputError(f"each feature needs a name of its own: {', '.join(nodes + edges)}")
    return type("Observation", (Observation,), {"node_features": nodes, "edge_features": edges})


def as_columns(features: Mapping[str, Any], rows: int) -> Floats:
    """(rows, features), from a user's code. A feature may be one number for all rows."""
    columns = np.empty((rows, len(features)), np.float32)
    for column, (name, values) in enumerate(features.items()):
        if np.shape(values) not in ((), (rows,)):
            raise InputError(f"the feature {name} has shape {np.shape(values)}; wanted ({rows},)")
        columns[:, column] = values
    finite = np.isfinite(columns).all(axis=0)
    if not finite.all():
        raise InputError(f"the feature {list(features)[finite.argmin()]} is not finite")
    return columns


def checked_pairs(pairs: Any, nodes: int) -> Ints:
    """Candidate edges from a user's code. Compiled code would not notice a wrong one."""
    edges = np.asarray(pairs)
    if edges.shape[1:] != (2,) or not len(edges) or edges.dtype.kind not in "iu":
        raise InputError(
            f"the candidate edges have shape {edges.shape}; wanted whole numbers (E, 2), and at "
            "least one edge until the tour is finished"
        )
    if edges.min() < 0 or edges.max() >= nodes:
        raise InputError(f"the candidate edges must join nodes from 0 to {nodes - 1}")
    return edges.astype(np.int64)


def directions_of(positions: Floats, ends: Ints) -> Floats:
    """(E, 2): a vector along each edge, of length 1 for an edge of the mean length."""
    offsets = positions[ends[:, 1]] - positions[ends[:, 0]]
    lengths = np.linalg.norm(offsets, axis=1, keepdims=True)
    return (2 * offsets / (lengths + lengths.mean() + 1e-12)).astype(np.float32)


def side_by_side(graphs: Sequence[Observation]) -> Observation:
    """Several graphs of arrays as one."""
    shifted = []
    first_node = first_instance = np.int32(0)
    for graph in graphs:
        instances = graph.instances + first_instance
        ends = graph.ends + first_node
        mates = graph.mates + first_node
        shifted.append(graph._replace(ends=ends, mates=mates, instances=instances))
        first_node += len(graph.mates)
        first_instance = instances[-1] + 1
    return type(graphs[0])(*map(np.concatenate, zip(*shifted, strict=True)))
