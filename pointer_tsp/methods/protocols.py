"""All that evaluation, solving and export know of a network. Nothing here imports TensorFlow.

Points are (count, n, 2), in any unit, or for the matrix model costs (count, n, n). An order lists
each city once. If it is `closed` it is a tour from city 0, and otherwise a path from the first city
to the last.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.distances import distances
from pointer_tsp.problem.instance import Instance
from pointer_tsp.support.deadline import Deadline


@dataclass(frozen=True)
class DecoderConfig:
    """The flags of these names."""

    decode: str = "greedy"
    width: int = 16
    temperature: float = 1.0
    augment: int = 1
    top_k: int = 1
    both_ends: bool = True
    time_limit: float | None = None
    polish: bool | None = None
    random_seed: int = 123
    model: str = ""  # for messages


@dataclass(frozen=True)
class Search:
    """How each choice is made. The default is the likeliest, from the start onwards."""

    width: int = 1  # paths for each problem
    temperature: float = 0.0
    beam: bool = False
    both_ends: bool = False  # where the network can; see rollouts.steps.move_or_turn


GREEDY = Search(both_ends=True)


@dataclass(frozen=True)
class Workload:
    """What an engine is opened for. It affects speed, and never which tours are made."""

    largest: int  # cities in an instance
    long: bool = True  # whether there is enough work to repay seconds of compiling
    on_cpu: bool = False  # even where there is a GPU
    eager: bool = False


class Constraints(NamedTuple):
    """What a real instance asks for, beyond its points."""

    lengths: Callable[[Ints, Ints], Floats] | None = None  # of edges, from some cities to others
    fixed_edges: Sequence[tuple[int, int]] = ()

    @classmethod
    def of(cls, instance: Instance, rows: Ints | None = None) -> "Constraints":
        """`rows` are the instance's cities in the order in which the network gets them."""
        cities = np.arange(instance.size) if rows is None else rows
        numbers, metric = np.argsort(cities), int(instance.metric)
        return cls(
            lambda first, second: distances(metric, instance.data, cities[first], cities[second]),
            [(int(numbers[a]), int(numbers[b])) for a, b in instance.fixed_edges],
        )


class Moves(NamedTuple):
    """How one greedy order came about, for the animation."""

    order: Ints  # (n,)
    edges: Ints  # (m, 2): from which city to which, as they were chosen
    options: Ints  # (m, k): the likeliest cities to go to, for each edge
    probabilities: Floats  # (m, k)


class Engine(Protocol):
    """Runs one network. Several threads may call it at once."""

    @property
    def open_paths(self) -> bool:
        """Whether it makes paths as well as tours, and can reconstruct."""

    def constrained(self, terms: Constraints) -> "Engine":
        """For one instance: the engine that heeds them, or this one if its network cannot."""

    def full_batch(self, size: int, width: int) -> int:
        """The fewest instances that keep every core busy."""

    def compile(self, count: int, size: int, closed: bool, search: Search) -> None:
        """Do ahead whatever `construct` would do only once."""

    def construct(
        self,
        points: Floats,
        closed: bool,
        search: Search,
        rng: np.random.Generator | None = None,
        deadline: Deadline | None = None,
        advanced: Callable[[float], object] = lambda _: None,
    ) -> Ints:
        """Orders (count, search.width, n). Raises OutOfTime at the deadline.

        `advanced` is told how many instances' worth of work has just been done.
        """

    def compile_reconstruction(self, count: int, size: int, closed: bool, seconds: float) -> None:
        """Do ahead whatever `reconstruct` would do only once."""

    def reconstruct(
        self,
        points: Floats,
        orders: Ints,
        closed: bool,
        rng: np.random.Generator,
        deadline: Deadline,
        seconds: float,
    ) -> Iterator[Ints]:
        """Ever shorter orders (count, n), until OutOfTime. `seconds` is an instance's budget."""

    def heatmap(self, points: Floats) -> Floats:
        """For one instance (n, 2), the probability (n, n) that each edge is in the tour."""

    def moves(self, points: Floats, closed: bool, search: Search = GREEDY) -> Moves:
        """For one instance (n, 2)."""


class TensorFlowEngine(Engine, Protocol):
    """Every model has one of these."""

    def next_city(self, points: Floats, visited: Ints) -> Floats:
        """Log-probabilities (count, n) of the city that follows the path `visited` (count, k)."""

    def serve(self, points: Any) -> Any:
        """Greedy tours (count, n) of a float32 tensor of any shape, as one graph to export."""
