"""Unfinished instances that the multi-fragment network learns on, each with its label.

The scores of the training pass itself take each instance a step further, so the network learns in
the states that it reaches (DAgger) without any rollout. The label is the best tour that the edges
fixed so far still allow: it stays while the network agrees with it, and is otherwise found again.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pointer_tsp.classical.labels import directed_label, label
from pointer_tsp.classical.search.graph import planar_graph
from pointer_tsp.classical.search.kicks import improve
from pointer_tsp.methods.multifragment import Observation, StepRule
from pointer_tsp.methods.multifragment.features.matrix.state import (
    MatrixState,
    area_state,
    state_of,
)
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.partial_tour import NONE, PartialTour, cut
from pointer_tsp.problem.tours import as_nodes, is_matrix, turned

SHARES = (0.1, 0.45)  # of its edges, that an instance fixes in a step
CUT_CHANCE = 0.5  # that an instance also gives an area cut from its tour, as in reconstruction
EDGES_PER_END = 4.2  # about what a graph has
CANDIDATES = 8  # for each city, in the search for a new label


class Example:
    """A partial tour, its best completion, and the share of its edges to fix in a step.

    For a matrix, both tours are of its nodes, two for each city.
    """

    def __init__(self, points: Floats, partial: PartialTour, tour: Ints, share: float) -> None:
        self.state, self.share = state_of(points, partial), share
        self.tour = tour[partial.mate[tour] != NONE]  # the open ends alone

    @cached_property
    def graph(self) -> Observation:
        return self.state.observe()

    @property
    def finished(self) -> bool:
        return len(self.state.cities) <= 3  # from here on, all choices give the same tour

    def labels(self) -> np.ndarray:
        """Whether each edge of the graph is in the best tour."""
        places = np.empty(len(self.state.partial.mate), np.int64)
        places[self.tour] = np.arange(len(self.tour))
        first, second = places[self.state.cities[self.graph.ends]].T
        apart = np.abs(first - second)
        return (apart == 1) | (apart == len(self.tour) - 1)

    def advance(self, logits: Floats, own_states: bool) -> None:
        """Fix the surest edges: any, in its own states, and otherwise those of the label."""
        state, right = self.state, self.labels()
        edges = state.cities[self.graph.ends]
        if not own_states:
            edges, logits, right = edges[right], logits[right], right[right]
            if not len(edges):  # the label's remaining edges are all too long for the graph
                edges = np.column_stack([self.tour, np.roll(self.tour, 1)])
                logits, right = np.zeros(len(edges)), np.ones(len(edges), bool)
                logits[state.partial.mate[edges[:, 0]] == edges[:, 1]] = -np.inf
        chosen = state.choose(logits, StepRule.of(self.share))
        added = state.fix(edges[chosen])
        del self.graph
        self.tour = self.tour[state.partial.mate[self.tour] != NONE]
        if not right[chosen[added]].all() and not self.finished:
            if isinstance(state, MatrixState):
                self.tour = best_directed_completion(state, self.tour)
            else:
                self.tour = best_completion(state.points, state.partial.mate, self.tour)


def best_completion(points: Floats, mate: Ints, ends: Ints) -> Ints:
    """A short tour of the open `ends` that keeps mates together, searched for from their order."""
    count = len(ends)
    numbers = np.empty(len(mate), np.int64)
    numbers[ends] = own = np.arange(count)
    mates = numbers[mate[ends]]
    order = np.argsort(np.minimum(own, mates), kind="stable")
    graph = planar_graph(points[ends], min(CANDIDATES, count - 1))
    graph.fixed[:, 0] = np.where(mates == own, NONE, mates)
    improve(graph, order, 6 + count // 3, 1)
    return ends[order]


def best_directed_completion(state: MatrixState, ends: Ints) -> Ints:
    """The same for a matrix, where one wrong edge can turn much of the best tour round."""
    fragments = len(ends) // 2
    if fragments == 2:
        return state.cities
    known = np.searchsorted(state.cities[::2], ends[ends % 2 == 0])
    return state.cities[as_nodes(directed_label(state.costs, 4 + fragments // 6, known))]


def _matrix_examples(costs: Floats, tour: Ints, rng: np.random.Generator) -> list[Example]:
    size, cycle = len(costs), as_nodes(tour)
    areas = [cycle]
    if size >= 30 and rng.random() < CUT_CHANCE:
        centre = rng.integers(size)
        inside = np.argsort(costs[centre, tour] + costs[tour, centre])
        inside = inside[: rng.integers(10, min(size // 2, 120))]
        areas.append(cut(cycle, 2 * np.union1d(inside, (inside - 1) % size) + 1)[0])
    examples = []
    for ends in areas:
        among = area_state(costs, ends, rng.random() < 0.5)[0].points
        order = rng.permutation(len(among))  # so that ties give nothing of the label away
        among, label = among[order[:, None], order], as_nodes(np.argsort(order))
        examples.append(
            Example(among, PartialTour.directed(len(among)), label, rng.uniform(*SHARES))
        )
    return examples


def new_examples(points: Floats, tour: Ints | None, rng: np.random.Generator) -> list[Example]:
    """An instance from its beginning, and perhaps an area of it. Each is turned at random."""
    size, tour = len(points), label(points) if tour is None else tour.astype(np.int64)
    if is_matrix(points):
        return _matrix_examples(points, tour, rng)
    examples = [Example(turned(points, rng), PartialTour.of(size), tour, rng.uniform(*SHARES))]
    if size >= 30 and rng.random() < CUT_CHANCE:
        squares = np.square(points[tour] - points[rng.integers(size)]).sum(axis=1)
        inside = np.argsort(squares)[: rng.integers(10, min(size // 2, 120))]
        ends, partial = cut(tour, np.union1d(inside, (inside - 1) % size))
        area = turned(points[ends], rng)
        examples.append(Example(area, partial, np.arange(len(ends)), rng.uniform(*SHARES)))
    return examples


class Capacity(NamedTuple):
    """The shape that XLA compiles for. The last node is always padding."""

    nodes: int
    edges: int

    @classmethod
    def of(cls, ends: int) -> "Capacity":
        return cls(ends + 1, round(EDGES_PER_END * ends))


def fitting(examples: Sequence[Example], capacity: Capacity) -> tuple[list[Example], list[Example]]:
    """The first example and each later one that still has room; and the rest."""
    chosen: list[Example] = []
    rest, nodes, edges = [], capacity.nodes - 1, capacity.edges
    for example in examples:
        if not chosen or (len(example.tour) <= nodes and len(example.graph.ends) <= edges):
            chosen.append(example)
            nodes, edges = nodes - len(example.tour), edges - len(example.graph.ends)
        else:
            rest.append(example)
    return chosen, rest


def packed(examples: Sequence[Example], capacity: Capacity | None = None) -> dict[str, np.ndarray]:
    """One graph of them all, with each edge's label. That of a padding edge is -1."""
    graph = Observation.side_by_side([example.graph for example in examples])
    labels = np.concatenate([example.labels() for example in examples], dtype=np.float32)
    part = graph._asdict() | {"labels": labels}
    if capacity is None:
        return part
    # An example that is too large by itself gets a multiple, so that there are few shapes.
    times = max(len(graph.mates) // capacity.nodes, (len(labels) - 1) // capacity.edges) + 1
    nodes, edges = times * capacity.nodes, times * capacity.edges
    for name, array in part.items():
        padding = {"ends": nodes - 1, "mates": nodes - 1, "labels": -1}.get(name, 0)
        rows = nodes if name in ("mates", "nodes") else edges
        part[name] = np.full((rows, *array.shape[1:]), padding, array.dtype)
        part[name][: len(array)] = array
    return part


def unpacked(examples: Sequence[Example], logits: Floats) -> list[Floats]:
    return np.split(logits, np.cumsum([len(example.graph.ends) for example in examples]))[:-1]


def as_arrays(examples: Sequence[Example]) -> dict[str, np.ndarray]:
    """For a checkpoint. `from_arrays` gives back examples that behave alike."""
    instances = [example.state.points for example in examples]
    if is_matrix(instances[0]):
        whole = {"costs": np.concatenate(instances, axis=None)}
    else:
        whole = {"points": np.concatenate(instances).astype(np.int32)}
    return whole | {
        "sizes": np.array([len(example.state.partial.mate) for example in examples]),
        "shares": np.array([example.share for example in examples]),
        "mates": np.concatenate([example.state.partial.mate for example in examples]),
        "tours": np.concatenate([example.tour for example in examples]),
    }


def from_arrays(arrays: Mapping[str, np.ndarray]) -> list[Example]:
    sizes = arrays["sizes"]
    mates = np.split(arrays["mates"].copy(), np.cumsum(sizes)[:-1])
    if "costs" in arrays:
        flat = np.split(arrays["costs"], np.cumsum((sizes // 2) ** 2)[:-1])
        points = [costs.reshape(size // 2, -1) for costs, size in zip(flat, sizes, strict=True)]
    else:
        points = np.split(arrays["points"], np.cumsum(sizes)[:-1])
    tours = np.split(arrays["tours"], np.cumsum([np.sum(mate != NONE) for mate in mates])[:-1])
    return [
        Example(cities, PartialTour(mate, np.full((len(mate), 2), NONE)), tour, float(share))
        for cities, mate, tour, share in zip(points, mates, tours, arrays["shares"], strict=True)
    ]
