"""The parts of a layer, each for the first `rows` rows of a chunk of nodes or edges.

Arrays have room for whole tiles of ROWS rows, and what is computed in that room is never read as a
result. Results go into the first argument.
"""

import math
from typing import Any

import numpy as np

from pointer_tsp.methods.multifragment.cpu.lanes import (
    LANES,
    ROUNDER,
    helper,
    load,
    maximum,
    minimum,
    power_of_two,
    spread,
    store,
    total,
)
from pointer_tsp.methods.multifragment.cpu.products import RELU, ROWS, product
from pointer_tsp.methods.multifragment.settings import EDGE_WIDTH
from pointer_tsp.problem.arrays import Floats, Ints

CHUNK = 8 * ROWS  # nodes or edges that go through a layer together

# Copies of the constants of network.py and layers.py, which give the reasons. Importing those
# files would load TensorFlow.
LOGIT_SCALE = 3
LOGIT_SHIFT = 1.5
GATE_SHIFT = 1
DEGREE_FLOOR = 0.3
NORM_EPSILON = 1e-5

LARGEST_EXPONENT = 40.0  # of 2, in `exp`. A gate is 0 or 1 long before that


@helper
def embed(hidden: Floats, features: Floats, inner: Floats, x: Floats, rows: int) -> None:
    """The hidden layer of an embedding. The features go by way of `x`, which has room for tiles."""
    for i in range(rows):
        for k in range(features.shape[1]):
            x[i, k] = features[i, k]
        for k in range(features.shape[1], len(inner) - 1):
            x[i, k] = 0
    product(hidden, x, inner, rows, np.bool_(False), RELU)


@helper
def gather(out: Floats, x: Floats, sources: Ints, rows: int) -> None:
    """The rows of `x` at these sources, and zeros where a source is NONE."""
    for i in range(rows):
        source = max(sources[i], 0)
        known = np.float32(sources[i] >= 0)
        for j in range(0, x.shape[1], LANES):
            store(out, (i, j), known * load(x, (source, j)))


@helper
def clear(x: Floats) -> None:
    for i in range(len(x)):
        for j in range(0, x.shape[1], LANES):
            store(x, (i, j), 0.0)


@helper
def copy_rows(out: Floats, x: Floats, rows: int) -> None:
    for i in range(rows):
        for j in range(0, x.shape[1], LANES):
            store(out, (i, j), load(x, (i, j)))


@helper
def normalise(out: Floats, x: Floats, rows: int, width: int) -> None:
    mean = np.float32(1 / width)
    for i in range(rows):
        squares = spread(0.0)
        for j in range(0, width, LANES):
            squares = squares + load(x, (i, j)) * load(x, (i, j))
        scale = np.float32(1) / np.sqrt(total(squares) * mean + np.float32(NORM_EPSILON))
        for j in range(0, width, LANES):
            store(out, (i, j), scale * load(x, (i, j)))


@helper
def edge_context(
    context: Floats, scaled: Floats, edges: Floats, sent: Floats,
    ends: Ints, directions: Floats, embedding: Floats, rows: int,
) -> None:  # fmt: skip
    """What an edge's update gets from its two ends. Also normalises the `edges` into `scaled`.

    A row of `sent` is a node's key and then its value. `embedding` is that of the directions.
    """
    normalise(scaled, edges, rows, np.int64(EDGE_WIDTH))
    for i in range(rows):
        a, b = np.uint32(ends[i, 0]), np.uint32(ends[i, 1])
        x, y = directions[i, 0], directions[i, 1]
        for j in range(0, EDGE_WIDTH, LANES):
            direction = x * load(embedding, (0, j)) + y * load(embedding, (1, j))
            from_a = load(sent, (a, EDGE_WIDTH + j)) - direction
            from_b = load(sent, (b, EDGE_WIDTH + j)) + direction
            store(context, (i, j), load(sent, (a, j)) + load(sent, (b, j)) + from_a * from_b)


@helper
def sum_messages(
    messages: Floats, edges: Floats, sent: Floats,
    ends: Ints, directions: Floats, embedding: Floats, rows: int,
) -> None:  # fmt: skip
    """Add each edge's gated messages to the rows of its two ends, and after them its gates."""
    for i in range(rows):
        a, b = np.uint32(ends[i, 0]), np.uint32(ends[i, 1])
        x, y = directions[i, 0], directions[i, 1]
        for j in range(0, EDGE_WIDTH, LANES):
            k = EDGE_WIDTH + j
            gate = 1 / (1 + exp(GATE_SHIFT - load(edges, (i, j))))
            direction = x * load(embedding, (0, j)) + y * load(embedding, (1, j))
            from_b = load(sent, (b, k)) + direction
            store(messages, (a, j), load(messages, (a, j)) + gate * from_b)
            from_a = load(sent, (a, k)) - direction
            store(messages, (b, j), load(messages, (b, j)) + gate * from_a)
            store(messages, (a, k), load(messages, (a, k)) + gate)
            store(messages, (b, k), load(messages, (b, k)) + gate)


@helper
def collect_update_input(
    update_input: Floats, own: Floats, messages: Floats, mates: Ints, first: int, rows: int
) -> None:
    """The input of a node's update. Also clears `messages` for the next layer."""
    width = own.shape[1]
    for i in range(rows):
        a = first + i
        paired = np.float32(mates[a] != a)
        for j in range(0, width, LANES):
            store(update_input, (i, j), load(own, (a, j)))
            store(update_input, (i, width + j), paired * load(own, (mates[a], j)))
        for j in range(0, EDGE_WIDTH, LANES):
            degree = load(messages, (a, EDGE_WIDTH + j))
            mean_message = load(messages, (a, j)) / (degree + DEGREE_FLOOR)
            store(update_input, (i, 2 * width + j), mean_message)
            store(update_input, (i, 2 * width + EDGE_WIDTH + j), degree * 0.5 - 1)
            store(messages, (a, j), 0.0)
            store(messages, (a, EDGE_WIDTH + j), 0.0)


@helper
def exp(x: Any) -> Any:
    """To within 4e-6: a power of two, times a polynomial for 2 ** rest, with rest up to 1/2."""
    x = minimum(maximum(x * (1 / math.log(2)), -LARGEST_EXPONENT), LARGEST_EXPONENT)
    whole = x + ROUNDER
    rest = x - (whole - ROUNDER)
    series = 0.69312420 + rest * (0.24022349 + rest * (0.05590643 + rest * 0.00967101))
    return power_of_two(whole) * (1 + rest * series)
