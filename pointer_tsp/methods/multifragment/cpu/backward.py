"""Backpropagation through one pass of the network, from the `Tape` that forward.py filled.

`d_x` is the loss's gradient by x. The `transposed` weights take it from a product's result to its
input. The weights' own gradients are added to `sums`.
"""

import numpy as np

from pointer_tsp.methods.multifragment.cpu.forward import SPARE_ROWS, Graph, Tape, pointer_hidden
from pointer_tsp.methods.multifragment.cpu.lanes import (
    LANES,
    helper,
    load,
    on_cache_line,
    spread,
    stage,
    store,
    total,
)
from pointer_tsp.methods.multifragment.cpu.operations import (
    CHUNK,
    DEGREE_FLOOR,
    GATE_SHIFT,
    LOGIT_SCALE,
    NORM_EPSILON,
    clear,
    embed,
    exp,
    gather,
    normalise,
)
from pointer_tsp.methods.multifragment.cpu.products import (
    LINEAR,
    add_gradient,
    prefetch_rows,
    product,
)
from pointer_tsp.methods.multifragment.cpu.weights import Weights
from pointer_tsp.methods.multifragment.memory import Memory, Sources
from pointer_tsp.methods.multifragment.settings import EDGE_WIDTH
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.kernels import kernel


@kernel(error_model="numpy")
def backward(
    sums: Weights, d_memory: Memory, d_kept: Memory, d_logits: Floats, tape: Tape,
    weights: Weights, transposed: Weights, graph: Graph, memory: Memory, sources: Sources,
) -> None:  # fmt: skip
    """From the gradients by a pass's results to `sums` and, unless that is blank, `d_memory`."""
    d_nodes = _zeros(len(graph.nodes) + SPARE_ROWS, tape.nodes.shape[2])
    d_edges = _zeros(len(graph.edges) + SPARE_ROWS, tape.edges.shape[2])
    _point_back(sums, d_nodes, d_edges, d_kept, d_logits, tape, weights, transposed, graph)
    _layers_back(sums, d_nodes, d_edges, tape, weights, transposed, graph)
    _begin_back(
        d_nodes, graph.nodes, weights.nodes_in, transposed.nodes_out, sums.nodes_in, sums.nodes_out
    )
    _begin_back(
        d_edges, graph.edges, weights.edges_in, transposed.edges_out, sums.edges_in, sums.edges_out
    )
    if memory.nodes.size:
        _recall_back(
            d_memory.nodes, d_nodes, memory.nodes, sources.nodes,
            transposed.carry_nodes, sums.carry_nodes,
        )  # fmt: skip
        _recall_back(
            d_memory.edges, d_edges, memory.edges, sources.edges,
            transposed.carry_edges, sums.carry_edges,
        )  # fmt: skip


@stage
def _point_back(
    sums: Weights, d_nodes: Floats, d_edges: Floats, d_kept: Memory, d_logits: Floats,
    tape: Tape, weights: Weights, transposed: Weights, graph: Graph,
) -> None:  # fmt: skip
    """Through the pointer and `remember`, to `d_nodes` and `d_edges` after the last layer."""
    count = len(graph.nodes)
    no, yes = np.bool_(False), np.bool_(True)
    d_sent = _zeros(len(d_nodes), d_edges.shape[1])
    d_hidden = _zeros(np.int64(CHUNK), d_edges.shape[1])
    d_point = _zeros(np.int64(CHUNK), weights.point.shape[1])
    for first in range(0, len(graph.edges), CHUNK):
        rows = min(CHUNK, len(graph.edges) - first)
        pointer_hidden(tape, weights, graph, first, rows)
        for i in range(rows):
            d_point[i, 0] = LOGIT_SCALE * d_logits[first + i]
        _linear_back(d_hidden, sums.point, tape.scratch, d_point, transposed.point, rows, no)
        _relu_back(d_hidden, tape.scratch, rows)
        d_scaled = d_kept.edges[first:]
        _linear_back(
            d_scaled, sums.point_edges, tape.scaled, d_hidden, transposed.point_edges, rows, yes
        )
        _normalise_back(d_edges[first:], d_scaled, tape.edges[-1, first:], rows)
        for i in range(rows):
            for side in range(2):
                for j in range(0, EDGE_WIDTH, LANES):
                    _add(d_sent, np.int64(graph.ends[first + i, side]), j, load(d_hidden, (i, j)))
    d_own = d_kept.nodes
    _linear_back(d_own, sums.point_nodes, tape.own, d_sent, transposed.point_nodes, count, yes)
    _normalise_back(d_nodes, d_own, tape.nodes[-1], count)


@stage
def _layers_back(
    sums: Weights, d_nodes: Floats, d_edges: Floats, tape: Tape,
    weights: Weights, transposed: Weights, graph: Graph,
) -> None:  # fmt: skip
    """Take `d_nodes` and `d_edges` from after the last layer to before the first."""
    count = len(graph.nodes)
    no, yes = np.bool_(False), np.bool_(True)
    chunk = np.int64(CHUNK)
    width = d_nodes.shape[1]
    edge_width = d_edges.shape[1]
    d_input = _zeros(chunk, tape.update_input.shape[2])
    d_node_hidden = _zeros(chunk, width)
    d_scaled = _zeros(chunk, edge_width)
    d_hidden = _zeros(chunk, edge_width)
    d_own = _zeros(len(d_nodes), width)
    d_messages = _zeros(len(d_nodes), 2 * edge_width)
    d_sent = _zeros(len(d_nodes), 2 * edge_width)
    gates = tape.scratch
    scaled = tape.scaled
    for k in range(len(weights.send) - 1, -1, -1):
        sent = tape.sent[k]
        update_input = tape.update_input[k]
        embedding = weights.direction_embedding[k]
        clear(d_own)
        clear(d_sent)

        for first in range(0, count, CHUNK):
            rows = min(CHUNK, count - first)
            hidden = tape.node_hidden[k, first:]
            _linear_back(
                d_node_hidden, sums.node_out[k], hidden, d_nodes[first:],
                transposed.node_out[k], rows, no,
            )  # fmt: skip
            _relu_back(d_node_hidden, hidden, rows)
            _linear_back(
                d_input, sums.node_in[k], update_input[first:], d_node_hidden,
                transposed.node_in[k], rows, no,
            )  # fmt: skip
            prefetch_rows(sent, first, rows)
            _update_input_back(d_own, d_messages, d_input, update_input, graph.mates, first, rows)

        for first in range(0, len(graph.edges), CHUNK):
            rows = min(CHUNK, len(graph.edges) - first)
            hidden = tape.edge_hidden[k, first:]
            ends = graph.ends[first:]
            directions = graph.directions[first:]
            old = tape.edges[k, first:]
            new = tape.edges[k + 1, first:]
            d_some = d_edges[first:]
            _gates_back(d_some, gates, new, d_messages, sent, ends, directions, embedding, rows)
            _linear_back(
                d_hidden, sums.edge_out[k], hidden, d_some, transposed.edge_out[k], rows, no
            )
            _relu_back(d_hidden, hidden, rows)
            normalise(scaled, old, rows, edge_width)
            prefetch_rows(old, rows, rows)  # the next chunk
            _linear_back(
                d_scaled, sums.edge_in[k], scaled, d_hidden, transposed.edge_in[k], rows, no
            )
            _normalise_back(d_some, d_scaled, old, rows)
            _ends_back(
                d_sent, sums.direction_embedding[k], d_hidden, d_messages, gates, sent,
                ends, directions, embedding, rows,
            )  # fmt: skip

        for first in range(0, count, CHUNK):
            rows = min(CHUNK, count - first)
            d_some = d_own[first:]
            prefetch_rows(tape.nodes[k], first, rows)
            _linear_back(
                d_some, sums.send[k], update_input[first:], d_sent[first:],
                transposed.send[k], rows, yes,
            )  # fmt: skip
            _normalise_back(d_nodes[first:], d_some, tape.nodes[k, first:], rows)


@stage
def _begin_back(
    d_states: Floats, features: Floats, inner: Floats, transposed_outer: Floats,
    d_inner: Floats, d_outer: Floats,
) -> None:  # fmt: skip
    chunk = np.int64(CHUNK)
    width = d_states.shape[1]
    x = _zeros(chunk, len(inner))
    hidden = _zeros(chunk, width)
    d_hidden = _zeros(chunk, width)
    for first in range(0, len(features), CHUNK):
        rows = min(CHUNK, len(features) - first)
        embed(hidden, features[first:], inner, x, rows)
        _linear_back(
            d_hidden, d_outer, hidden, d_states[first:], transposed_outer, rows, np.bool_(False)
        )
        _relu_back(d_hidden, hidden, rows)
        add_gradient(d_inner, x, d_hidden, rows)


@stage
def _recall_back(
    d_remembered: Floats, d_states: Floats, remembered: Floats, sources: Ints,
    transposed_carry: Floats, d_carry: Floats,
) -> None:  # fmt: skip
    width = d_states.shape[1]
    carried = _zeros(np.int64(CHUNK), width)
    d_carried = _zeros(np.int64(CHUNK), width)
    for first in range(0, len(sources), CHUNK):
        rows = min(CHUNK, len(sources) - first)
        gather(carried, remembered, sources[first:], rows)
        _linear_back(
            d_carried, d_carry, carried, d_states[first:], transposed_carry, rows, np.bool_(False)
        )
        for i in range(rows):
            if d_remembered.size and sources[first + i] >= 0:
                for j in range(0, width, LANES):
                    _add(d_remembered, np.int64(sources[first + i]), j, load(d_carried, (i, j)))


@stage
def _zeros(rows: int, columns: int) -> Floats:
    room = on_cache_line(np.zeros(rows * columns + LANES, np.float32))
    return room[: rows * columns].reshape((rows, columns))


@helper
def _add(out: Floats, i: int, j: int, value: Floats) -> None:
    store(out, (i, j), load(out, (i, j)) + value)


@helper
def _linear_back(
    d_x: Floats, d_matrix: Floats, x: Floats, d_y: Floats, transposed: Floats, rows: int, add: bool
) -> None:
    product(d_x, d_y, transposed, rows, add, LINEAR)
    add_gradient(d_matrix, x, d_y, rows)


@helper
def _relu_back(d_x: Floats, y: Floats, rows: int) -> None:
    for i in range(rows):
        for j in range(0, y.shape[1], LANES):
            store(d_x, (i, j), load(d_x, (i, j)) * (load(y, (i, j)) > 0))


@helper
def _normalise_back(d_x: Floats, d_y: Floats, x: Floats, rows: int) -> None:
    mean = np.float32(1 / x.shape[1])
    for i in range(rows):
        squares = products = spread(0.0)
        for j in range(0, x.shape[1], LANES):
            squares = squares + load(x, (i, j)) * load(x, (i, j))
            products = products + load(x, (i, j)) * load(d_y, (i, j))
        scale = np.float32(1) / np.sqrt(total(squares) * mean + np.float32(NORM_EPSILON))
        along = total(products) * mean * scale * scale
        for j in range(0, x.shape[1], LANES):
            _add(d_x, i, j, scale * (load(d_y, (i, j)) - along * load(x, (i, j))))


@helper
def _update_input_back(
    d_own: Floats, d_messages: Floats, d_input: Floats, update_input: Floats,
    mates: Ints, first: int, rows: int,
) -> None:  # fmt: skip
    """Through `collect_update_input`, to the nodes' own states and their sums of messages."""
    width = d_own.shape[1]
    for i in range(rows):
        a = first + i
        mate = np.int64(mates[first + i])
        for j in range(0, width, LANES):
            _add(d_own, a, j, load(d_input, (i, j)))
            _add(d_own, mate, j, np.float32(mate != a) * load(d_input, (i, width + j)))
        for j in range(0, EDGE_WIDTH, LANES):
            mean = 2 * width + j
            degree = 2 * width + EDGE_WIDTH + j
            # The update input holds degree / 2 - 1, from which this is degree + DEGREE_FLOOR.
            divisor = 2 * load(update_input, (a, degree)) + (2 + DEGREE_FLOOR)
            d_sum = load(d_input, (i, mean)) / divisor
            d_degree = 0.5 * load(d_input, (i, degree)) - d_sum * load(update_input, (a, mean))
            store(d_messages, (a, j), d_sum)
            store(d_messages, (a, EDGE_WIDTH + j), d_degree)


@helper
def _gates_back(
    d_edges: Floats, gates: Floats, edges: Floats, d_messages: Floats, sent: Floats,
    ends: Ints, directions: Floats, embedding: Floats, rows: int,
) -> None:  # fmt: skip
    """Through the gates of `sum_messages`, to `d_edges`. Also fills `gates` for `_ends_back`."""
    for i in range(rows):
        a, b = ends[i, 0], ends[i, 1]
        x, y = directions[i, 0], directions[i, 1]
        for j in range(0, EDGE_WIDTH, LANES):
            k = EDGE_WIDTH + j
            gate = 1 / (1 + exp(GATE_SHIFT - load(edges, (i, j))))
            direction = x * load(embedding, (0, j)) + y * load(embedding, (1, j))
            d_gate = load(d_messages, (a, k)) + load(d_messages, (b, k))
            d_gate = d_gate + load(d_messages, (a, j)) * (load(sent, (b, k)) + direction)
            d_gate = d_gate + load(d_messages, (b, j)) * (load(sent, (a, k)) - direction)
            store(gates, (i, j), gate)
            _add(d_edges, i, j, d_gate * gate * (1 - gate))


@helper
def _ends_back(
    d_sent: Floats, d_embedding: Floats, d_context: Floats, d_messages: Floats, gates: Floats,
    sent: Floats, ends: Ints, directions: Floats, embedding: Floats, rows: int,
) -> None:  # fmt: skip
    """Through the context and the messages, to the ends' keys and values, and to the embedding."""
    for j in range(0, EDGE_WIDTH, LANES):
        k = EDGE_WIDTH + j
        d_x_row = spread(0.0)
        d_y_row = spread(0.0)
        for i in range(rows):
            a, b = np.int64(ends[i, 0]), np.int64(ends[i, 1])
            x, y = directions[i, 0], directions[i, 1]
            d = load(d_context, (i, j))
            gate = load(gates, (i, j))
            direction = x * load(embedding, (0, j)) + y * load(embedding, (1, j))
            d_from_a = d * (load(sent, (b, k)) + direction) + gate * load(d_messages, (b, j))
            d_from_b = d * (load(sent, (a, k)) - direction) + gate * load(d_messages, (a, j))
            _add(d_sent, a, j, d)
            _add(d_sent, b, j, d)
            _add(d_sent, a, k, d_from_a)
            _add(d_sent, b, k, d_from_b)
            d_x_row = d_x_row + x * (d_from_b - d_from_a)
            d_y_row = d_y_row + y * (d_from_b - d_from_a)
        _add(d_embedding, np.int64(0), j, d_x_row)
        _add(d_embedding, np.int64(1), j, d_y_row)
