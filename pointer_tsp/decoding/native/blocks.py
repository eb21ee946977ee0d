"""`blocks.coarsened` for one state."""

import math

from pointer_tsp.decoding.native import kernel
from pointer_tsp.decoding.native.view import Row
from pointer_tsp.models.blocks import BLOCK, EXACT_SLOTS, NEAR
from pointer_tsp.models.view import FAR
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.slots import FIRST_CITY

CENTRES = FIRST_CITY + EXACT_SLOTS  # the column of the first block's centre


@kernel
def coarsen(out: Row, row: Row, blocks: Ints, least: Floats) -> None:
    """`blocks` holds the slots of each block, and `least` is room for a number for each."""
    here_x, here_y = row.xs[row.ends[0]], row.ys[row.ends[0]]
    for block in range(len(blocks)):
        nearest, count, sum_x, sum_y = FAR, 0.0, 0.0, 0.0
        for k in range(BLOCK):
            slot = blocks[block, k]
            if row.unvisited[slot]:
                x, y = row.xs[slot], row.ys[slot]
                nearest = min(nearest, (x - here_x) * (x - here_x) + (y - here_y) * (y - here_y))
                count, sum_x, sum_y = count + 1, sum_x + x, sum_y + y
        least[block], column = nearest, CENTRES + block
        out.xs[column], out.ys[column] = sum_x / max(count, 1.0), sum_y / max(count, 1.0)
        out.crowds[column] = count

    for end in range(FIRST_CITY):
        _copy(out, end, row, row.ends[end])
    for rank in range(NEAR):
        best = 0
        for block in range(len(blocks)):
            best = block if least[block] < least[best] else best
        least[best], out.crowds[CENTRES + best] = math.inf, 0
        for k in range(BLOCK):
            _copy(out, FIRST_CITY + rank * BLOCK + k, row, blocks[best, k])


@kernel
def _copy(out: Row, column: int, row: Row, slot: int) -> None:
    out.slots[column], out.unvisited[column] = slot, row.unvisited[slot]
    out.xs[column], out.ys[column] = row.xs[slot], row.ys[slot]
