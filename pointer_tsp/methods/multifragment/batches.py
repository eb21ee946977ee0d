"""One part of a training batch: a few consecutive steps of several instances.

The part is one graph, of all its steps side by side, with a label and a weight for each edge. The
network runs over the steps in turn, so that each can have the memory of the one before.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pointer_tsp.methods.multifragment.memory import Memory, Sources, StepInput, joined, shifted
from pointer_tsp.methods.multifragment.observation import side_by_side
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.problem.partial_tour import NONE

EDGES_PER_END = 4.2  # about what a graph has
SHRINKAGE = 0.75  # a step has room for this share of the ends of the step before
PADDING = -1  # the label of an edge that is none
# These arrays have a row for each node. All the others have one for each edge.
_OF_NODES = ("mates", "nodes", "instances", "positions", "node_sources", "node_memory")


class Capacity(NamedTuple):
    """The shape of a step that XLA compiles for. The last node is always padding."""

    nodes: int
    edges: int

    @classmethod
    def of(cls, ends: int, step: int = 0) -> "Capacity":
        """For a part that begins with so many ends."""
        ends = round(ends * SHRINKAGE**step)
        return cls(ends + 1, round(EDGES_PER_END * ends))


class Part(dict[str, np.ndarray]):
    """The arrays that `Steps.packed` gives. Numba may have run the network over them already."""

    recording: Any = None  # if so, what it kept for the gradient


class Steps:
    """A part in the making. `widths` are those of the network's memory."""

    def __init__(self, widths: tuple[int, int]) -> None:
        self.widths = widths
        self.inputs: list[StepInput] = []
        self.labels: list[np.ndarray] = []
        self.weights: list[np.ndarray] = []  # of the edges in the loss
        self._firsts: dict[int, tuple[int, int]] = {}  # each instance's first node and first edge

    def add(self, inputs: Mapping[int, StepInput], labels: Mapping[int, np.ndarray]) -> StepInput:
        """The next step of some instances, by their numbers. Each was in the step before.

        Returns their joint input. After the first step its sources are rows of the whole step
        before, and its memory is the caller's to fill in.
        """
        if not self.inputs:
            whole = joined(list(inputs.values()), self.widths)
        else:
            nodes = [shifted(x.sources.nodes, self._firsts[k][0]) for k, x in inputs.items()]
            edges = [shifted(x.sources.edges, self._firsts[k][1]) for k, x in inputs.items()]
            graph = side_by_side([given.graph for given in inputs.values()])
            sources = Sources(np.concatenate(nodes), np.concatenate(edges))
            whole = StepInput(graph, self.inputs[0].memory, sources)
        first_node = first_edge = 0
        for number, given in inputs.items():
            self._firsts[number] = first_node, first_edge
            first_node += len(given.graph.nodes)
            first_edge += len(given.graph.edges)
        self.inputs.append(whole)
        self.labels.append(np.concatenate([labels[k] for k in inputs], dtype=np.float32))
        self.weights.append(np.ones_like(self.labels[-1]))
        return whole

    def weigh(self, weights: Sequence[np.ndarray]) -> None:
        """Give the last step's edges these weights, and not 1. Each instance has one array."""
        self.weights[-1] = np.concatenate(weights, dtype=np.float32)

    def packed(self, count: int, ends: int | None = None) -> Part:
        """As `count` steps, of which the last may be empty. With `ends`, each is padded for XLA."""
        steps = [self._arrays(step) for step in range(len(self.inputs))]
        empty_step = {name: array[:0] for name, array in steps[-1].items()}
        steps += [empty_step] * (count - len(steps))
        if any(self.widths):
            steps[0] = steps[0] | self._first_memory()
        if ends is not None:
            steps = _padded(steps, ends)
        node_counts = np.array([len(step["nodes"]) for step in steps], np.int32)
        firsts = np.cumsum(node_counts, dtype=np.int32) - node_counts
        instance_counts = [step["instances"].max(initial=-1) + 1 for step in steps]
        first_instances = np.cumsum([0, *instance_counts[:-1]], dtype=np.int32)
        part = Part(steps[0])
        for name in self._arrays(0):
            arrays = [step[name] for step in steps]
            if name in ("ends", "mates"):
                arrays = list(map(np.add, arrays, firsts))
            if name == "instances":
                arrays = list(map(np.add, arrays, first_instances))
            part[name] = np.concatenate(arrays)
        if any(self.widths):
            part["node_counts"] = node_counts
            part["edge_counts"] = np.array([len(step["edges"]) for step in steps], np.int32)
        return part

    def _arrays(self, step: int) -> dict[str, np.ndarray]:
        graph, _, sources = self.inputs[step]
        arrays = graph._asdict() | {"labels": self.labels[step], "weights": self.weights[step]}
        if any(self.widths):
            arrays |= {"node_sources": sources.nodes, "edge_sources": sources.edges}
        return arrays

    def _first_memory(self) -> dict[str, np.ndarray]:
        """What the first step remembers, in the order of its own rows, which fixes its shape."""
        _, memory, sources = self.inputs[0]
        arrays = {}
        for kind, states, rows in zip(("node", "edge"), memory, sources, strict=True):
            known = np.flatnonzero(rows != NONE)
            arrays[f"{kind}_memory"] = np.zeros((len(rows), states.shape[1]), np.float32)
            arrays[f"{kind}_memory"][known] = states[rows[known]]
            arrays[f"{kind}_sources"] = np.arange(len(rows), dtype=np.int32)
        return arrays


def _padded(steps: list[dict[str, np.ndarray]], ends: int) -> list[dict[str, np.ndarray]]:
    """If a step is too large, all get one multiple of their room, so that there are few shapes."""
    capacities = [Capacity.of(ends, number) for number in range(len(steps))]
    times = 1
    for step, room in zip(steps, capacities, strict=True):
        for_nodes = math.ceil((len(step["nodes"]) + 1) / room.nodes)  # one more is padding
        for_edges = math.ceil(len(step["edges"]) / max(1, room.edges))
        times = max(times, for_nodes, for_edges)
    padded: list[dict[str, np.ndarray]] = [{} for _ in steps]
    for step, room, result in zip(steps, capacities, padded, strict=True):
        nodes = times * room.nodes
        edges = times * max(1, room.edges)
        paddings = {"ends": nodes - 1, "mates": nodes - 1, "labels": PADDING}
        paddings["instances"] = step["instances"].max(initial=-1) + 1  # it is one more instance
        for name, array in step.items():
            padding = paddings.get(name, 0)
            rows = nodes if name in _OF_NODES else edges
            result[name] = np.full((rows, *array.shape[1:]), padding, array.dtype)
            result[name][: len(array)] = array
    return padded


def cut_up(array: np.ndarray, sizes: Sequence[int] | Ints) -> list[np.ndarray]:
    return np.split(array, np.cumsum(sizes)[:-1])


def steps_of(part: Mapping[str, Any], seen: Any, split: Any) -> list[StepInput]:
    """Take a part apart again. `split(x, sizes)` cuts an array or a tensor into such pieces.

    `seen` is the class of its graphs. Only the first step's memory is the right one.
    """
    pieces = {}
    for name in (*seen._fields, "node_sources", "edge_sources"):
        counts = part["node_counts"] if name in _OF_NODES else part["edge_counts"]
        pieces[name] = split(part[name], counts)
    memory = Memory(part["node_memory"], part["edge_memory"])
    inputs = []
    first_node = 0
    for step in range(len(pieces["nodes"])):
        graph = seen(*(pieces[name][step] for name in seen._fields))
        graph = graph._replace(
            ends=graph.ends - first_node,
            mates=graph.mates - first_node,
            instances=graph.instances - graph.instances[:1],
        )
        sources = Sources(pieces["node_sources"][step], pieces["edge_sources"][step])
        inputs.append(StepInput(graph, memory, sources))
        first_node += part["node_counts"][step]
    return inputs
