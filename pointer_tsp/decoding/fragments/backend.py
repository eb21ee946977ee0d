"""What the decoders need of whatever runs the multi-fragment network."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from pointer_tsp.decoding.fragments.state import FragmentState
from pointer_tsp.models.multifragment import Observation, StepRule
from pointer_tsp.problem.arrays import Floats
from pointer_tsp.support.deadline import Deadline

DIVERGED = "the network's output is NaN, or too large to use: its weights have diverged"


class Backend(Protocol):
    workers: int  # how many threads should call it at once
    batch_cities: int  # how many cities it wants in one call

    def logits(self, graphs: Sequence[Observation]) -> list[Floats]:
        """The score of each edge of each graph."""

    def complete(
        self,
        states: Sequence[FragmentState],
        rule: StepRule,
        rng: np.random.Generator,
        deadline: Deadline,
        advanced: Callable[[int], object],
    ) -> None:
        """Take steps until each state is one fragment. Raises OutOfTime at the deadline.

        `advanced` is told how many edges have just been fixed.
        """
