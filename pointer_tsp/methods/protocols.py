"""All that the rest of the package knows of a model. Nothing here imports TensorFlow or Numba.

Points are a batch (count, n, ...) of the model's problem, in any unit. An order lists cities,
padded to `problem.steps(n)`, which for the TSP is n. If it is `closed` it is a tour from city 0,
and otherwise a path from the first city to the last.
"""

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.base import Problem, View
from pointer_tsp.problem.groups import Group, Row
from pointer_tsp.support.deadline import Deadline
from pointer_tsp.support.parts import Part
from pointer_tsp.support.runtime import RuntimeSettings

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from pointer_tsp.problem.instance import Instance

RUN = 32  # consecutive generated instances have one size, and so fill a decoding batch

Dataclass = TypeVar("Dataclass")
EdgeLengths = Callable[[Ints, Ints], Floats]  # of the edges from some cities to others


class EngineSpec(NamedTuple):
    # (network, settings, workload) gives an `Engine`. One that is not "tensorflow" gets the
    # network's arrays in its place.
    open: Part
    # Asked of a network, its class or the name of that: why it cannot run it, or "" if it can.
    reason_against: Callable[[Any], str] = lambda network: ""


@dataclass(frozen=True)
class ModelSpec:
    """What one `--model` is made of. Its parts are named here, and imported when needed."""

    # `network(settings, rng)` gives a tf.Module. `settings` is a dataclass whose fields are
    # flags, and are stored with the weights.
    network: Part
    settings: Any
    problem: Problem
    method: str  # its folder
    engines: Mapping[str, EngineSpec]  # always with "tensorflow"
    objectives: Mapping[str, Part]  # each makes an `Objective`. The first is the default
    flags: tuple[str, ...] = ()  # the flags that this model obeys, and some others do not
    sizes: tuple[int, int] = (16, 100)  # cities to train on, unless the objective has its own
    defaults: Mapping[str, Any] = field(default_factory=dict)  # for any other flags
    objective_defaults: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    # A greedy pass takes a * n + b * n * n on one core, for a network of the shipped one's size.
    step_seconds: tuple[float, float] = (3e-4, 1e-8)
    exports: bool = True  # whether its engine can `serve`, for a SavedModel
    whole_config: bool = False  # whether `network` wants the Config, with `settings` among it
    variant_of: str = ""  # the built-in model that a registered one subclasses

    @property
    def fields(self) -> dict[str, dataclasses.Field[Any]]:
        return {item.name: item for item in dataclasses.fields(self.settings)}

    def takes(self, name: str) -> bool:
        return name in self.fields or name in self.flags

    def adjusts(self, name: str) -> bool:
        """Whether this setting may differ from what stored weights were trained with."""
        return name in self.fields and bool(self.fields[name].metadata.get("adjustable"))


class Settings(RuntimeSettings, Protocol):
    """What a method knows of a `Config`. Any other flags it takes as a `part`."""

    @property
    def model(self) -> str: ...
    @property
    def spec(self) -> ModelSpec: ...
    @property
    def engine(self) -> str: ...
    @property
    def batch_size(self) -> int: ...
    @property
    def step_limit(self) -> float: ...
    @property
    def random_seed(self) -> int: ...
    def part(self, kind: type[Dataclass]) -> Dataclass: ...


class Instances(Protocol):
    """A `TSPDataLoader`, as a method sees it. Training instances form an endless sequence."""

    seed: int
    mean_size: float
    max_size: int

    def train(self, first: int, count: int, labelled: bool = True) -> list[Group]:
        """`count` instances from the position `first` on, in groups of one size."""

    def interleaved(self, position: int, labelled: bool) -> Row:
        """One instance, in an order that mixes sizes. Only a user's own come `labelled`."""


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
    threads: int | None = None  # of an engine that has its own; by default one for each core


class Constraints(NamedTuple):
    """What a real instance asks for, beyond its points."""

    lengths: EdgeLengths | None = None  # in its own metric
    fixed_edges: Sequence[tuple[int, int]] = ()
    on_globe: bool = False  # if so, its points are a map, as `problem.projection.plane_of` draws

    @classmethod
    def of(cls, instance: "Instance", rows: Ints | None = None) -> "Constraints":
        """`rows` are the instance's cities in the order in which the network gets them."""
        cities = np.arange(instance.size) if rows is None else rows
        numbers = np.argsort(cities)
        return cls(
            lambda first, second: instance.between(cities[first], cities[second]),
            [(int(numbers[a]), int(numbers[b])) for a, b in instance.fixed_edges],
            instance.places is not None and instance.locations is None,  # those are a matrix's
        )

    def scored(self, problem: Problem, points: Floats, tours: Ints) -> Floats:
        """`Problem.scored` of the tours (..., n) of one instance, but in its own metric."""
        if self.lengths is None:
            return problem.scored(np.expand_dims(points, tuple(range(tours.ndim - 1))), tours)
        legs = self.lengths(tours.ravel(), np.roll(tours, -1, axis=-1).ravel())
        return legs.reshape(tours.shape).sum(axis=-1, dtype=np.float64)


class Moves(NamedTuple):
    """How one greedy order came about, for the animation."""

    order: Ints  # (n,)
    edges: Ints  # (m, 2): from which city to which, as they were chosen
    options: Ints  # (m, k): the likeliest cities to go to, for each edge
    probabilities: Floats  # (m, k)


class Engine(Protocol):
    """Runs one network. Several threads may call it at once."""

    on_gpu: bool
    views: str  # what `view` gives, for reports
    constraints: Constraints

    @property
    def problem(self) -> Problem: ...

    @property
    def open_paths(self) -> bool:
        """Whether it makes paths as well as tours, and can reconstruct."""

    def constrained(self, constraints: Constraints) -> "Engine":
        """A copy for one instance, which heeds its constraints as far as the network can."""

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

    def view(self, points: Floats, closed: bool, number: int, count: int) -> View:
        """One of `count` ways to look at the same instances. View 0 is the usual one."""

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

    def heatmap(self, points: Floats, fixed_edges: Ints) -> "csr_array":
        """For one instance with these edges (k, 2), the probability (n, n) of each edge."""

    def moves(self, points: Floats, closed: bool, search: Search = GREEDY) -> Moves:
        """How the greedy order of one instance comes about."""


class TensorFlowEngine(Engine, Protocol):
    """Every model has one of these."""

    def next_city(self, points: Floats, visited: Ints) -> Floats:
        """Log-probabilities (count, n) of the city that follows the path `visited` (count, k)."""

    def serve(self, points: Any) -> Any:
        """Greedy tours (count, n) of a float32 tensor of any shape, as one graph to export."""
