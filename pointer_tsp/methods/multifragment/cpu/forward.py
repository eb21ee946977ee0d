"""The forward pass of network.py.

Edges and nodes go through a layer in chunks that stay in the processor's first cache. In decoding,
each layer writes over the one before. In training, a `Tape` keeps them all for backward.py.
"""

from typing import NamedTuple

import numpy as np

from pointer_tsp.methods.multifragment.cpu.lanes import (
    LANES,
    entry,
    helper,
    load,
    on_cache_line,
    stage,
    store,
)
from pointer_tsp.methods.multifragment.cpu.operations import (
    CHUNK,
    LOGIT_SCALE,
    LOGIT_SHIFT,
    clear,
    collect_update_input,
    copy_rows,
    edge_context,
    embed,
    gather,
    normalise,
    sum_messages,
)
from pointer_tsp.methods.multifragment.cpu.products import LINEAR, RELU, ROWS, product
from pointer_tsp.methods.multifragment.cpu.weights import Weights
from pointer_tsp.methods.multifragment.memory import Memory, Sources
from pointer_tsp.methods.multifragment.observation import Observation
from pointer_tsp.methods.multifragment.settings import EDGE_WIDTH
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.kernels import kernel

SPARE_ROWS = ROWS  # after an array's last, since a product reads and writes whole tiles


class Graph(NamedTuple):
    """An `Observation` of any problem, as the one type that the kernels are compiled for."""

    ends: Ints
    mates: Ints
    nodes: Floats
    edges: Floats
    directions: Floats


def as_graph(observation: Observation) -> Graph:
    """Without what only a subclass of the network can use."""
    return Graph(*observation[: len(Graph._fields)])


class Tape(NamedTuple):
    """The arrays of one pass. Where there are three axes, the first is the layer."""

    nodes: Floats  # as they enter each layer, and as they leave the last
    edges: Floats
    sent: Floats  # each node's key and value
    update_input: Floats  # of the nodes
    node_hidden: Floats
    edge_hidden: Floats
    own: Floats  # the nodes, normalised
    messages: Floats  # each node's sum of gated messages, and then its sum of gates
    scratch: Floats  # a chunk of edges, twice
    scaled: Floats


@kernel
def tape_size(weights: Weights, graph: Graph, keep: bool) -> int:
    """How many numbers `new_tape` takes, at most."""
    width = weights.nodes_in.shape[1]
    layers = len(weights.send) + 1 if keep else 1
    nodes = len(graph.nodes) + CHUNK
    edges = len(graph.edges) + CHUNK
    for_a_layer = nodes * (4 * width + 4 * EDGE_WIDTH) + edges * 2 * EDGE_WIDTH
    if not keep:
        for_a_layer -= len(graph.nodes) * (3 * width + 2 * EDGE_WIDTH)
        for_a_layer -= len(graph.edges) * EDGE_WIDTH
    return layers * for_a_layer + nodes * (width + 2 * EDGE_WIDTH) + 2 * CHUNK * EDGE_WIDTH + LANES


@kernel
def new_tape(room: Floats, weights: Weights, graph: Graph, keep: bool) -> Tape:
    """A tape in this `room`, which may hold anything. It `keep`s every layer, or only one."""
    width = weights.nodes_in.shape[1]
    kept = len(weights.send) if keep else 0
    layers = max(kept, 1)
    edge_width = weights.edges_in.shape[1]
    nodes = len(graph.nodes) + SPARE_ROWS
    edges = len(graph.edges) + SPARE_ROWS
    passing_nodes, passing_edges = (nodes, edges) if keep else (CHUNK, CHUNK)
    room = on_cache_line(room)
    node_states, room = _cut(room, kept + 1, nodes, width)
    edge_states, room = _cut(room, kept + 1, edges, edge_width)
    sent, room = _cut(room, layers, nodes, 2 * EDGE_WIDTH)
    update_input, room = _cut(room, layers, passing_nodes, 2 * width + 2 * EDGE_WIDTH)
    node_hidden, room = _cut(room, layers, passing_nodes, width)
    edge_hidden, room = _cut(room, layers, passing_edges, edge_width)
    own, room = _cut(room, np.int64(1), nodes, width)
    messages, room = _cut(room, np.int64(1), nodes, 2 * EDGE_WIDTH)
    chunks, room = _cut(room, np.int64(2), np.int64(CHUNK), edge_width)
    return Tape(
        node_states, edge_states, sent, update_input, node_hidden, edge_hidden,
        own[0], messages[0], chunks[0], chunks[1],
    )  # fmt: skip


@stage
def _cut(room: Floats, layers: int, rows: int, columns: int) -> tuple[Floats, Floats]:
    """An array from the start of the room, and the rest of the room."""
    size = layers * rows * columns
    array = room[:size].reshape((layers, rows, columns))
    # What is computed in spare rows is never used. But on leftover bytes it could be very slow.
    cleared = rows if rows == CHUNK else SPARE_ROWS
    for layer in range(layers):
        end = (layer + 1) * rows * columns
        for place in range(end - cleared * columns, end):
            room[place] = 0
    return array, room[size:]


@kernel
def infer(
    weights: Weights, width: int, graph: Graph, memory: Memory, sources: Sources
) -> tuple[Floats, Memory]:
    """The logits and the new memory, which a network with no memory ignores."""
    keep = np.bool_(False)
    tape = new_tape(np.empty(tape_size(weights, graph, keep), np.float32), weights, graph, keep)
    logits = np.empty(len(graph.edges), np.float32)
    kept = Memory(tape.own[: len(graph.nodes)], tape.edges[0, : len(graph.edges)])
    forward(logits, kept, tape, weights, width, graph, memory, sources)
    return logits, kept


@kernel
def all_finite(logits: Floats) -> bool:
    finite = True
    for logit in logits:
        finite &= np.isfinite(logit)
    return finite


@entry
def forward(
    logits: Floats,
    kept: Memory,
    tape: Tape,
    weights: Weights,
    width: int,
    graph: Graph,
    memory: Memory,
    sources: Sources,
) -> None:
    """Fill the `logits`, the memory that is `kept`, and the `tape`."""
    _begin(
        tape.nodes[0], graph.nodes, weights.nodes_in, weights.nodes_out,
        memory.nodes, sources.nodes, weights.carry_nodes,
        tape.update_input[0], tape.node_hidden[0],
    )  # fmt: skip
    _begin(
        tape.edges[0], graph.edges, weights.edges_in, weights.edges_out,
        memory.edges, sources.edges, weights.carry_edges, tape.scaled, tape.scratch,
    )  # fmt: skip
    clear(tape.messages)
    for layer in range(len(weights.send)):
        _layer(tape, weights, width, graph, layer)
    _point(logits, kept, tape, weights, width, graph)


@helper
def _begin(
    states: Floats, features: Floats, inner: Floats, outer: Floats,
    remembered: Floats, sources: Ints, carry: Floats, x: Floats, y: Floats,
) -> None:  # fmt: skip
    """`embed` and `recall`, for the nodes or for the edges. `x` and `y` are room for a chunk."""
    for first in range(0, len(features), CHUNK):
        rows = min(CHUNK, len(features) - first)
        embed(y, features[first:], inner, x, rows)
        product(states[first:], y, outer, rows, np.bool_(False), LINEAR)
        if remembered.size:
            gather(y, remembered, sources[first:], rows)
            product(states[first:], y, carry, rows, np.bool_(True), LINEAR)


@helper
def _layer(tape: Tape, weights: Weights, width: int, graph: Graph, layer: int) -> None:
    # Numba compiles a function anew for each literal argument, and only once for these.
    no, yes = np.bool_(False), np.bool_(True)
    keep = int(len(tape.nodes) > 1)  # 0 sends every layer, and every chunk, to the same place
    k = keep * layer
    own = tape.own
    messages = tape.messages
    scaled = tape.scaled
    sent = tape.sent[k]
    embedding = weights.direction_embedding[layer]

    for first in range(0, len(graph.nodes), CHUNK):
        rows = min(CHUNK, len(graph.nodes) - first)
        normalise(own[first:], tape.nodes[k, first:], rows, width)
        product(sent[first:], own[first:], weights.send[layer], rows, no, LINEAR)

    for first in range(0, len(graph.edges), CHUNK):
        rows = min(CHUNK, len(graph.edges) - first)
        ends = graph.ends[first:]
        directions = graph.directions[first:]
        old = tape.edges[k, first:]
        new = tape.edges[k + keep, first:]
        hidden = tape.edge_hidden[k, keep * first :]
        edge_context(hidden, scaled, old, sent, ends, directions, embedding, rows)
        product(hidden, scaled, weights.edge_in[layer], rows, yes, RELU)
        copy_rows(new, old, keep * rows)
        product(new, hidden, weights.edge_out[layer], rows, yes, LINEAR)
        sum_messages(messages, new, sent, ends, directions, embedding, rows)

    for first in range(0, len(graph.nodes), CHUNK):
        rows = min(CHUNK, len(graph.nodes) - first)
        old = tape.nodes[k, first:]
        new = tape.nodes[k + keep, first:]
        update_input = tape.update_input[k, keep * first :]
        hidden = tape.node_hidden[k, keep * first :]
        collect_update_input(update_input, own, messages, graph.mates, first, rows)
        product(hidden, update_input, weights.node_in[layer], rows, no, RELU)
        copy_rows(new, old, keep * rows)
        product(new, hidden, weights.node_out[layer], rows, yes, LINEAR)


@helper
def _point(
    logits: Floats, kept: Memory, tape: Tape, weights: Weights, width: int, graph: Graph
) -> None:
    """`remember` and `logits`. What the ends send to the pointer stays in `tape.messages`."""
    count = len(graph.nodes)
    own = tape.own
    sent = tape.messages
    normalise(own, tape.nodes[-1], count, width)
    product(sent, own, weights.point_nodes, count, np.bool_(False), LINEAR)
    copy_rows(kept.nodes, own, count)
    for first in range(0, len(graph.edges), CHUNK):
        rows = min(CHUNK, len(graph.edges) - first)
        pointer_hidden(tape, weights, graph, first, rows)
        copy_rows(kept.edges[first:], tape.scaled, rows)
        product(tape.scaled, tape.scratch, weights.point, rows, np.bool_(False), LINEAR)
        for i in range(rows):
            logits[first + i] = LOGIT_SCALE * tape.scaled[i, 0] - LOGIT_SHIFT


@helper
def pointer_hidden(tape: Tape, weights: Weights, graph: Graph, first: int, rows: int) -> None:
    """For a chunk of edges: normalise them into `tape.scaled`, and fill `tape.scratch`."""
    hidden = tape.scratch
    sent = tape.messages
    normalise(tape.scaled, tape.edges[-1, first:], rows, np.int64(EDGE_WIDTH))
    for i in range(rows):
        a, b = graph.ends[first + i, 0], graph.ends[first + i, 1]
        for j in range(0, EDGE_WIDTH, LANES):
            store(hidden, (i, j), load(sent, (a, j)) + load(sent, (b, j)))
    product(hidden, tape.scaled, weights.point_edges, rows, np.bool_(True), RELU)
