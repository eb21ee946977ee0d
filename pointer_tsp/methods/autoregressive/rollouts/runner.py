"""Running the decoding loop on NumPy problems: batching, threads and deadlines."""

import math
import threading
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import tensorflow as tf

from pointer_tsp.methods.autoregressive.interface import Network
from pointer_tsp.methods.autoregressive.rollouts.assembly import Rollouts, assemble
from pointer_tsp.methods.autoregressive.rollouts.compiled import CompiledLoop
from pointer_tsp.methods.autoregressive.rollouts.steps import (
    CHUNK,
    OPTIONS,
    STEPS_PER_MOVE,
    TURN,
    Trace,
    first_threshold,
)
from pointer_tsp.methods.protocols import GREEDY, Search
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.deadline import Deadline
from pointer_tsp.support.threads import thread_map, usable_cores

CPU_STATES = 32  # states in one call: more would leave a core's cache
CHEAP_STATES = 128  # the same, for a network that encodes once
GPU_STATES = 4096
SMALL_SLOTS = 32
USUAL_SLOTS = 128
PAUSE_SECONDS = 0.05  # under a deadline, the time between looks at the clock
TINY_PROBLEM = np.eye(3, 2, dtype=np.float32)[None]

# Begins paths through problems, given their first carry. What it returns takes their next steps.
Start = Callable[[Floats, Floats], Callable[[int, Floats], Trace]]


class RolloutRunner:
    """Rolls a network out on problems.

    XLA takes a few seconds to compile and then saves about 2 ms a step, so a small job is quicker
    with `xla=False`, as an ordinary graph.
    """

    def __init__(
        self,
        network: Network,
        largest: int,
        xla: bool = True,
        split: bool = True,
        on_cpu: bool = False,
    ) -> None:
        """`largest` is the most cities expected. It only affects the padding.

        `split` cuts batches up where cores would be idle. A caller with its own threads says no.
        `on_cpu` keeps off any GPU.
        """
        self.network = network
        self.split = split
        self.least_slots = SMALL_SLOTS if largest < SMALL_SLOTS else USUAL_SLOTS
        if network.encodes_once:  # whose work grows with every slot
            self.least_slots = min(self.least_slots, largest + 1)
        self.on_gpu = not on_cpu and bool(tf.config.list_logical_devices("GPU"))
        self.device = "/CPU:0" if on_cpu else ""
        cpu_states = CHEAP_STATES if network.encodes_once else CPU_STATES
        self.states = GPU_STATES if self.on_gpu else cpu_states
        self.workers = 1 if self.on_gpu else usable_cores()
        self._graph = CompiledLoop(network, xla)
        self._ready: set[tuple[int, int, int, bool]] = set()
        self._lock = threading.Lock()

    def rows(self, count: int, width: int = 1) -> int:
        """How many of `count` problems share one call to TensorFlow, which pads to a few shapes."""
        most = max(1, self.states // width)
        if self.on_gpu:
            return min(most, 2 ** math.ceil(math.log2(count)))
        few = count <= 8 * self.workers or (self.split and count <= most * (self.workers - 1))
        return 1 if count <= self.workers else min(most, 8 if few else most)

    def slots(self, size: int) -> int:
        """XLA compiles once for each shape, so sizes are padded to a few."""
        if size > 1024:
            return 1024 * math.ceil(size / 1024)
        return self.least_slots if size <= self.least_slots else 2 ** math.ceil(math.log2(size))

    def prepare(self, count: int, size: int, search: Search = GREEDY) -> None:
        """Compile what `rollout` will need for `count` problems of `size` slots."""
        self._graph_for(count, size, search)

    def rollout(
        self,
        problems: Floats,
        search: Search = GREEDY,
        rng: np.random.Generator | None = None,
        deadline: Deadline | None = None,
        advanced: Callable[[float], object] = lambda _: None,
    ) -> Rollouts:
        """Decode `problems` (count, size, 2), on all cores. Raises OutOfTime at the deadline.

        `advanced` is told how many problems' worth of steps have just been taken.
        """
        count, size = problems.shape[:2]
        if size <= 2:
            nothing = np.zeros((count, 0, OPTIONS), np.int64)
            paths = np.tile(np.arange(2), (count, search.width, 1))
            return Rollouts(paths, nothing[..., :2], nothing, nothing * 0.0, paths[..., :0] * 0.0)
        start, rows = self._graph_for(count, size, search)
        stop = Deadline(whole=deadline)
        # Each problem has its own random numbers, so that batching cannot change a result.
        seeds = np.zeros(count, np.int64) if rng is None else rng.integers(2**62, size=(count,))

        def batch(first: int) -> Rollouts:
            part = slice(first, first + rows)
            return self._batch(start, problems[part], seeds[part], search, stop, advanced)

        firsts = range(0, count, rows)
        parts = thread_map(min(self.workers, len(firsts)), batch, firsts, on_error=stop.cancel)
        return Rollouts(*map(np.concatenate, zip(*parts, strict=True)))

    def _graph_for(self, count: int, size: int, search: Search) -> tuple[Start, int]:
        rows = self.rows(count, search.width)
        slots = self.slots(size)
        start = partial(
            self._graph.start, temperature=search.temperature, beam=search.beam, shape=(rows, slots)
        )
        with self._lock:
            shape = (rows, slots, search.width, search.beam)
            if shape not in self._ready:
                self._batch(start, TINY_PROBLEM, 0, search, Deadline(), lambda _: None)
                self._ready.add(shape)
        return start, rows

    def _batch(
        self,
        start: Start,
        problems: Floats,
        seeds: Ints | int,
        search: Search,
        deadline: Deadline,
        advanced: Callable[[float], object],
    ) -> Rollouts:
        count = len(problems)
        steps = problems.shape[1] - 2
        turns = search.both_ends and self.network.reversible
        most = STEPS_PER_MOVE * steps if turns else steps
        uniforms = np.zeros((count, most + CHUNK, search.width), np.float32)
        if search.temperature > 0:
            for row, seed in enumerate(np.atleast_1d(seeds)):
                uniforms[row, :most] = np.random.default_rng(seed).random((most, search.width))
        carry = np.full((count, search.width), first_threshold(turns), np.float32)
        if search.beam:
            carry[:, 0] = 0.0  # all beams start alike, so only one of them counts
        with tf.device(self.device):
            take_steps = start(problems, carry)

        chunks = []
        done = 0
        stride = CHUNK if deadline.left == math.inf else 4
        left = np.full((count, search.width), steps)  # the moves that each path still needs
        while left.any():
            deadline.check()
            began = time.monotonic()
            taken = min(stride, int(left.max()))
            with tf.device(self.device):
                chunks.append(take_steps(taken, uniforms[:, done : done + CHUNK]))
            moves = (chunks[-1].cities != TURN).sum(axis=0)
            done = done + taken
            left = left - moves
            advanced(moves.sum() / search.width / steps)
            if deadline.left < math.inf:
                affordable = taken * PAUSE_SECONDS / max(time.monotonic() - began, 1e-6)
                stride = int(np.clip(affordable, 1, CHUNK))
        return assemble(Trace(*map(np.concatenate, zip(*chunks, strict=True))), steps, search.beam)
