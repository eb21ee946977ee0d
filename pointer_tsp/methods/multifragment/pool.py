"""Unfinished instances that the multi-fragment network learns on, each with its label.

The scores of the training pass itself take each instance a step further, so the network learns in
the states that it reaches (DAgger) without any rollout. The label is the best tour that the edges
fixed so far still allow: it stays while the network agrees with it, and is otherwise found again.

The work on an example depends on nothing but its arguments, so any process can do it, and the
number of workers changes no result. Nothing here imports TensorFlow.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from pointer_tsp.classical.labellers import labeller_of
from pointer_tsp.methods.multifragment.batches import Capacity
from pointer_tsp.methods.multifragment.observation import Observation
from pointer_tsp.methods.multifragment.settings import StepRule
from pointer_tsp.methods.multifragment.state import FragmentState
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.groups import Row
from pointer_tsp.problem.partial_tour import NONE, PartialTour


class Example:
    """A partial tour, its best completion, and the share of its edges to fix in a step."""

    def __init__(self, state: FragmentState, cycle: Ints, share: float) -> None:
        self.state, self.share = state, share
        self.tour = cycle[state.partial.mate[cycle] != NONE]  # the open ends alone

    @cached_property
    def graph(self) -> Observation:
        return self.state.observe()

    @cached_property
    def labels(self) -> np.ndarray:
        """Whether each edge of the graph is in the best tour."""
        places = np.empty(len(self.state.partial.mate), np.int64)
        places[self.tour] = np.arange(len(self.tour))
        first, second = places[self.state.ends[self.graph.ends]].T
        apart = np.abs(first - second)
        return (apart == 1) | (apart == len(self.tour) - 1)

    @property
    def finished(self) -> bool:
        return len(self.state.ends) <= 3  # from here on, all choices give the same tour

    def observed(self) -> "Example":
        """With its graph and labels made now, by the worker that has it."""
        _ = self.labels
        return self

    def advance(self, logits: Floats, own_states: bool) -> None:
        """Fix the surest edges: any, in its own states, and otherwise those of the label."""
        state, right = self.state, self.labels
        edges = state.ends[self.graph.ends]
        if not own_states:
            edges, logits, right = edges[right], logits[right], right[right]
            if not len(edges):  # the label's remaining edges are all too long for the graph
                edges = np.column_stack([self.tour, np.roll(self.tour, 1)])
                logits, right = np.zeros(len(edges)), np.ones(len(edges), bool)
                logits[state.partial.mate[edges[:, 0]] == edges[:, 1]] = -np.inf
        chosen = state.choose(logits, StepRule.of(self.share))
        added = state.fix(edges[chosen])
        del self.graph, self.labels
        self.tour = self.tour[state.partial.mate[self.tour] != NONE]
        if not right[chosen[added]].all() and not self.finished:
            complete = labeller_of(state.problem).complete
            self.tour = complete(state.points, state.partial.mate, self.tour)


def new_examples(
    state_class: type[FragmentState], row: Row, rng: np.random.Generator
) -> list[Example]:
    """Of one instance. Unless it brings a tour, classical search labels it."""
    points, tour = row.points.astype(np.float64), row.tour
    tour = labeller_of(state_class.problem).label(points, 1) if tour is None else tour
    lessons = state_class.lessons(points, tour.astype(np.int64), rng)
    shares = state_class.training_shares
    return [Example(state, cycle, rng.uniform(*shares)).observed() for state, cycle in lessons]


def advanced(examples: Sequence[Example], logits: Floats, own_states: bool) -> list[Example]:
    """Those that are unfinished after a step. `logits` is of their graphs side by side."""
    borders = np.cumsum([len(example.graph.ends) for example in examples])
    for example, scores in zip(examples, np.split(logits, borders), strict=False):
        example.advance(scores, own_states)
    return [example.observed() for example in examples if not example.finished]


class Pool:
    """Examples that wait for a batch, and those that are in one."""

    def __init__(self, state_class: type[FragmentState]) -> None:
        self.state_class = state_class
        self.waiting: list[Example] = []
        self.busy: dict[tuple[int, int], list[Example]] = {}  # by step and part
        self.started = 0  # instances

    @property
    def open_ends(self) -> int:
        return sum(len(example.tour) for example in self.waiting)

    def shuffle(self, rng: np.random.Generator) -> None:
        self.waiting = [self.waiting[k] for k in rng.permutation(len(self.waiting))]

    def take(self, step: int, part: int, capacity: Capacity) -> list[Example]:
        """The first example, and each later one that still has room."""
        chosen = self.busy[step, part] = []
        rest = []
        nodes, edges = capacity.nodes - 1, capacity.edges
        for example in self.waiting:
            if not chosen or (len(example.tour) <= nodes and len(example.graph.ends) <= edges):
                chosen.append(example)
                nodes -= len(example.tour)
                edges -= len(example.graph.ends)
            else:
                rest.append(example)
        self.waiting = rest
        return chosen

    def as_arrays(self) -> dict[str, np.ndarray]:
        """For a checkpoint. After `restore`, the examples behave alike."""
        places = [(-1, -1)] * len(self.waiting)
        places += [place for place, part in self.busy.items() for _ in part]
        examples = [*self.waiting, *(example for part in self.busy.values() for example in part)]
        if not examples:
            return {}
        return self.state_class.packed([example.state.points for example in examples]) | {
            "sizes": np.array([len(example.state.partial.mate) for example in examples]),
            "shares": np.array([example.share for example in examples]),
            "mates": np.concatenate([example.state.partial.mate for example in examples]),
            "tours": np.concatenate([example.tour for example in examples]),
            "places": np.array(places),
            "started": np.array(self.started),
        }

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        if not arrays:
            return
        self.started, sizes = int(arrays["started"]), arrays["sizes"]
        instances = self.state_class.unpacked(arrays, sizes // self.state_class.nodes_per_city)
        mates = np.split(arrays["mates"].copy(), np.cumsum(sizes)[:-1])
        tours = np.split(arrays["tours"], np.cumsum([np.sum(mate != NONE) for mate in mates])[:-1])
        for k, (step, part) in enumerate(arrays["places"].tolist()):
            partial = PartialTour(mates[k], np.full((sizes[k], 2), NONE))
            example = Example(
                self.state_class(instances[k], partial), tours[k], float(arrays["shares"][k])
            )
            (self.waiting if step < 0 else self.busy.setdefault((step, part), [])).append(example)
