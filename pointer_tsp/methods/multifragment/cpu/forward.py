"""The forward pass of network.py.

Edges and nodes go through a layer in chunks that stay in the processor's first cache.
"""

import numpy as np

from pointer_tsp.methods.multifragment.cpu.lanes import LANES, entry, load, store
from pointer_tsp.methods.multifragment.cpu.operations import (
    CHUNK,
    attend,
    collect_news,
    embed,
    hear_ends,
    normalise,
)
from pointer_tsp.methods.multifragment.cpu.products import LINEAR, RELU, ROWS, product
from pointer_tsp.methods.multifragment.cpu.weights import Weights
from pointer_tsp.methods.multifragment.observation import Observation
from pointer_tsp.methods.multifragment.settings import EDGE_WIDTH
from pointer_tsp.problem.arrays import Floats, Ints


def forward(weights: Weights, graph: Observation) -> Floats:
    """The logit of each edge."""
    width = weights.nodes_in.shape[1]
    rows, edge_rows = (-(-len(x) // ROWS) * ROWS for x in (graph.nodes, graph.edges))
    shapes = [
        *[(rows, width)] * 2,
        *[(rows, 2 * EDGE_WIDTH)] * 2,
        (edge_rows, EDGE_WIDTH),
        (CHUNK, 2 * width + 2 * EDGE_WIDTH),
        (CHUNK, width),
        *[(CHUNK, EDGE_WIDTH)] * 2,
    ]
    memory = np.zeros(sum(a * b for a, b in shapes) + LANES, np.float32)
    room, first = [], -(memory.__array_interface__["data"][0] // 4) % LANES  # on a cache line
    for shape in shapes:
        room.append(np.ndarray(shape, np.float32, memory, 4 * first))
        first += shape[0] * shape[1]
    logits = np.empty(len(graph.edges), np.float32)
    _forward(logits, *graph, *weights, *room)
    return logits


@entry
def _forward(
    logits: Floats,
    # The observation:
    ends: Ints,
    mates: Ints,
    node_features: Floats,
    edge_features: Floats,
    directions: Floats,
    # The weights:
    width: int,
    nodes_in: Floats,
    nodes_out: Floats,
    edges_in: Floats,
    edges_out: Floats,
    point_nodes: Floats,
    point_edges: Floats,
    point: Floats,
    send: Floats,
    compass: Floats,
    edge_in: Floats,
    edge_out: Floats,
    node_in: Floats,
    node_out: Floats,
    # Room for all nodes and edges, and then for one chunk:
    nodes: Floats,
    own: Floats,
    sent: Floats,
    heard: Floats,
    edges: Floats,
    news: Floats,
    node_hidden: Floats,
    scaled: Floats,
    hidden: Floats,
) -> None:
    count, edge_count, no, yes = len(mates), len(ends), np.bool_(False), np.bool_(True)
    for first in range(0, count, CHUNK):
        rows = min(CHUNK, count - first)
        embed(nodes[first:], node_features[first:], nodes_in, nodes_out, news, node_hidden, rows)
    for first in range(0, edge_count, CHUNK):
        rows = min(CHUNK, edge_count - first)
        embed(edges[first:], edge_features[first:], edges_in, edges_out, scaled, hidden, rows)

    for layer in range(len(send) + 1):
        last = layer == len(send)
        for first in range(0, count, CHUNK):
            rows = min(CHUNK, count - first)
            normalise(own[first:], nodes[first:], rows, width)
            product(
                sent[first:], own[first:], point_nodes if last else send[layer], rows, no, LINEAR
            )
        if last:
            break
        for first in range(0, edge_count, CHUNK):
            rows, some = min(CHUNK, edge_count - first), edges[first:]
            hear_ends(
                hidden, scaled, some, sent, ends[first:], directions[first:], compass[layer], rows
            )
            product(hidden, scaled, edge_in[layer], rows, yes, RELU)
            product(some, hidden, edge_out[layer], rows, yes, LINEAR)
            attend(heard, some, sent, ends[first:], directions[first:], compass[layer], rows)
        for first in range(0, count, CHUNK):
            rows = min(CHUNK, count - first)
            collect_news(news, own, heard, mates, first, rows)
            product(node_hidden, news, node_in[layer], rows, no, RELU)
            product(nodes[first:], node_hidden, node_out[layer], rows, yes, LINEAR)

    for first in range(0, edge_count, CHUNK):
        rows = min(CHUNK, edge_count - first)
        normalise(scaled, edges[first:], rows, np.int64(EDGE_WIDTH))
        for i in range(rows):
            a, b = ends[first + i, 0], ends[first + i, 1]
            for j in range(0, EDGE_WIDTH, LANES):
                store(hidden, (i, j), load(sent, (a, j)) + load(sent, (b, j)))
        product(hidden, scaled, point_edges, rows, yes, RELU)
        product(scaled, hidden, point, rows, no, LINEAR)
        for i in range(rows):
            logits[first + i] = 3 * scaled[i, 0] - 1.5
