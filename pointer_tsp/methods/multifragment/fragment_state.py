"""The state of a tour that visits each city once: free cities, and fragments with two open ends."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from pointer_tsp.methods.multifragment.batches import cut_up
from pointer_tsp.methods.multifragment.observation import Observation
from pointer_tsp.methods.multifragment.state import NO_EDGES, State
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.partial_tour import NONE, PartialTour

# Labels are slow to make, so a labelled instance may also give one small area to train on.
AREA_CHANCE = 0.5
FEWEST_FOR_AREA = 30  # cities in the instance
AREA_CITIES = (10, 120)  # the fewest and the most, but under half of the instance


class FragmentState(State):
    """A `partial` tour of `points`. Its label is a cycle of its open ends.

    `partial` holds its edges, and `fixed` stays empty.
    """

    def __init__(self, points: Floats, partial: PartialTour) -> None:
        super().__init__(points)
        self.partial = partial
        self.drop_inner_nodes()

    @classmethod
    def of(cls, points: Floats, edges: Ints = NO_EDGES) -> Self:
        return cls(points, PartialTour.of(len(points), edges))

    @classmethod
    def areas(cls, points: Floats) -> "Areas":
        """For `TourReconstruction`."""
        raise NotImplementedError(f"{cls.__name__} has no `areas`")

    @property
    def edges_left(self) -> int:
        """The edge that closes the tour is forced, and does not count."""
        return self._fragments - 1

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.partial = self.partial.copy()
        return twin

    def key(self) -> bytes:
        return np.sort(self.partial.links).tobytes()

    def fix(self, edges: Ints) -> np.ndarray:
        added = self.partial.fix(edges)
        self.drop_inner_nodes()
        return added

    def tour(self) -> Ints:
        return self.order_of(self.partial.tour())

    def closing_edges(self) -> Ints:
        return self.ends[None, ::-1] if len(self.points) > 1 else NO_EDGES

    def drop_inner_nodes(self) -> None:
        """Find the open ends again. Call this after a change to `partial`."""
        self.ends = self._open_ends()
        self._fragments = int(np.count_nonzero(self.partial.mate[self.ends] >= self.ends))

    def _open_ends(self) -> Ints:
        return np.flatnonzero(self.partial.mate != NONE)

    @staticmethod
    def order_of(cycle: Ints) -> Ints:
        """From nodes to cities."""
        return cycle

    @staticmethod
    def cycle_of(order: Ints) -> Ints:
        return order

    def label_of(self, tour: Ints) -> Ints:
        return self.cycle_of(tour)

    def remaining(self, label: Ints) -> Ints:
        return label[self.partial.mate[label] != NONE]

    @property
    def label_size(self) -> int:
        return len(self.ends)

    @property
    def decided(self) -> bool:
        return len(self.ends) <= 3  # from here on, all choices give the same tour

    def missing_edges(self, label: Ints) -> Ints:
        edges = np.column_stack([label, np.roll(label, 1)])
        return edges[self.partial.mate[label] != edges[:, 1]]

    def in_label(self, graph: Observation, label: Ints) -> np.ndarray:
        places = np.empty(len(self.partial.mate), np.int64)
        places[label] = np.arange(len(label))
        first, second = places[self.ends[graph.ends]].T
        apart = np.abs(first - second)
        return (apart == 1) | (apart == len(label) - 1)

    @classmethod
    def to_arrays(cls, states: Sequence[Self]) -> dict[str, np.ndarray]:
        return cls.packed([state.points for state in states]) | {
            "sizes": np.array([len(state.partial.mate) for state in states]),
            "mates": np.concatenate([state.partial.mate for state in states]),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> list[Self]:
        """Without the edges inside the fragments, which learning does not need."""
        instances = cls.unpacked(arrays, arrays["sizes"] // cls.nodes_per_city)
        mates = cut_up(arrays["mates"].copy(), arrays["sizes"])
        return [
            cls(points, PartialTour(mate, np.full((len(mate), 2), NONE)))
            for points, mate in zip(instances, mates, strict=True)
        ]

    @staticmethod
    def packed(instances: Sequence[Floats]) -> dict[str, np.ndarray]:
        """The `points` of several states, for a checkpoint."""
        return {"points": np.concatenate(instances)}

    @staticmethod
    def unpacked(arrays: Mapping[str, np.ndarray], cities: Ints) -> list[Floats]:
        return cut_up(arrays["points"], cities)


class Areas(ABC):
    """How reconstruction cuts one instance. All numbers are of nodes."""

    @abstractmethod
    def pick(self, cycle: Ints, size: int, rng: np.random.Generator) -> Ints:
        """The nodes of about so many cities that are near each other."""

    @abstractmethod
    def state(
        self, ends: Ints, partial: PartialTour, rng: np.random.Generator
    ) -> tuple[FragmentState, Ints]:
        """What `cut` left, as an instance of its own; and which of `ends` each of its nodes is."""

    @abstractmethod
    def lengths(self, first: Ints, second: Ints) -> Floats:
        """Of the edges between these nodes."""


def area_size(size: int, rng: np.random.Generator) -> int:
    """The cities in a training area of an instance of this size, or 0 if it gives none."""
    if size < FEWEST_FOR_AREA or rng.random() >= AREA_CHANCE:
        return 0
    fewest, most = AREA_CITIES
    return int(rng.integers(fewest, min(size // 2, most)))
