"""Several graphs as one part of a batch, padded for XLA to one of a few shapes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pointer_tsp.methods.multifragment.observation import Observation, side_by_side

EDGES_PER_END = 4.2  # about what a graph has
PADDING = -1  # the label of an edge that is none


class Capacity(NamedTuple):
    """The shape that XLA compiles for. The last node is always padding."""

    nodes: int
    edges: int

    @classmethod
    def of(cls, ends: int) -> "Capacity":
        return cls(ends + 1, round(EDGES_PER_END * ends))


def packed(
    graphs: Sequence[Observation], labels: Sequence[np.ndarray], capacity: Capacity | None = None
) -> dict[str, np.ndarray]:
    """One graph of them all, with a label for each edge."""
    graph = side_by_side(graphs)
    part = graph._asdict() | {"labels": np.concatenate(labels, dtype=np.float32)}
    if capacity is None:
        return part
    # A graph that is too large by itself gets a multiple, so that there are few shapes.
    times = max(len(graph.mates) // capacity.nodes, (len(graph.ends) - 1) // capacity.edges) + 1
    nodes, edges = times * capacity.nodes, times * capacity.edges
    for name, array in part.items():
        padding = {"ends": nodes - 1, "mates": nodes - 1, "labels": PADDING}.get(name, 0)
        rows = nodes if name in ("mates", "nodes") else edges
        part[name] = np.full((rows, *array.shape[1:]), padding, array.dtype)
        part[name][: len(array)] = array
    return part
