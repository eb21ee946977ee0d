"""The arithmetic of a layer, for the first `count` tokens of one state.

Matrices are float32, with room for whole tiles of ROWS by LANES. What a tile computes beyond
`count` never reaches a real token. Results go into the first argument.
"""

import math
from typing import Any

from pointer_tsp.decoding.native import kernel
from pointer_tsp.decoding.native.lanes import (
    LANES,
    largest,
    load,
    lowest_bit,
    maximum,
    positive_bits,
    spread,
    store,
    total,
)
from pointer_tsp.problem.arrays import Floats

ROWS = 4
WIDTH = 4 * LANES  # the only width of network that the kernels take: a token fits in registers


@kernel
def add_product(out: Floats, a: Floats, b: Floats, count: int, inner: int, columns: int) -> None:
    """out += a @ b. A tile's sums stay in registers while a strip of `b` passes by."""
    for i in range(0, count, ROWS):
        for j in range(0, columns, LANES):
            s0, s1 = load(out, (i, j)), load(out, (i + 1, j))
            s2, s3 = load(out, (i + 2, j)), load(out, (i + 3, j))
            for k in range(inner):
                row = load(b, (k, j))
                s0, s1 = s0 + a[i, k] * row, s1 + a[i + 1, k] * row
                s2, s3 = s2 + a[i + 2, k] * row, s3 + a[i + 3, k] * row
            store(out, (i, j), s0)
            store(out, (i + 1, j), s1)
            store(out, (i + 2, j), s2)
            store(out, (i + 3, j), s3)


@kernel
def linear(out: Floats, x: Floats, matrix: Floats, count: int) -> None:
    """The last row of `matrix` is the bias."""
    inputs = len(matrix) - 1
    for i in range(count):
        for j in range(0, WIDTH, LANES):
            store(out, (i, j), load(matrix, (inputs, j)))
    add_product(out, x, matrix, count, inputs, out.shape[1])


@kernel
def add_rectified(out: Floats, x: Floats, matrix: Floats, count: int) -> None:
    """out += relu(x) @ matrix. Only positive entries cost time: in a trained model, about 30%."""
    for i in range(count):
        bits = 0
        for j in range(0, WIDTH, LANES):
            bits |= positive_bits(load(x, (i, j))) << j
        s0, s1 = load(out, (i, 0)), load(out, (i, LANES))
        s2, s3 = load(out, (i, 2 * LANES)), load(out, (i, 3 * LANES))
        while bits:
            k, bits = lowest_bit(bits), bits & (bits - 1)
            factor = x[i, k]
            s0 = s0 + factor * load(matrix, (k, 0))
            s1 = s1 + factor * load(matrix, (k, LANES))
            s2 = s2 + factor * load(matrix, (k, 2 * LANES))
            s3 = s3 + factor * load(matrix, (k, 3 * LANES))
        store(out, (i, 0), s0)
        store(out, (i, LANES), s1)
        store(out, (i, 2 * LANES), s2)
        store(out, (i, 3 * LANES), s3)


@kernel
def normalise(out: Floats, x: Floats, count: int) -> None:
    for i in range(count):
        squares = spread(0.0)
        for j in range(0, WIDTH, LANES):
            squares = squares + load(x, (i, j)) * load(x, (i, j))
        scale = 1 / math.sqrt(total(squares) / WIDTH + 1e-5)
        for j in range(0, WIDTH, LANES):
            store(out, (i, j), scale * load(x, (i, j)))


@kernel
def softmax(x: Floats, count: int) -> None:
    """Of each row, in place. The columns from `count` to the end of their tile must be masked."""
    for i in range(count):
        peaks = spread(-math.inf)
        for j in range(0, count, LANES):
            peaks = maximum(load(x, (i, j)), peaks)
        shift = -largest(peaks)
        for j in range(0, count, LANES):
            store(x, (i, j), load(x, (i, j)) + shift)
    for j in range(0, count, LANES):  # by columns, so that many long chains of products overlap
        for i in range(count):
            store(x, (i, j), _exp(load(x, (i, j))))
    for i in range(count):
        sums = spread(0.0)
        for j in range(0, count, LANES):
            sums = sums + load(x, (i, j))
        scale = 1 / total(sums)
        for j in range(0, count, LANES):
            store(x, (i, j), scale * load(x, (i, j)))


@kernel
def _exp(x: Any) -> Any:
    """For x <= 0, to within 3e-6: a Taylor polynomial for exp(x / 32), squared five times."""
    x = maximum(x, -24.0) * (1 / 32)
    y = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120)))))
    for _ in range(5):
        y = y * y
    return y
