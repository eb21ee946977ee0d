"""Matrix products, in tiles of sums that stay in the processor's registers.

Each sum adds its terms in the same order whatever the tile's shape, so the shape changes no result.

A training pass keeps far more than the caches hold. So while one chunk of rows is multiplied, the
next is fetched from memory, a few rows with each tile.
"""

import itertools
import math
from typing import Any

from numba import types
from numba.core import cgutils, codegen, config

from pointer_tsp.methods.multifragment.cpu.lanes import (
    FUSED,
    LANES,
    VECTOR,
    address,
    as_vector,
    helper,
    intrinsic,
    larger,
    load,
    prefetch,
    store,
)
from pointer_tsp.problem.arrays import Floats

ROWS = 6  # of a tile
GRADIENT_ROWS = 4  # of a tile of a matrix's gradient. This divides every matrix's inputs
# A tile's most vectors in a row. It then fills 24 of AVX-512's 32 registers, or 12 of AVX2's 16.
WIDEST = 4 if "+avx512f" in (config.CPU_FEATURES or codegen.get_host_cpu_features()) else 1  # type: ignore[attr-defined]
# An activation is given as the least value that a product may have.
RELU = 0.0
LINEAR = -math.inf


def _tile(height: int, width: int, backward: bool) -> Any:
    """A kernel for the `height` rows from i, and the `width` vectors from column j."""

    @intrinsic
    def multiply(
        _: Any, out: Any, x: Any, y: Any, i: Any, j: Any, terms: Any, add: Any, least: Any
    ) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
            *_, i, j, terms, add, least = values

            def at(array: int, row: Any, column: Any) -> Any:
                return address(
                    context, builder, signature.args[array], values[array], [row, column]
                )

            rows = [builder.add(i, i.type(r)) for r in range(height)]
            columns = [builder.add(j, j.type(c * LANES)) for c in range(width)]
            cells = list(itertools.product(range(height), range(width)))
            sums = {cell: cgutils.alloca_once(builder, VECTOR) for cell in cells}

            def vector(array: int, row: Any, column: Any) -> Any:
                return builder.load(at(array, row, column), align=4, typ=VECTOR)

            def grow(cell: tuple[int, int], term: Any) -> None:
                builder.store(builder.fadd(builder.load(sums[cell]), term, flags=FUSED), sums[cell])

            for r, c in cells:
                bias = VECTOR(None) if backward else vector(2, terms, columns[c])
                builder.store(bias, sums[r, c])
            with builder.if_then(add):
                for r, c in cells:
                    grow((r, c), vector(0, rows[r], columns[c]))
            with cgutils.for_range(builder, terms) as loop:
                factors = [vector(2, loop.index, column) for column in columns]
                for r, row in enumerate(rows):
                    place = at(1, loop.index, row) if backward else at(1, row, loop.index)
                    number = builder.load(builder.bitcast(place, VECTOR.element.as_pointer()))
                    number = as_vector(context, builder, types.float32, number)
                    for c, factor in enumerate(factors):
                        grow((r, c), builder.fmul(number, factor, flags=FUSED))
            floor = as_vector(context, builder, types.float64, least)
            for r, c in cells:
                value = larger(builder, builder.load(sums[r, c]), floor)
                builder.store(value, at(0, rows[r], columns[c]), align=4)

        return types.void(out, x, y, *[types.intp] * 3, types.boolean, types.float64), build

    return multiply


@helper
def prefetch_rows(x: Floats, first: int, count: int) -> None:
    """So many rows from the `first`, or those of them that there are."""
    for i in range(first, min(first + count, len(x))):
        for j in range(0, x.shape[1], LANES):
            prefetch(x, (i, j))


@helper
def _ahead_of_product(out: Floats, x: Floats, i: int, rows: int, _terms: int) -> None:
    """The rows of the next chunk's tile `i`."""
    prefetch_rows(x, rows + i, ROWS)
    prefetch_rows(out, rows + i, ROWS)


@helper
def _ahead_of_gradient(_out: Floats, x: Floats, i: int, rows: int, terms: int) -> None:
    """Here the terms are the chunk's rows. Each tile takes its share of the next chunk's."""
    first = i * terms // rows
    last = (i + GRADIENT_ROWS) * terms // rows
    prefetch_rows(x, terms + first, last - first)


def _tiled(height: int, backward: bool, prefetch_ahead: Any) -> Any:
    one, two, three, four = (_tile(height, width, backward) for width in (1, 2, 3, 4))

    @helper
    def multiply(
        out: Floats, x: Floats, y: Floats, rows: int, terms: int, add: bool, least: float
    ) -> None:
        for j in range(0, y.shape[1], WIDEST * LANES):
            width = min(WIDEST, (y.shape[1] - j) // LANES)
            for i in range(0, rows, height):
                if j == 0:
                    prefetch_ahead(out, x, i, rows, terms)
                if width == 1:
                    one(out, x, y, i, j, terms, add, least)
                elif width == 2:
                    two(out, x, y, i, j, terms, add, least)
                elif width == 3:
                    three(out, x, y, i, j, terms, add, least)
                else:
                    four(out, x, y, i, j, terms, add, least)

    return multiply


_forward = _tiled(ROWS, False, _ahead_of_product)
_backward = _tiled(GRADIENT_ROWS, True, _ahead_of_gradient)


@helper
def product(out: Floats, x: Floats, matrix: Floats, rows: int, add: bool, least: float) -> None:
    """out = max(least, x @ matrix + bias), where with `add` the old `out` joins the sum."""
    _forward(out, x, matrix, rows, len(matrix) - 1, add, least)


@helper
def add_gradient(d_matrix: Floats, x: Floats, d_out: Floats, rows: int) -> None:
    """Add the gradient by a `product`'s matrix and bias, given the gradient by its result."""
    inputs = len(d_matrix) - 1
    _backward(d_matrix, x, d_out, inputs, rows, inputs > 0, LINEAR)
    for j in range(0, d_matrix.shape[1], LANES):
        bias = load(d_matrix, (inputs, j))
        for i in range(rows):
            bias = bias + load(d_out, (i, j))
        store(d_matrix, (inputs, j), bias)
