"""The stock network's gradient without TensorFlow, for any loss of its logits.

On a CPU it takes half of XLA's time. network.py is the definition, and a test holds this to its
gradient. The layers are in `backward.py`; the little before and after them is plain NumPy.
"""

from collections.abc import Callable, Mapping

import numpy as np
from scipy.sparse import csc_array

from pointer_tsp.methods.multifragment.cpu.backward import layers_backward, layers_forward
from pointer_tsp.methods.multifragment.cpu.lanes import zeros
from pointer_tsp.methods.multifragment.cpu.products import ROWS
from pointer_tsp.methods.multifragment.cpu.weights import aligned, laid_out
from pointer_tsp.methods.multifragment.observation import Observation
from pointer_tsp.methods.multifragment.settings import EDGE_WIDTH
from pointer_tsp.problem.arrays import Floats

LAYER_PARTS = ("send", "compass", "edge_in", "edge_out", "node_in", "node_out")


class NumbaGradient:
    """Weights come, and gradients go, as one vector of the variables in the order of `shapes`.

    LANES must divide the width of a node.
    """

    def __init__(self, shapes: Mapping[str, tuple[int, ...]]) -> None:
        borders = np.cumsum([1, *(np.prod(shape) for shape in shapes.values())])
        # Laying out each weight's place in the vector, from 1, shows where the kernels want it.
        self.places = {
            name: np.arange(first, last).reshape(shape)
            for (name, shape), first, last in zip(
                shapes.items(), borders, borders[1:], strict=False
            )
        }
        layout = laid_out(self.places)
        self.stacked = [getattr(layout, name).astype(np.intp) for name in LAYER_PARTS]
        self.transposed = [  # with zeros for a bias
            np.pad(places[:, :-1].swapaxes(1, 2), [(0, 0), (0, 1), (0, 0)])
            for name, places in zip(LAYER_PARTS, self.stacked, strict=True)
            if name != "compass"
        ]
        self.width, self.depth = layout.width, len(layout.send)
        self._memories: list[Floats] = []  # kept, as new pages cost as much as the work on them

    def load(self, vector: Floats) -> None:
        self.vector = np.concatenate([np.zeros(1, np.float32), vector])
        self.weights = [aligned(self.vector[places]) for places in self.stacked]
        self.back = [aligned(self.vector[places]) for places in self.transposed]

    def __call__(self, graph: Observation, slopes_of: Callable[[Floats], Floats]) -> Floats:
        """The gradient of a loss, whose gradient by the logits is `slopes_of(logits)`."""
        gradient, (first, second) = np.zeros_like(self.vector), graph.ends.T
        count, edge_count = len(graph.nodes), len(graph.edges)

        def linear(name: str, x: Floats) -> Floats:
            bias = self.vector[self.places.get(f"{name}/bias", 0)]
            return x @ self.vector[self.places[f"{name}/kernel"]] + bias

        def linear_back(name: str, x: Floats, slope: Floats) -> Floats:
            gradient[self.places[f"{name}/kernel"]] = x.T @ slope
            if f"{name}/bias" in self.places:
                gradient[self.places[f"{name}/bias"]] = slope.sum(axis=0)
            return slope @ self.vector[self.places[f"{name}/kernel"]].T

        memory, (nodes, edges, *kept) = self._tape(count, edge_count)
        inputs = {"embed_nodes": graph.nodes, "embed_edges": graph.edges}
        embedded = {k: np.maximum(linear(f"{k}/expand", x), 0) for k, x in inputs.items()}
        for (name, x), first_layer in zip(embedded.items(), (nodes[0], edges[0]), strict=True):
            first_layer[: len(x)] = linear(f"{name}/contract", x)
        shape = graph.ends, graph.mates, graph.directions
        layers_forward(nodes, edges, *kept, *shape, *self.weights)

        (own, own_scale), (scaled, scale) = (
            _normalised(nodes[-1, :count]),
            _normalised(edges[-1, :edge_count]),
        )
        sent = linear("point_nodes", own)
        hidden = np.maximum(linear("point_edges", scaled) + sent[first] + sent[second], 0)
        logits = 3 * linear("point", hidden)[:, 0] - 1.5

        slope = linear_back("point", hidden, 3 * slopes_of(logits)[:, None]) * (hidden > 0)
        incidence = csc_array(
            (
                np.ones(2 * edge_count, np.float32),
                graph.ends.ravel(),
                2 * np.arange(edge_count + 1),
            ),
            (count, edge_count),
        )
        slopes = nodes[-1].copy(), edges[-1].copy()
        slopes[0][:count] = _normalised_back(
            own, own_scale, linear_back("point_nodes", own, incidence @ slope)
        )
        slopes[1][:edge_count] = _normalised_back(
            scaled, scale, linear_back("point_edges", scaled, slope)
        )
        sums = [zeros(*weights.shape) for weights in self.weights]
        layers_backward(*slopes, nodes, edges, *kept, *shape, self.weights[1], *self.back, *sums)
        for places, total in zip(self.stacked, sums, strict=True):
            gradient[places] = total
        for (name, x), slope in zip(embedded.items(), slopes, strict=True):
            slope = linear_back(f"{name}/contract", x, slope[: len(x)]) * (x > 0)
            linear_back(f"{name}/expand", inputs[name], slope)
        self._memories.append(memory)
        return gradient[1:]

    def _tape(self, count: int, edge_count: int) -> tuple[Floats, list[Floats]]:
        """Memory that no other thread has, and the arrays in it that `layers_forward` fills."""
        depth, width, rows, edge_rows = self.depth, self.width, count + ROWS, edge_count + ROWS
        shapes = [
            (depth + 1, rows, width),
            (depth + 1, edge_rows, EDGE_WIDTH),
            *((depth, rows, w) for w in (2 * EDGE_WIDTH, 2 * width + 2 * EDGE_WIDTH, width)),
            (depth, edge_rows, EDGE_WIDTH),
        ]
        borders = np.cumsum(np.prod(shapes, axis=1))
        try:
            memory = self._memories.pop()
        except IndexError:
            memory = zeros(0)
        if len(memory) < borders[-1]:
            memory = zeros(int(1.3 * borders[-1]))
        arrays = list(map(np.reshape, np.split(memory, borders)[:-1], shapes))
        for array in arrays:
            array[:, -ROWS:] = 0
        return memory, arrays


def _normalised(x: Floats) -> tuple[Floats, Floats]:
    scale = 1 / np.sqrt(np.mean(x * x, axis=1, keepdims=True) + 1e-5)
    return x * scale, scale


def _normalised_back(y: Floats, scale: Floats, slope: Floats) -> Floats:
    return scale * (slope - y * np.mean(slope * y, axis=1, keepdims=True))
