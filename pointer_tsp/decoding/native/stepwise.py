"""`Stepwise.choose` for one state, on just the tokens that it has."""

import math
from typing import NamedTuple

import numpy as np

from pointer_tsp.decoding.native import kernel
from pointer_tsp.decoding.native.lanes import LANES, load, spread, store, total
from pointer_tsp.decoding.native.layers import (
    WIDTH,
    add_product,
    add_rectified,
    linear,
    normalise,
    softmax,
)
from pointer_tsp.decoding.native.view import Row, View, look
from pointer_tsp.decoding.native.weights import Weights
from pointer_tsp.layers import MASKED
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.slots import FIRST_CITY


class Scratch(NamedTuple):
    """Each has a row for each token, except `keys`, which is `y` transposed."""

    x: Floats
    y: Floats
    z: Floats
    scores: Floats
    keys: Floats


@kernel
def choose(
    cities: Ints, log_probs: Floats, row: Row, weights: Weights, view: View, scratch: Scratch
) -> int:
    """Fill in the window's cities and their log-probabilities. Returns how many there are."""
    count = look(view, row, len(weights.roles) - FIRST_CITY, weights.unit_cities)
    x, y, z, _, _ = scratch
    _embed(scratch, weights, view, count)
    for layer in range(len(weights.locality)):
        _attend(scratch, weights, layer, view.distances, count)
        normalise(y, x, count)
        for half in range(2):
            linear(z, y, weights.expand[layer, half], count)
            add_rectified(x, z, weights.contract[layer, half], count)
    normalise(y, x, count)

    choices, peak, mass = count - FIRST_CITY, -math.inf, 0.0
    for k in range(choices):
        products = spread(0.0)
        for j in range(0, WIDTH, LANES):
            products = products + load(y, (FIRST_CITY + k, j)) * load(weights.point, (j,))
        cities[k], log_probs[k] = row.slots[view.near[FIRST_CITY + k]], 3 * total(products)
        peak = max(peak, log_probs[k])
    for k in range(choices):
        mass += math.exp(log_probs[k] - peak)
    for k in range(choices):
        log_probs[k] -= peak + math.log(mass)
    return choices


@kernel
def _embed(scratch: Scratch, weights: Weights, view: View, count: int) -> None:
    x, around, hidden, _, _ = scratch
    for j in range(0, WIDTH, LANES):
        store(around, (0, j), 0.0)
    one = np.int64(1)  # for a literal, Numba would compile the layers once more
    linear(hidden, view.surroundings, weights.surround_expand, one)
    add_rectified(around, hidden, weights.surround_contract, one)
    for i in range(count):
        for j in range(0, WIDTH, LANES):
            store(x, (i, j), load(around, (0, j)) + load(weights.roles, (i, j)))
    linear(hidden, view.tokens, weights.embed_expand, count)
    add_rectified(x, hidden, weights.embed_contract, count)


@kernel
def _attend(scratch: Scratch, weights: Weights, layer: int, distances: Floats, count: int) -> None:
    x, y, z, scores, keys = scratch
    width, bias = x.shape[1], -3 * weights.locality[layer]
    normalise(y, x, count)
    linear(z, y, weights.query[layer], count)
    for i in range(count):
        for j in range(0, count, LANES):
            store(scores, (i, j), bias * load(distances, (i, j)))
        scores[i, i] -= 3
    for i in range(0, count, 2):
        for j in range(WIDTH):
            keys[j, i], keys[j, i + 1] = y[i, j], y[i + 1, j]
    add_product(scores, z, keys, count, width, count)
    for i in range(count):
        store(scores, (i, count), MASKED)
        for j in range(0, WIDTH, LANES):
            store(z, (i, j), 0.0)
    softmax(scores, count)
    add_product(z, scores, y, count, count, width)
    add_product(x, z, weights.value[layer], count, width, width)
