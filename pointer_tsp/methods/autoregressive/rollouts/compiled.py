"""The loop of `steps.py` as a compiled graph, for any network and device."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf

from pointer_tsp.methods.autoregressive.interface import Network, Problems
from pointer_tsp.methods.autoregressive.rollouts.steps import CHUNK, Trace, advance
from pointer_tsp.problem.arrays import Floats


class AnyRows:
    """A `tf.function` whose trace leaves every tensor's first axis open: tracing takes seconds."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = tf.function(function, autograph=False)

    def __call__(self, *arguments: Any) -> Any:
        def opened(x: Any) -> Any:
            if not tf.is_tensor(x):
                return x
            return tf.TensorSpec([None, *x.shape[1:]] if x.shape.rank else [], x.dtype)

        if tf.config.functions_run_eagerly():
            return self.function(*arguments)
        specs = tf.nest.map_structure(opened, arguments)
        return self.function.get_concrete_function(*specs)(*arguments)


class CompiledLoop:
    def __init__(self, network: Network, xla: bool) -> None:
        compiled = partial(tf.function, autograph=False, jit_compile=True) if xla else AnyRows
        self._start = compiled(lambda problems, width: network.start(problems, width))
        self._advance = compiled(partial(advance, network))

    def start(
        self, points: Floats, carry: Floats, temperature: float, beam: bool, shape: tuple[int, int]
    ) -> Callable[[int, Floats], Trace]:
        """Begin S paths through each of B problems: `points` is (B, N, 2), and `carry` (B, S).

        (B, N) is padded to `shape`. The result takes so many more steps, up to CHUNK, with
        uniform numbers (B, CHUNK, S) to sample by.
        """
        (count, size) = points.shape[:2]
        (rows, slots) = shape
        width = carry.shape[1]
        problems = Problems(_padded(points, rows, slots, 2), tf.constant([size] * rows))
        encoding, state = self._start(problems, width)
        carry = _padded(carry, rows, width)
        heat = tf.constant(temperature, tf.float32)

        def take_steps(steps: int, uniforms: Floats) -> Trace:
            nonlocal state, carry
            noise = _padded(uniforms, rows, CHUNK, width)
            state, carry, trace = self._advance(
                beam, encoding, state, carry, tf.constant(steps), heat, noise
            )
            return Trace(*(part.numpy()[:steps, :count] for part in trace))

        return take_steps


def _padded(x: Floats, *shape: int) -> tf.Tensor:
    spare = [(0, wanted - found) for wanted, found in zip(shape, x.shape, strict=True)]
    return tf.constant(np.pad(x, spare, mode="edge"))
