"""What the network hands from one decoding step to the next.

A step ends with a state for each open end and each candidate edge: its `Memory`. The next step has
a new graph, in which most of those ends and edges occur again, under other numbers. `Sources` says
where each of them was before.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pointer_tsp.methods.multifragment.observation import Observation, side_by_side
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.partial_tour import NONE
from pointer_tsp.support.kernels import kernel


class Memory(NamedTuple):
    """The normalised states after a step's last layer, as arrays or as tensors."""

    nodes: Any  # (M, hidden_dim)
    edges: Any  # (E, EDGE_WIDTH)


class Sources(NamedTuple):
    """For each node and each edge of a graph, its row in the last `Memory`, or NONE."""

    nodes: Any  # (M,) int32
    edges: Any  # (E,) int32


class StepInput(NamedTuple):
    graph: Observation
    memory: Memory
    sources: Sources


class StepOutput(NamedTuple):
    logits: Any  # (E,)
    memory: Memory


# Before the first step, and after every step of a network with no memory.
BLANK = Memory(np.empty((0, 0), np.float32), np.empty((0, 0), np.float32))
NO_SOURCES = Sources(np.empty(0, np.int32), np.empty(0, np.int32))  # a blank memory needs none


def first_input(graph: Observation) -> StepInput:
    """The graph, with nothing to remember."""
    sources = (np.full(len(rows), NONE, np.int32) for rows in (graph.nodes, graph.edges))
    return StepInput(graph, BLANK, Sources(*sources))


@kernel
def find_sources(
    size: int, old_ends: Ints, old_edges: Ints, ends: Ints, edges: Ints
) -> tuple[Ints, Ints]:
    """The arrays of `Sources`, from two graphs of a partial tour with `size` nodes.

    `ends` (M,) says which of those nodes a graph has. Its `edges` (E, 2) count along its `ends`.
    """
    old_rows = np.full(size, NONE, np.int32)
    for row in range(len(old_ends)):
        old_rows[old_ends[row]] = row
    node_sources = np.empty(len(ends), np.int32)
    for row in range(len(ends)):
        node_sources[row] = old_rows[ends[row]]

    # Chain the old edges that have the same lower node, so that each search is short.
    chain_start = np.full(len(old_ends), NONE, np.int32)
    chain_next = np.empty(len(old_edges), np.int32)
    for edge in range(len(old_edges)):
        lower = min(old_edges[edge, 0], old_edges[edge, 1])
        chain_next[edge] = chain_start[lower]
        chain_start[lower] = edge
    edge_sources = np.empty(len(edges), np.int32)
    for edge in range(len(edges)):
        a, b = node_sources[edges[edge, 0]], node_sources[edges[edge, 1]]
        old = NONE if min(a, b) == NONE else chain_start[min(a, b)]
        while old != NONE and max(old_edges[old, 0], old_edges[old, 1]) != max(a, b):
            old = chain_next[old]
        edge_sources[edge] = old
    return node_sources, edge_sources


def shifted(sources: Ints, rows: int) -> Ints:
    """The same sources, once so many other rows stand before theirs."""
    return np.where(sources == NONE, sources, sources + np.int32(rows))


def joined(inputs: Sequence[StepInput], widths: tuple[int, int]) -> StepInput:
    """The inputs of several instances as one. `widths` are those of the network's `Memory`."""
    node_width, edge_width = widths
    nodes, node_sources = _stacked([(x.memory.nodes, x.sources.nodes) for x in inputs], node_width)
    edges, edge_sources = _stacked([(x.memory.edges, x.sources.edges) for x in inputs], edge_width)
    graph = side_by_side([given.graph for given in inputs])
    return StepInput(graph, Memory(nodes, edges), Sources(node_sources, edge_sources))


def _stacked(memories: Sequence[tuple[Floats, Ints]], width: int) -> tuple[Floats, Ints]:
    """From each instance's states and sources to one table of states, and the sources in it."""
    tables: list[Floats] = [np.empty((0, width), np.float32)]
    all_sources = []
    first_row = 0
    for states, sources in memories:
        all_sources.append(shifted(sources, first_row))
        first_row += len(states)
        if len(states):  # a blank memory does not have the width
            tables.append(states)
    return np.concatenate(tables), np.concatenate(all_sources)


def separated(output: StepOutput, graphs: Sequence[Observation]) -> list[StepOutput]:
    """Each graph's share of the output for all of them side by side."""
    outputs = []
    first_node = first_edge = 0
    for graph in graphs:
        nodes = slice(first_node, first_node + len(graph.nodes))
        edges = slice(first_edge, first_edge + len(graph.edges))
        memory = Memory(output.memory.nodes[nodes], output.memory.edges[edges])
        outputs.append(StepOutput(output.logits[edges], memory))
        first_node = nodes.stop
        first_edge = edges.stop
    return outputs
