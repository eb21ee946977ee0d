"""One rollout, on the host: what the network sees, and what a step fixes.

A `State` is all that decoding and training know of a problem. A problem of your own needs
`observe`, `add` and `tour`. The other methods have defaults that work from the edges fixed so far,
and the built-in problems override them for speed.
"""

import copy
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from pointer_tsp.methods.multifragment.batches import cut_up
from pointer_tsp.methods.multifragment.choosing import seed_from, surest_edges, weighed
from pointer_tsp.methods.multifragment.memory import (
    Memory,
    Sources,
    StepInput,
    find_sources,
    first_input,
)
from pointer_tsp.methods.multifragment.observation import (
    Observation,
    as_columns,
    checked_pairs,
    directions_of,
    observation_class,
)
from pointer_tsp.methods.multifragment.repeats import Places
from pointer_tsp.methods.multifragment.settings import StepRule
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.base import Problem
from pointer_tsp.problem.tours import legs_of, normalised
from pointer_tsp.support.errors import RunError

NO_EDGES = np.empty((0, 2), np.int64)


class LastStep(NamedTuple):
    """What the network remembers of a state, and the graph that this is about."""

    ends: Ints  # (M,) the open ends at that step
    edges: Ints  # (E, 2) the candidates, by their places in `ends`
    memory: Memory


class State(ABC):
    """A tour in the making. Its mask is the edges that `observe` offers and `add` takes.

    Its nodes are the cities, unless a subclass says otherwise.
    """

    problem: ClassVar[Problem]
    nodes_per_city: ClassVar[int] = 1
    # An example in training fixes a share of its missing edges in a step, drawn from this range.
    training_shares: ClassVar[tuple[float, float]] = (0.1, 0.45)
    label_uses: ClassVar[int] = 2  # how often training shows a generated instance

    finished = False  # `add` sets it, once the tour is complete
    ends: Ints  # the nodes of the last observation, in its order
    last_step: LastStep | None = None  # replaced whole, so that copies can share it

    def __init__(self, points: Floats) -> None:
        self.points = points
        self.fixed = NO_EDGES  # in the order in which they were added

    @classmethod
    def of(cls, points: Floats, edges: Ints = NO_EDGES) -> Self:
        """An instance with those of the `edges` (k, 2) fixed that the mask allows."""
        state = cls(np.asarray(points, np.float64))
        if len(edges):
            state.fix(edges)
        return state

    # What a problem defines.

    @abstractmethod
    def observe(self) -> Observation:
        """The edges that may be added next, with their features. `graph` puts them together."""

    def add(self, a: int, b: int) -> bool:
        """Add the edge between two nodes, if that is still allowed. Returns whether it was."""
        raise NotImplementedError(f"{type(self).__name__} needs `add`, or `fix`")

    @abstractmethod
    def tour(self) -> Ints | Sequence[int]:
        """The cities along the finished tour, from city 0."""

    def graph(
        self,
        edges: Any,
        node_features: Mapping[str, Any],
        edge_features: Mapping[str, Any],
    ) -> Observation:
        """For `observe`: the graph of these `edges` (E, 2), which are pairs of cities.

        A node feature has a number for every city of the instance, and an edge feature one for
        each edge. Either may also be one number for all.
        """
        cities = len(self.points)
        pairs = checked_pairs(edges, cities)
        self.ends = np.unique(pairs)
        ends = np.searchsorted(self.ends, pairs).astype(np.int32)
        positions = normalised(self.problem.positions(self.points))[self.ends]
        node_features = {"is_fragment_end": -1, **node_features}  # no node has a mate
        return observation_class(tuple(node_features), tuple(edge_features)).of(
            ends,
            np.arange(len(self.ends), dtype=np.int32),
            as_columns(node_features, cities)[self.ends],
            as_columns(edge_features, len(ends)),
            directions_of(positions, ends),
            positions=positions,
        )

    # Decoding.

    @classmethod
    def places(cls, points: Floats, fixed_edges: Ints) -> Places:
        """The instance that is decoded. A subclass may merge the cities that share a place."""
        return Places(points, fixed_edges, merge=False)

    @property
    def edges_left(self) -> int:
        """How many edges the network has yet to choose, at least. A step fixes a share of them."""
        return 0 if self.finished else 1

    def fix(self, edges: Ints) -> np.ndarray:
        """Add each of the `edges` (k, 2) in turn, if the mask allows it. Returns which."""
        added = np.zeros(len(edges), bool)
        for k, (a, b) in enumerate(edges.tolist()):
            if not self.finished:
                added[k] = self.add(a, b)
        self.fixed = np.concatenate([self.fixed, edges[added]])
        return added

    def advance(self, edges: Ints) -> np.ndarray:
        """`fix`, for the edges of a step. If none could be added, decoding would never end."""
        added = self.fix(edges)
        if not added.any():
            raise RunError(
                f"{type(self).__name__} took none of the edges {edges[:3].tolist()}. It must take "
                "any edge that it has just offered, and the next edge of a feasible tour"
            )
        return added

    def stakes(self, graph: Observation) -> Floats:
        """(E,), above 0: what each candidate edge could cost if it is wrong, such as its length.

        Edges with high stakes are fixed later, which can matter as much as hours of training. By
        default, all are equal.
        """
        return np.ones(len(graph.ends))

    def choose(
        self,
        graph: Observation,
        logits: Floats,
        rule: StepRule,
        rng: np.random.Generator | None = None,
    ) -> Ints:
        """The numbers of the edges that a step tries to fix, surest first."""
        temperature = float(rule.temperature) if rng else 0.0
        logits = logits.astype(np.float32, copy=False)
        return surest_edges(
            weighed(logits, self.stakes(graph), float(rule.caution)),
            self.edges_left,
            float(rule.share),
            float(rule.certain),
            temperature,
            seed_from(rng, temperature),
        )

    def recall(self, graph: Observation) -> StepInput:
        """The graph that `observe` has just given, with what the network remembers of it."""
        last = self.last_step
        if last is None:
            return first_input(graph)
        nodes = len(self.points) * self.nodes_per_city
        sources = find_sources(nodes, last.ends, last.edges, self.ends, graph.ends)
        return StepInput(graph, last.memory, Sources(*sources))

    def remember(self, graph: Observation, memory: Memory) -> None:
        """Keep the network's states of that graph. Call it before `fix` changes the open ends."""
        self.last_step = LastStep(self.ends, graph.ends, memory) if memory.nodes.size else None

    def copy(self) -> Self:
        shared = {id(self.points): self.points, id(self.last_step): self.last_step}
        return copy.deepcopy(self, shared)

    def key(self) -> bytes:
        """Equal for two states of one instance that have the same edges."""
        return np.sort(self._numbers(self.fixed)).tobytes()

    def padded_tour(self) -> Ints:
        return self.problem.padded(len(self.points), self.tour())

    @classmethod
    def city_of(cls, nodes: Ints) -> Ints:
        return nodes // cls.nodes_per_city

    def between_cities(self, edges: Ints) -> Ints:
        """From edges (k, 2) between nodes to the same edges between cities."""
        return self.city_of(edges)

    def closing_edges(self) -> Ints:
        """The edges (k, 2) of the finished tour that were forced, and so never fixed."""
        return NO_EDGES

    # Learning. A `label` is the best tour that the fixed edges still allow.

    @classmethod
    def training_states(
        cls, points: Floats, tour: Ints, rng: np.random.Generator
    ) -> list[tuple[Self, Ints]]:
        """States to learn in, each with its label, from an instance and its best tour."""
        return [(cls.of(points), tour)]

    def label_of(self, tour: Ints) -> Ints:
        """A whole tour as a label."""
        return tour

    def remaining(self, label: Ints) -> Ints:
        """What must be kept of a label, now that more edges are fixed."""
        return label

    @property
    def label_size(self) -> int:
        """The length of what `remaining` gives."""
        return self.problem.steps(len(self.points))

    @property
    def decided(self) -> bool:
        """Whether nothing is left to learn in this state."""
        return not self.edges_left

    def missing_edges(self, label: Ints) -> Ints:
        """The label's edges (k, 2) that are not fixed yet."""
        wanted = Counter(self._numbers(legs_of(label)).tolist())
        missing = wanted - Counter(self._numbers(self.fixed).tolist())
        return np.column_stack(np.divmod(np.fromiter(missing, np.int64), len(self.points)))

    def in_label(self, graph: Observation, label: Ints) -> np.ndarray:
        """Whether each edge of the graph is one of the label's missing edges."""
        offered = self._numbers(self.ends[graph.ends])
        return np.isin(offered, self._numbers(self.missing_edges(label)))

    def best_completion(self, label: Ints) -> Ints:
        """A new label, after a step has left the old one. `--states=own` needs it."""
        raise NotImplementedError

    @classmethod
    def mends_labels(cls) -> bool:
        return cls.best_completion is not State.best_completion

    def mistake_weights(self, label: Ints, edges: Ints) -> Floats:
        """(k,): what it would cost to fix each of the `edges` (k, 2), which the label lacks.

        A usual mistake has a weight of 1. `--weigh_mistakes` needs this.
        """
        raise NotImplementedError

    @classmethod
    def weighs_mistakes(cls) -> bool:
        return cls.mistake_weights is not State.mistake_weights

    def _numbers(self, edges: Ints) -> Ints:
        """One number for each edge."""
        ordered = edges if self.problem.directed else np.sort(edges)
        return ordered[:, 0] * len(self.points) + ordered[:, 1]

    # Checkpoints.

    @classmethod
    def to_arrays(cls, states: Sequence[Self]) -> dict[str, np.ndarray]:
        return {
            "points": np.concatenate([state.points for state in states], axis=None),
            "sizes": np.array([len(state.points) for state in states]),
            "fixed": np.concatenate([state.fixed for state in states]),
            "fixed_counts": np.array([len(state.fixed) for state in states]),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> list[Self]:
        """The same states again, by adding the same edges in the same order."""
        sizes = arrays["sizes"].tolist()
        instances = cut_up(arrays["points"], [size * cls.problem.width(size) for size in sizes])
        fixed = cut_up(arrays["fixed"], arrays["fixed_counts"])
        return [
            cls.of(numbers.reshape(size, -1), edges)
            for numbers, size, edges in zip(instances, sizes, fixed, strict=True)
        ]
