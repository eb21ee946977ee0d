"""The stock network's gradient without TensorFlow, for any loss of its logits.

On a CPU it takes half of XLA's time. network.py is the definition, and a test holds this to its
gradient. The kernels are in forward.py and backward.py.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pointer_tsp.methods.multifragment.cpu.backward import backward
from pointer_tsp.methods.multifragment.cpu.forward import (
    SPARE_ROWS,
    Graph,
    Tape,
    as_graph,
    forward,
    new_tape,
    tape_size,
)
from pointer_tsp.methods.multifragment.cpu.lanes import zeros
from pointer_tsp.methods.multifragment.cpu.weights import Weights, aligned, laid_out, node_width
from pointer_tsp.methods.multifragment.memory import BLANK, Memory, Sources, StepInput, StepOutput
from pointer_tsp.methods.multifragment.settings import EDGE_WIDTH
from pointer_tsp.problem.arrays import Floats, Ints

HEADROOM = 1.3  # a new room is so much larger than its first tape, so that later ones fit too


class NumbaGradient:
    """Weights come, and gradients go, as one vector of the variables in the order of `shapes`.

    LANES must divide the width of a node.
    """

    def __init__(self, shapes: Mapping[str, tuple[int, ...]]) -> None:
        # Laying out each weight's place in the vector, from 1, shows where the kernels want it.
        # Place 0 stands for the zeros that pad.
        places = {}
        self.size = 1
        for name, shape in shapes.items():
            places[name] = self.size + np.arange(np.prod(shape)).reshape(shape)
            self.size += places[name].size
        self.places = [part.astype(np.intp) for part in laid_out(places)]
        self.transposed_places = list(map(_transposed, self.places))
        self.width = node_width(places)
        # Memory for tapes is used again, as new pages would cost as much as the work on them.
        self.rooms: list[Floats] = []

    def load(self, vector: Floats) -> None:
        vector = np.concatenate([np.zeros(1, np.float32), vector])
        self.weights = Weights(*(aligned(vector[places]) for places in self.places))
        self.transposed = Weights(*(aligned(vector[places]) for places in self.transposed_places))

    def __call__(self, recording: "Recording", slopes: Floats) -> Floats:
        """The gradient of a loss, from its `slopes` by the recording's logits."""
        sums = Weights(*(zeros(*part.shape) for part in self.weights))
        d_kept = self._zeros_like(recording.passes[-1].graph)
        for number, done in reversed(list(enumerate(recording.passes))):
            slopes, d_logits = np.split(slopes, [len(slopes) - len(done.graph.edges)])
            # The gradient ends at the first step: the memory that it began with is a constant.
            d_memory = self._zeros_like(recording.passes[number - 1].graph) if number else BLANK
            backward(
                sums, d_memory, d_kept, d_logits, done.tape, self.weights, self.transposed,
                done.graph, done.memory, done.sources,
            )  # fmt: skip
            d_kept = d_memory
        self.rooms += [done.room for done in recording.passes]
        gradient = np.zeros(self.size, np.float32)
        for places, total in zip(self.places, sums, strict=True):
            gradient[places] = total
        return gradient[1:]

    def room_for(self, size: int) -> Floats:
        """Memory for a tape of this size, which no other pass is using."""
        try:
            room = self.rooms.pop()
        except IndexError:
            room = zeros(0)
        return room if len(room) >= size else zeros(int(HEADROOM * size))

    def _zeros_like(self, graph: Graph) -> Memory:
        nodes = zeros(len(graph.nodes) + SPARE_ROWS, self.width)
        return Memory(nodes, zeros(len(graph.edges) + SPARE_ROWS, EDGE_WIDTH))


class _Pass(NamedTuple):
    graph: Graph
    memory: Memory
    sources: Sources
    tape: Tape
    room: Floats
    output: StepOutput


class Recording:
    """An `objective.Runner` that keeps all that the gradient of its steps needs."""

    def __init__(self, gradient: NumbaGradient) -> None:
        self.gradient = gradient
        self.passes: list[_Pass] = []

    def step(self, given: StepInput) -> StepOutput:
        weights = self.gradient.weights
        width = self.gradient.width
        graph = as_graph(given.graph)
        memory = self.passes[-1].output.memory if self.passes else given.memory
        room = self.gradient.room_for(tape_size(weights, graph, True))
        tape = new_tape(room, weights, graph, True)
        logits = np.empty(len(graph.edges), np.float32)
        kept = Memory(zeros(len(graph.nodes), width), zeros(len(graph.edges), EDGE_WIDTH))
        forward(logits, kept, tape, weights, width, graph, memory, given.sources)
        output = StepOutput(logits, kept if weights.carry_nodes.size else BLANK)
        self.passes.append(_Pass(graph, memory, given.sources, tape, room, output))
        return output

    def logits(self) -> Floats:
        """The logits of all the recorded steps, one step after another."""
        return np.concatenate([done.output.logits for done in self.passes])


def _transposed(places: Ints) -> Ints:
    """A matrix, or a stack of them, that leads from outputs to inputs, with zeros for a bias."""
    matrices = places[..., :-1, :].swapaxes(-1, -2)
    return np.pad(matrices, [*[(0, 0)] * (matrices.ndim - 2), (0, 1), (0, 0)])
