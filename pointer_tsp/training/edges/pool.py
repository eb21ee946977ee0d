"""Unfinished instances that the multi-fragment network learns on, each with its label.

The scores of the training pass itself take each instance a step further, so the network learns in
the states that it reaches (DAgger) without any rollout. The label is the best tour that the edges
fixed so far still allow: it stays while the network agrees with it, and is otherwise found again.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pointer_tsp.classical.labels import label
from pointer_tsp.classical.search.graph import planar_graph
from pointer_tsp.classical.search.kicks import improve
from pointer_tsp.decoding.fragments.state import FragmentState
from pointer_tsp.models.multifragment import Observation, StepRule
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.partial_tour import NONE, PartialTour, cut
from pointer_tsp.problem.tours import turned

SHARES = (0.1, 0.45)  # of its edges, that an instance fixes in a step
CUT_CHANCE = 0.5  # that an instance also gives an area cut from its tour, as in reconstruction
EDGES_PER_END = 4.2  # about what a graph has
CANDIDATES = 8  # for each city, in the search for a new label


class Example:
    """A partial tour, its best completion, and the share of its edges to fix in a step."""

    def __init__(self, points: Floats, partial: PartialTour, tour: Ints, share: float) -> None:
        self.state, self.share = FragmentState(points, partial), share
        self.tour = tour[partial.mate[tour] != NONE]  # the open ends alone

    @cached_property
    def graph(self) -> Observation:
        return self.state.observe()

    @property
    def finished(self) -> bool:
        return len(self.state.cities) <= 3  # from here on, all choices give the same tour

    def labels(self) -> np.ndarray:
        """Whether each edge of the graph is in the best tour."""
        places = np.empty(len(self.state.points), np.int64)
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


def new_examples(points: Floats, tour: Ints | None, rng: np.random.Generator) -> list[Example]:
    """An instance from its beginning, and perhaps an area of it. Each is turned at random."""
    size, tour = len(points), label(points) if tour is None else tour.astype(np.int64)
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
    chosen, rest, nodes, edges = [], [], capacity.nodes - 1, capacity.edges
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
    return {
        "sizes": np.array([len(example.state.points) for example in examples]),
        "shares": np.array([example.share for example in examples]),
        "points": np.concatenate([example.state.points for example in examples]).astype(np.int32),
        "mates": np.concatenate([example.state.partial.mate for example in examples]),
        "tours": np.concatenate([example.tour for example in examples]),
    }


def from_arrays(arrays: Mapping[str, np.ndarray]) -> list[Example]:
    borders = np.cumsum(arrays["sizes"])[:-1]
    points, mates = (np.split(arrays[name].copy(), borders) for name in ("points", "mates"))
    tours = np.split(arrays["tours"], np.cumsum([np.sum(mate != NONE) for mate in mates])[:-1])
    return [
        Example(cities, PartialTour(mate, np.full((len(mate), 2), NONE)), tour, float(share))
        for cities, mate, tour, share in zip(points, mates, tours, arrays["shares"], strict=True)
    ]
