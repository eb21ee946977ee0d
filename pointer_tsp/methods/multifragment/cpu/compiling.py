"""Filling the cache with the kernels of a training step. Nothing here imports TensorFlow."""

from collections.abc import Mapping

import numpy as np

from pointer_tsp.methods.multifragment.cpu.gradient import NumbaGradient, Recording
from pointer_tsp.methods.multifragment.state import State
from pointer_tsp.problem.arrays import Floats


def compile_gradient(
    shapes: Mapping[str, tuple[int, ...]], state_class: type[State], points: Floats
) -> None:
    """Take one instance's first step, forwards and backwards, with weights of these shapes."""
    gradient = NumbaGradient(shapes)
    gradient.load(np.zeros(gradient.size, np.float32))
    state = state_class.of(points)
    recording = Recording(gradient)
    output = recording.step(state.recall(state.observe()))
    gradient(recording, np.zeros_like(output.logits))
