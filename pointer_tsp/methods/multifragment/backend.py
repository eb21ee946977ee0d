"""What the decoders need of whatever runs the multi-fragment network."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pointer_tsp.methods.multifragment.memory import StepInput, StepOutput, first_input
from pointer_tsp.methods.multifragment.observation import Observation
from pointer_tsp.methods.multifragment.settings import StepRule
from pointer_tsp.methods.multifragment.state import State
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.deadline import Deadline

DIVERGED = "the network's output is NaN, or too large to use: its weights have diverged"


class Backend(ABC):
    workers: int  # how many threads should call `run` at once
    batch_cities: int  # how many cities one call should have
    on_gpu: bool

    @abstractmethod
    def run(self, inputs: Sequence[StepInput]) -> list[StepOutput]:
        """One pass of the network over each input."""

    def logits(self, graphs: Sequence[Observation]) -> list[Floats]:
        """The score of each edge of each graph, as in a first step."""
        return [output.logits for output in self.run(list(map(first_input, graphs)))]

    def score(self, states: Sequence[State]) -> list[tuple[Observation, Floats]]:
        """Each state's graph and logits. The state keeps the network's memory of them."""
        inputs = [state.recall(state.observe()) for state in states]
        scored = []
        for state, given, output in zip(states, inputs, self.run(inputs), strict=True):
            state.remember(given.graph, output.memory)
            scored.append((given.graph, output.logits))
        return scored

    def complete(
        self,
        states: Sequence[State],
        rule: StepRule,
        rng: np.random.Generator,
        deadline: Deadline,
        advanced: Callable[[int], object],
    ) -> None:
        """Take steps until each tour is complete. Raises OutOfTime at the deadline.

        `advanced` is told how many edges have just been fixed.
        """
        while unfinished := [state for state in states if state.edges_left]:
            deadline.check()
            for state, (graph, logits) in zip(unfinished, self.score(unfinished), strict=True):
                chosen = state.choose(graph, logits, rule, rng)
                added = state.advance(state.ends[graph.ends[chosen]])
                advanced(int(added.sum()))


class Step(NamedTuple):
    """What one decoding step saw and did. The edges are pairs of cities."""

    candidates: Ints  # (E, 2)
    probabilities: Floats  # (E,)
    fixed: Ints  # (k, 2)


def log_probabilities_of(logits: Floats) -> Floats:
    """log(sigmoid(logits)), in float64."""
    return -np.logaddexp(0, -logits.astype(np.float64))


def greedy_steps(backend: Backend, state: State, rule: StepRule) -> Iterator[Step]:
    """Complete the state, and tell what the network thought on the way."""
    while state.edges_left:
        ((graph, logits),) = backend.score([state])
        edges = state.ends[graph.ends]
        chosen = edges[state.choose(graph, logits, rule)]
        fixed = chosen[state.advance(chosen)]
        probabilities = np.exp(log_probabilities_of(logits))
        yield Step(state.between_cities(edges), probabilities, state.between_cities(fixed))
