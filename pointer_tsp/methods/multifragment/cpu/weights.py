"""A checkpoint's arrays, laid out for the kernels."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pointer_tsp.methods.multifragment.cpu.lanes import LANES, zeros
from pointer_tsp.methods.multifragment.cpu.products import GRADIENT_ROWS
from pointer_tsp.problem.arrays import Floats


class Weights(NamedTuple):
    """A matrix is (inputs + 1, outputs), with the bias as last row.

    Zeros pad the nodes' channels to whole vectors. From `send` on, the first axis is the layer.
    """

    nodes_in: Floats
    nodes_out: Floats
    edges_in: Floats
    edges_out: Floats
    carry_nodes: Floats  # these two are empty if the network has no memory
    carry_edges: Floats
    point_nodes: Floats
    point_edges: Floats
    point: Floats
    send: Floats
    direction_embedding: Floats  # (layers, 2, EDGE_WIDTH), with no bias. It is stored as `compass`
    edge_in: Floats
    edge_out: Floats
    node_in: Floats
    node_out: Floats


def node_width(arrays: Mapping[str, np.ndarray]) -> int:
    """Without the padding."""
    return arrays["embed_nodes/contract/kernel"].shape[1]


def laid_out(arrays: Mapping[str, np.ndarray]) -> Weights:
    width = node_width(arrays)
    layers = range(sum(name.endswith("/compass") for name in arrays))

    def matrix(name: str, node_inputs: int = 0) -> Floats:
        """`node_inputs` is how many sets of a node's channels the inputs begin with."""
        kernel = arrays[f"{name}/kernel"]
        bias = arrays.get(f"{name}/bias", np.zeros(kernel.shape[1]))
        gaps = np.repeat(width * np.arange(1, node_inputs + 1), -width % LANES)
        kernel = np.insert(kernel, gaps, 0, axis=0)
        kernel = np.pad(kernel, [(0, -len(kernel) % GRADIENT_ROWS), (0, 0)])
        return np.pad(np.vstack([kernel, bias]), [(0, 0), (0, -len(bias) % LANES)])

    def stack(name: str, node_inputs: int = 0) -> Floats:
        return np.stack([matrix(f"layers/{layer}/{name}", node_inputs) for layer in layers])

    has_memory = "carry_nodes/kernel" in arrays
    parts = [
        matrix("embed_nodes/expand"),
        matrix("embed_nodes/contract", 1),
        matrix("embed_edges/expand"),
        matrix("embed_edges/contract"),
        matrix("carry_nodes", 1) if has_memory else np.empty((0, 0)),
        matrix("carry_edges") if has_memory else np.empty((0, 0)),
        matrix("point_nodes", 1),
        matrix("point_edges"),
        matrix("point"),
        stack("send", 1),
        np.stack([arrays[f"layers/{layer}/compass"] for layer in layers]),
        stack("edge_in"),
        stack("edge_out"),
        stack("node_update/expand", 2),
        stack("node_update/contract", 1),
    ]
    return Weights(*map(aligned, parts))


def aligned(array: Floats) -> Floats:
    copy = zeros(*array.shape)
    copy[:] = array
    return copy
