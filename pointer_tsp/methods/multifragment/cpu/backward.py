"""Backpropagation through the graph layers, in Numba.

The forward pass keeps, for each layer, the nodes and edges that enter it, what the nodes sent, the
input of their update (`news`), and both hidden layers. `d_x` is the loss's gradient by x.
"""

import numpy as np

from pointer_tsp.methods.multifragment.cpu.lanes import LANES, helper, load, spread, store, total
from pointer_tsp.methods.multifragment.cpu.operations import (
    CHUNK,
    attend,
    collect_news,
    exp,
    hear_ends,
    normalise,
)
from pointer_tsp.methods.multifragment.cpu.products import LINEAR, RELU, add_gradient, product
from pointer_tsp.methods.multifragment.settings import EDGE_WIDTH
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.kernels import kernel


@kernel(error_model="numpy")
def layers_forward(
    nodes: Floats, edges: Floats, sent: Floats, news: Floats, node_hidden: Floats, hidden: Floats,
    ends: Ints, mates: Ints, directions: Floats,
    send: Floats, compass: Floats, edge_in: Floats, edge_out: Floats,
    node_in: Floats, node_out: Floats,
) -> None:  # fmt: skip
    count, no, yes = len(mates), np.bool_(False), np.bool_(True)
    own, heard = np.zeros_like(nodes[0]), np.zeros_like(sent[0])
    scaled = np.zeros((CHUNK, EDGE_WIDTH), np.float32)
    for k in range(len(send)):
        normalise(own, nodes[k], count, own.shape[1])
        product(sent[k], own, send[k], count, no, LINEAR)
        for first in range(0, len(ends), CHUNK):
            rows, pairs, ways = min(CHUNK, len(ends) - first), ends[first:], directions[first:]
            z, old, new = hidden[k, first:], edges[k, first:], edges[k + 1, first:]
            hear_ends(z, scaled, old, sent[k], pairs, ways, compass[k], rows)
            product(z, scaled, edge_in[k], rows, yes, RELU)
            _copy(new, old, rows)
            product(new, z, edge_out[k], rows, yes, LINEAR)
            attend(heard, new, sent[k], pairs, ways, compass[k], rows)
        for first in range(0, count, CHUNK):
            rows, z, new = min(CHUNK, count - first), node_hidden[k, first:], nodes[k + 1, first:]
            collect_news(news[k, first:], own, heard, mates, first, rows)
            product(z, news[k, first:], node_in[k], rows, no, RELU)
            _copy(new, nodes[k, first:], rows)
            product(new, z, node_out[k], rows, yes, LINEAR)


@kernel(error_model="numpy")
def layers_backward(
    d_nodes: Floats, d_edges: Floats,
    nodes: Floats, edges: Floats, sent: Floats, news: Floats, node_hidden: Floats, hidden: Floats,
    ends: Ints, mates: Ints, directions: Floats, compass: Floats,
    send: Floats, edge_in: Floats, edge_out: Floats, node_in: Floats, node_out: Floats,
    d_send: Floats, d_compass: Floats, d_edge_in: Floats, d_edge_out: Floats, d_node_in: Floats,
    d_node_out: Floats,
) -> None:  # fmt: skip
    """Take `d_nodes` and `d_edges` from after the last layer to before the first.

    The matrices are transposed. Their gradients are not.
    """
    count, no, yes = len(mates), np.bool_(False), np.bool_(True)
    d_news = np.zeros((CHUNK, news.shape[2]), np.float32)
    d_node_hidden = np.zeros((CHUNK, nodes.shape[2]), np.float32)
    room = np.zeros((4, CHUNK, EDGE_WIDTH), np.float32)
    gates, scaled, d_scaled, d_hidden = room[0], room[1], room[2], room[3]
    for k in range(len(send) - 1, -1, -1):
        d_own, d_heard, d_sent = (
            np.zeros_like(nodes[0]),
            np.zeros_like(sent[0]),
            np.zeros_like(sent[0]),
        )
        for first in range(0, count, CHUNK):
            rows, z = min(CHUNK, count - first), node_hidden[k, first:]
            _linear_back(d_node_hidden, d_node_out[k], z, d_nodes[first:], node_out[k], rows, no)
            _relu_back(d_node_hidden, z, rows)
            _linear_back(d_news, d_node_in[k], news[k, first:], d_node_hidden, node_in[k], rows, no)
            _news_back(d_own, d_heard, d_news, news[k], mates, first, rows)
        for first in range(0, len(ends), CHUNK):
            rows, pairs, ways = min(CHUNK, len(ends) - first), ends[first:], directions[first:]
            d_some, z, old = d_edges[first:], hidden[k, first:], edges[k, first:]
            _gates_back(
                d_some, gates, edges[k + 1, first:], d_heard, sent[k], pairs, ways, compass[k], rows
            )
            _linear_back(d_hidden, d_edge_out[k], z, d_some, edge_out[k], rows, no)
            _relu_back(d_hidden, z, rows)
            normalise(scaled, old, rows, np.int64(EDGE_WIDTH))
            _linear_back(d_scaled, d_edge_in[k], scaled, d_hidden, edge_in[k], rows, no)
            _normalise_back(d_some, d_scaled, old, rows)
            _ends_back(
                d_sent,
                d_compass[k],
                d_hidden,
                d_heard,
                gates,
                sent[k],
                pairs,
                ways,
                compass[k],
                rows,
            )
        for first in range(0, count, CHUNK):
            rows, d_some = min(CHUNK, count - first), d_own[first:]
            _linear_back(d_some, d_send[k], news[k, first:], d_sent[first:], send[k], rows, yes)
            _normalise_back(d_nodes[first:], d_some, nodes[k, first:], rows)


@helper
def _copy(out: Floats, x: Floats, rows: int) -> None:
    for i in range(rows):
        for j in range(0, x.shape[1], LANES):
            store(out, (i, j), load(x, (i, j)))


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
        scale = np.float32(1) / np.sqrt(total(squares) * mean + np.float32(1e-5))
        along = total(products) * mean * scale * scale
        for j in range(0, x.shape[1], LANES):
            _add(d_x, i, j, scale * (load(d_y, (i, j)) - along * load(x, (i, j))))


@helper
def _news_back(
    d_own: Floats, d_heard: Floats, d_news: Floats, news: Floats, mates: Ints, first: int, rows: int
) -> None:
    width = d_own.shape[1]
    for i in range(rows):
        a, mate = first + i, np.int64(mates[first + i])
        for j in range(0, width, LANES):
            _add(d_own, a, j, load(d_news, (i, j)))
            _add(d_own, mate, j, np.float32(mate != a) * load(d_news, (i, width + j)))
        for j in range(0, EDGE_WIDTH, LANES):
            mean, degree = 2 * width + j, 2 * width + EDGE_WIDTH + j
            d_sum = load(d_news, (i, mean)) / (2 * load(news, (a, degree)) + 2.3)
            d_degree = 0.5 * load(d_news, (i, degree)) - d_sum * load(news, (a, mean))
            store(d_heard, (a, j), d_sum)
            store(d_heard, (a, EDGE_WIDTH + j), d_degree)


@helper
def _gates_back(
    d_edges: Floats, gates: Floats, edges: Floats, d_heard: Floats, sent: Floats,
    ends: Ints, directions: Floats, compass: Floats, rows: int,
) -> None:  # fmt: skip
    for i in range(rows):
        a, b, x, y = ends[i, 0], ends[i, 1], directions[i, 0], directions[i, 1]
        for j in range(0, EDGE_WIDTH, LANES):
            k, gate = EDGE_WIDTH + j, 1 / (1 + exp(1 - load(edges, (i, j))))
            bearing = x * load(compass, (0, j)) + y * load(compass, (1, j))
            d_gate = load(d_heard, (a, k)) + load(d_heard, (b, k))
            d_gate = d_gate + load(d_heard, (a, j)) * (load(sent, (b, k)) + bearing)
            d_gate = d_gate + load(d_heard, (b, j)) * (load(sent, (a, k)) - bearing)
            store(gates, (i, j), gate)
            _add(d_edges, i, j, d_gate * gate * (1 - gate))


@helper
def _ends_back(
    d_sent: Floats, d_compass: Floats, d_context: Floats, d_heard: Floats, gates: Floats,
    sent: Floats, ends: Ints, directions: Floats, compass: Floats, rows: int,
) -> None:  # fmt: skip
    for j in range(0, EDGE_WIDTH, LANES):
        k, d_east, d_north = EDGE_WIDTH + j, spread(0.0), spread(0.0)
        for i in range(rows):
            a, b, x, y = (
                np.int64(ends[i, 0]),
                np.int64(ends[i, 1]),
                directions[i, 0],
                directions[i, 1],
            )
            d, gate = load(d_context, (i, j)), load(gates, (i, j))
            bearing = x * load(compass, (0, j)) + y * load(compass, (1, j))
            d_from_a = d * (load(sent, (b, k)) + bearing) + gate * load(d_heard, (b, j))
            d_from_b = d * (load(sent, (a, k)) - bearing) + gate * load(d_heard, (a, j))
            _add(d_sent, a, j, d)
            _add(d_sent, b, j, d)
            _add(d_sent, a, k, d_from_a)
            _add(d_sent, b, k, d_from_b)
            d_east, d_north = (
                d_east + x * (d_from_b - d_from_a),
                d_north + y * (d_from_b - d_from_a),
            )
        _add(d_compass, np.int64(0), j, d_east)
        _add(d_compass, np.int64(1), j, d_north)
