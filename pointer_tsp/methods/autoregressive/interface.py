"""The step interface: all that a decoder or an objective knows of a network.

A network finds a path from slot START to slot DESTINATION through the rest: see slots.py.

Shapes: B problems, padded to N slots; S states of each (samples, beams); W cities to choose from.
"""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import tensorflow as tf

from pointer_tsp.methods.autoregressive.slots import DESTINATION, FIRST_CITY, START
from pointer_tsp.methods.networks import in_mode


class Problems(NamedTuple):
    points: tf.Tensor  # (B, N, 2) float32, in the unit square
    sizes: tf.Tensor  # (B,) int32: how many slots are not padding

    def between_ends(self) -> tf.Tensor:
        """(B, N): whether each slot is a city that a path has to visit on its way."""
        slots = tf.range(tf.shape(self.points)[1])
        return (slots >= FIRST_CITY) & (slots < self.sizes[:, None])


class State(NamedTuple):
    """What is left to do: a path from `current` through the unvisited cities to `destination`."""

    current: tf.Tensor  # (B, S) int32
    destination: tf.Tensor  # (B, S) int32
    unvisited: tf.Tensor  # (B, S, N) bool; the destination is not among them
    memory: tf.Tensor  # (B, S, M): whatever the network carries from step to step

    def move(self, cities: tf.Tensor, memory: tf.Tensor) -> "State":
        """Go to `cities` (B, S), or stay where that is negative."""
        others = tf.range(tf.shape(self.unvisited)[2]) != cities[..., None]
        current = tf.where(cities < 0, self.current, cities)
        return State(current, self.destination, self.unvisited & others, memory)

    def turn(self, which: tf.Tensor) -> "State":
        """The same task, seen from its other end where `which` (B, S) is true."""
        return self._replace(
            current=tf.where(which, self.destination, self.current),
            destination=tf.where(which, self.current, self.destination),
        )


class Choices(NamedTuple):
    """What a step returns: W cities that each state may go to next, and how likely each is."""

    cities: tf.Tensor  # (B, S, W) int32
    log_probs: tf.Tensor  # (B, S, W); about layers.MASKED where the city cannot be next
    memory: tf.Tensor  # (B, S, M)


class Network(tf.Module, ABC):
    """A network that points at one city at a time. It is built as `Subclass(config, rng)`.

    `encode`, `step` and `answers` may take a parameter `training`, as for dropout. It is true in
    the pass that gradients are taken of, and false in decoding and validation.
    """

    recurrent = False  # whether a step needs the memory of the steps before it
    encodes_once = False  # whether `encode` does most of the work, so that steps are cheap
    open_paths = True  # whether it learns paths between two different cities, as well as tours

    @property
    def reversible(self) -> bool:
        """Whether it can go on from either end. If not, its destination is always DESTINATION."""
        return self.open_paths and not self.recurrent

    @property
    def whole_paths(self) -> bool:
        """Whether it learns from all the states of a path together, and not from single ones."""
        return self.recurrent or self.encodes_once

    def encode(self, problems: Problems) -> Any:
        """Work that all steps share. Any nest of tensors."""
        return problems.points

    def first_memory(self, encoding: Any, problems: Problems) -> tf.Tensor:
        """(B, M)."""
        return tf.zeros([tf.shape(problems.points)[0], 1])

    @abstractmethod
    def step(self, encoding: Any, state: State) -> Choices:
        """Point at the next city."""

    def answers(self, encoding: Any, state: State, training: bool = False) -> list[Choices]:
        """What training corrects: the network's choices, then those of any part that points too."""
        return [in_mode(training, self.step, encoding, state)]

    def start(
        self, problems: Problems, width: int = 1, training: bool = False
    ) -> tuple[Any, State]:
        """The encoding, and `width` copies of each problem's first state."""
        encoding = in_mode(training, self.encode, problems)
        unvisited = tf.tile(problems.between_ends()[:, None], [1, width, 1])
        memory = tf.tile(self.first_memory(encoding, problems)[:, None], [1, width, 1])
        here, there = (tf.fill(tf.shape(unvisited)[:2], slot) for slot in (START, DESTINATION))
        return encoding, State(here, there, unvisited, memory)

    def warm_up(self) -> None:
        """Take one step, so that layers which make their variables when first called have them."""
        problems = Problems(tf.reshape(tf.linspace(0.0, 1.0, 12), [1, 6, 2]), tf.constant([6]))
        encoding, state = self.start(problems)
        self.step(encoding, state)
        self.answers(encoding, state)
