"""Unfinished instances that the multi-fragment network learns on, each with its label.

The scores of the training pass itself take each instance a step further, so the network learns in
the states that it reaches (DAgger). The label is the best tour that the edges fixed so far still
allow: it stays while the network agrees with it, and is otherwise found again. An example that is
unfinished after an update waits in the pool, with the network's memory of it.

The work on an example depends on nothing but its arguments, so any process can do it, and the
number of workers changes no result. Nothing here imports TensorFlow.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from pointer_tsp.classical.labeller import label_function
from pointer_tsp.methods.multifragment.batches import Capacity, cut_up
from pointer_tsp.methods.multifragment.memory import Memory
from pointer_tsp.methods.multifragment.observation import Observation
from pointer_tsp.methods.multifragment.settings import StepRule
from pointer_tsp.methods.multifragment.state import LastStep, State
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.groups import Row


class Example:
    """A partial tour, its best completion, and the share of its edges to fix in a step."""

    def __init__(self, state: State, label: Ints, share: float) -> None:
        self.state = state
        self.share = share
        self.tour = state.remaining(label)

    @cached_property
    def graph(self) -> Observation:
        return self.state.observe()

    @cached_property
    def labels(self) -> np.ndarray:
        """Whether each edge of the graph is in the best tour."""
        return self.state.in_label(self.graph, self.tour)

    @property
    def open_ends(self) -> int:
        return len(self.graph.nodes)

    @property
    def finished(self) -> bool:
        return self.state.decided

    def observed(self) -> "Example":
        """This example, with its graph and labels computed now, so that a worker does that."""
        _ = self.labels
        return self

    def loss_weights(self, logits: Floats) -> Floats:
        """1 for each edge; but one that is likely and wrong has the weight of that mistake."""
        weights = np.ones(len(logits), np.float32)
        mistakes = np.flatnonzero((logits > 0) & ~self.labels)
        if len(mistakes):
            edges = self.state.ends[self.graph.ends[mistakes]]
            weights[mistakes] = self.state.mistake_weights(self.tour, edges)
        return weights

    def advance(self, logits: Floats, own_states: bool, caution: float = 0.0) -> None:
        """Fix the surest edges. Without `own_states`, only edges of the label are fixed."""
        state = self.state
        right = self.labels  # now, as they are found from the state before the step
        rule = StepRule.of(self.share, caution)
        if own_states:
            chosen = state.choose(self.graph, logits, rule)
            added = state.advance(state.ends[self.graph.ends[chosen]])
            strayed = not right[chosen[added]].all()
        else:
            self._follow_label(logits, right, rule)
            strayed = False
        del self.graph, self.labels  # so that they are computed again when next used
        self.tour = state.remaining(self.tour)
        if strayed and not self.finished:
            self.tour = state.best_completion(self.tour)

    def _follow_label(self, logits: Floats, right: np.ndarray, rule: StepRule) -> None:
        """Choose among the `right` edges: those of the label that the graph offers, if any."""
        state = self.state
        if right.any():
            logits = np.where(right, logits, -np.inf)
            chosen = state.choose(self.graph, logits, rule)
            state.advance(state.ends[self.graph.ends[chosen[right[chosen]]]])
        else:
            state.advance(state.missing_edges(self.tour))


def new_examples(
    state_class: type[State], row: Row, shares: tuple[float, float], rng: np.random.Generator
) -> tuple[Ints, list[Example]]:
    """The tour and the examples of one instance. Unless it brings a tour, it is labelled.

    Each example's share is drawn from between the two `shares`.
    """
    points = row.points.astype(np.float64)
    tour = label_function(state_class.problem)(points) if row.tour is None else row.tour
    examples = [
        Example(state, label, rng.uniform(*shares)).observed()
        for state, label in state_class.training_states(points, tour.astype(np.int64), rng)
    ]
    return tour, examples


def advanced(
    examples: Sequence[Example],
    logits: Sequence[Floats],
    own_states: bool,
    caution: float,
    weigh_mistakes: bool,
) -> list[tuple[Example, Floats]]:
    """Each example after a step, and the weights in the loss of the edges that the step scored."""
    results = []
    for example, scores in zip(examples, logits, strict=True):
        weights = example.loss_weights(scores) if weigh_mistakes else np.ones_like(scores)
        example.advance(scores, own_states, caution)
        results.append((example if example.finished else example.observed(), weights))
    return results


def fitting(examples: Sequence[Example], capacity: Capacity) -> list[bool]:
    """Which examples a batch takes: the first, and each later one that there is room for."""
    nodes = capacity.nodes - 1
    edges = capacity.edges
    taken: list[bool] = []
    for example in examples:
        fits = not taken or (example.open_ends <= nodes and len(example.graph.ends) <= edges)
        taken.append(fits)
        if fits:
            nodes -= example.open_ends
            edges -= len(example.graph.ends)
    return taken


class Pool:
    """Examples that wait for a batch."""

    def __init__(self, state_class: type[State]) -> None:
        self.state_class = state_class
        self.waiting: list[Example] = []
        self.started = 0  # instances

    @property
    def open_ends(self) -> int:
        return sum(example.open_ends for example in self.waiting)

    def shuffle(self, rng: np.random.Generator) -> None:
        self.waiting = [self.waiting[k] for k in rng.permutation(len(self.waiting))]

    def take(self, capacity: Capacity) -> list[Example]:
        pairs = list(zip(self.waiting, fitting(self.waiting, capacity), strict=True))
        self.waiting = [example for example, fits in pairs if not fits]
        return [example for example, fits in pairs if fits]

    def as_arrays(self) -> dict[str, np.ndarray]:
        """For a checkpoint. After `restore`, the examples behave alike."""
        examples = self.waiting
        if not examples:
            return {}
        states = [example.state for example in examples]
        arrays = self.state_class.to_arrays(states) | {
            "shares": np.array([example.share for example in examples]),
            "tours": np.concatenate([example.tour for example in examples]),
            "started": np.array(self.started),
        }
        return arrays | _last_steps_as_arrays(states)

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        if not arrays:
            return
        self.started = int(arrays["started"])
        states = self.state_class.from_arrays(arrays)
        labels = cut_up(arrays["tours"], [state.label_size for state in states])
        self.waiting += map(Example, states, labels, arrays["shares"].tolist())
        _restore_last_steps(states, arrays)


def _last_steps_as_arrays(states: Sequence[State]) -> dict[str, np.ndarray]:
    last_steps = {k: state.last_step for k, state in enumerate(states) if state.last_step}
    if not last_steps:
        return {}
    ends, edges, memories = zip(*last_steps.values(), strict=True)
    return {
        "last/owners": np.array(list(last_steps)),
        "last/node_counts": np.array(list(map(len, ends))),
        "last/edge_counts": np.array(list(map(len, edges))),
        "last/ends": np.concatenate(ends),
        "last/edges": np.concatenate(edges),
        "last/node_states": np.concatenate([memory.nodes for memory in memories]),
        "last/edge_states": np.concatenate([memory.edges for memory in memories]),
    }


def _restore_last_steps(states: Sequence[State], arrays: Mapping[str, np.ndarray]) -> None:
    if "last/owners" not in arrays:
        return
    node_counts = arrays["last/node_counts"]
    edge_counts = arrays["last/edge_counts"]
    ends = cut_up(arrays["last/ends"], node_counts)
    edges = cut_up(arrays["last/edges"], edge_counts)
    node_states = cut_up(arrays["last/node_states"], node_counts)
    edge_states = cut_up(arrays["last/edge_states"], edge_counts)
    for k, owner in enumerate(arrays["last/owners"]):
        memory = Memory(node_states[k], edge_states[k])
        states[owner].last_step = LastStep(ends[k], edges[k], memory)
