"""Rollouts behind the protocol of `methods/protocols.py`: from cities to slots, and back."""

import copy
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf
from scipy.sparse import csr_array

from pointer_tsp.layers import MASKED
from pointer_tsp.methods.autoregressive.interface import Network, Problems, State
from pointer_tsp.methods.autoregressive.rollouts import reconstruction, steps
from pointer_tsp.methods.autoregressive.rollouts.assembly import Rollouts
from pointer_tsp.methods.autoregressive.rollouts.runner import RolloutRunner
from pointer_tsp.methods.autoregressive.slots import as_cities, as_orders, as_problems
from pointer_tsp.methods.gpu import decoding
from pointer_tsp.methods.protocols import GREEDY, Constraints, Moves, Search, Workload
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.base import Problem, View
from pointer_tsp.problem.registry import PROBLEMS
from pointer_tsp.problem.tours import from_city_zero, normalised
from pointer_tsp.support.deadline import Deadline
from pointer_tsp.support.errors import InputError

HEATMAP_SAMPLES = 256
MAX_HEATMAP_CITIES = 5_000


def open_rollout_engine(network: Network, settings: Any, workload: Workload) -> "RolloutEngine":
    return RolloutEngine(network, workload.largest, workload.long, on_cpu=workload.on_cpu)


class RolloutEngine(RolloutRunner):
    views = "starts and reflections"
    constraints = Constraints()

    @property
    def problem(self) -> Problem:
        return PROBLEMS["points"]

    @property
    def open_paths(self) -> bool:
        return self.network.open_paths

    def constrained(self, constraints: Constraints) -> "RolloutEngine":
        """Its networks heed none of them. But its tours are then compared in the right metric."""
        engine = copy.copy(self)
        engine.constraints = constraints
        return engine

    def prepare(self, count: int, size: int, search: Search = GREEDY) -> None:
        with decoding(self.on_gpu):
            super().prepare(count, size, search)

    def rollout(self, *arguments: Any, **named: Any) -> Rollouts:
        with decoding(self.on_gpu):
            return super().rollout(*arguments, **named)

    def full_batch(self, size: int, width: int) -> int:
        return self.workers * max(1, self.states // width)

    def compile(self, count: int, size: int, closed: bool, search: Search) -> None:
        self.prepare(count, size + closed, search)

    def construct(
        self,
        points: Floats,
        closed: bool,
        search: Search,
        rng: np.random.Generator | None = None,
        deadline: Deadline | None = None,
        advanced: Callable[[float], object] = lambda _: None,
    ) -> Ints:
        problems = as_problems(points, closed)
        return as_orders(self.rollout(problems, search, rng, deadline, advanced).paths, closed)

    def view(self, points: Floats, closed: bool, number: int, count: int) -> View:
        """Odd views are mirrored. Each begins a tour at its own city, or a path at either end."""
        cities = np.arange(points.shape[1])
        step = -1 if number & 2 else 1
        cities = np.roll(cities, -(number * len(cities) // count)) if closed else cities[::step]
        return View(
            points[:, cities] * [(-1.0) ** number, 1.0],
            lambda found: from_city_zero(cities[found]) if closed else cities[found][..., ::step],
        )

    def compile_reconstruction(self, count: int, size: int, closed: bool, seconds: float) -> None:
        longest = min(reconstruction.longest_stretch(size, seconds), size + closed)
        reconstruction.prepare(self, count, longest)

    def reconstruct(
        self,
        points: Floats,
        orders: Ints,
        closed: bool,
        rng: np.random.Generator,
        deadline: Deadline,
        seconds: float,
    ) -> Iterator[Ints]:
        points = normalised(points)
        orders = orders.copy()
        longest = reconstruction.longest_stretch(points.shape[1], seconds)
        while True:
            reconstruction.sweep(self, points, orders, rng, deadline, closed, longest=longest)
            yield orders

    def heatmap(self, points: Floats, fixed_edges: Ints) -> csr_array:
        """The network gives no probability to an edge as such, so this counts sampled tours."""
        if len(fixed_edges) or len(points) > MAX_HEATMAP_CITIES:
            raise InputError(
                f"this model's heatmap takes up to {MAX_HEATMAP_CITIES:,} cities, and no partial "
                "tour; --model=multifragment takes both"
            )
        copies = np.repeat(points[None], HEATMAP_SAMPLES, axis=0)
        tours = self.construct(copies, True, Search(temperature=1.0), np.random.default_rng(0))
        edges = tours.ravel(), np.roll(tours, -1, -1).ravel()
        used = csr_array(((edges[0] != edges[1]) / HEATMAP_SAMPLES, edges), (len(points),) * 2)
        return (used + used.T).minimum(1)

    def moves(self, points: Floats, closed: bool, search: Search = GREEDY) -> Moves:
        found = self.rollout(as_problems(points[None], closed), search)
        edges, options = (
            as_cities(x[0], len(points), closed) for x in (found.moves, found.options)
        )
        return Moves(as_orders(found.paths[0, 0], closed), edges, options, found.probabilities[0])

    def next_city(self, points: Floats, visited: Ints) -> Floats:
        network = self.network
        (count, size) = points.shape[:2]
        cities = (visited[:, :1] + np.arange(size)) % size  # renumbered, to start at city 0
        slots = as_problems(np.take_along_axis(points, cities[..., None], axis=1))
        problems = Problems(tf.constant(slots), tf.fill([count], size + 1))
        with decoding(self.on_gpu):
            encoding, state = network.start(problems)
            for city in visited.T[1:]:
                memory = network.step(encoding, state).memory if network.recurrent else state.memory
                slot = tf.constant((city - visited[:, 0])[:, None] % size + 1, tf.int32)
                state = state.move(slot, memory)
            choices = network.step(encoding, state)
        options = choices.cities.numpy()[:, 0]
        log_probs = choices.log_probs.numpy()[:, 0]
        rows, columns = np.nonzero(log_probs > MASKED / 2)
        result = np.full((count, size), -np.inf)
        result[rows, cities[rows, options[rows, columns] - 1]] = log_probs[rows, columns]
        return result

    def serve(self, points: tf.Tensor) -> tf.Tensor:
        """The same steps as `as_problems`, a greedy rollout and `as_orders`, inside the graph."""
        count = tf.shape(points)[0]
        size = tf.shape(points)[1]
        exact = tf.cast(points, tf.float64)
        exact -= tf.reduce_min(exact, 1, keepdims=True)
        unit = tf.cast(tf.math.divide_no_nan(exact, tf.reduce_max(exact, [1, 2], True)), tf.float32)
        problems = Problems(tf.concat([unit[:, :1], unit], 1), tf.fill([count], size + 1))
        encoding, state = self.network.start(problems)

        def step(state: State, threshold: tf.Tensor, counter: tf.Tensor, places: tf.Tensor) -> Any:
            """`counter` counts the moves, and is negative while the path grows from its end."""
            old = (state, threshold, counter, places)
            choices = self.network.step(encoding, state)
            wanted = steps.pick_likeliest(choices)
            state, cities, threshold = steps.move_or_turn(state, choices, wanted, threshold)
            places = tf.where(tf.range(1, size + 1) == cities, counter % (2 * size), places)
            counter = tf.where(cities == steps.TURN, -counter, counter + tf.sign(counter))
            return steps.shaped_like((state, threshold, counter, places), old)

        threshold = tf.fill([count, 1], steps.first_threshold(self.network.reversible))
        *_, places = tf.while_loop(
            lambda state, *_: tf.reduce_any(state.unvisited),
            step,
            (state, threshold, tf.ones([count, 1], tf.int32), tf.zeros([count, size], tf.int32)),
            maximum_iterations=steps.STEPS_PER_MOVE * size,
        )
        return tf.argsort(places)
