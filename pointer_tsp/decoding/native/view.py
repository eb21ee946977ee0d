"""`view.look` for one state, with the features in the same order."""

import math
from typing import NamedTuple

import numpy as np

from pointer_tsp.decoding.native import kernel
from pointer_tsp.decoding.native.lanes import (
    LANES,
    largest,
    load,
    maximum,
    spread,
    sqrt,
    store,
    total,
)
from pointer_tsp.models.view import HALO, SECTOR_FEATURES, SECTORS, TINY, TOKEN_FEATURES
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.slots import FIRST_CITY

NOWHERE = 1e15  # so far away that a lane which holds no city counts for nothing
COLUMNS = np.arange(LANES, dtype=np.float32)
LONG, SHORT = math.cos(math.pi / 8), math.sin(math.pi / 8)


class Row(NamedTuple):
    """One row of a `Scene`."""

    slots: Ints
    xs: Floats
    ys: Floats
    ends: Ints
    unvisited: np.ndarray
    crowds: Floats


class View(NamedTuple):
    """Filled in for one state after another. "Near" are the tokens, and then the halo."""

    near: Ints  # their columns in the scene
    squares: Floats  # their squared distances
    x: Floats  # their place in the frame
    y: Floats
    others_x: Floats  # room for `_crowding`
    others_y: Floats
    tokens: Floats
    surroundings: Floats  # only its first row counts
    sectors: Floats  # that row, as (SECTORS, SECTOR_FEATURES)
    distances: Floats


@kernel
def look(view: View, row: Row, window: int, unit_cities: int) -> int:
    """Returns how many tokens there are."""
    found = _nearest(view, row, FIRST_CITY + window + HALO)
    count, counted = min(found, FIRST_CITY + window), min(found - FIRST_CITY, unit_cities)
    radii = 0.0
    for k in range(FIRST_CITY, FIRST_CITY + counted):
        radii += math.sqrt(view.squares[k])
    unit = 1.4 * radii / max(counted, 1) + 1e-7

    remaining, centre_x, centre_y, deviation = _cloud(row)
    ax, ay = _offset(row, row.ends[1])
    if _hypot(ax, ay, 0.0) <= 1e-7:
        ax, ay = centre_x * remaining + 1e-9, centre_y * remaining
    scale = _hypot(ax, ay, 1e-20) * unit
    axis = ax / scale, ay / scale
    for k in range(found):
        view.x[k], view.y[k] = _framed(_offset(row, view.near[k]), axis)

    rim = view.squares[count - 1] if count == FIRST_CITY + window else np.float32(math.inf)
    _sectors(view.sectors, row, axis, rim)
    _position(view, count)
    _crowding(view, count)
    _halo(view, count, found)
    radius = math.sqrt(deviation * (axis[0] ** 2 + axis[1] ** 2) + 0.01)
    _whole(view, count, remaining, _framed((centre_x, centre_y), axis), radius)
    _facing(view, count)
    return count


@kernel
def _hypot(x: float, y: float, floor: float = TINY) -> float:
    return math.sqrt(x * x + y * y + floor)


@kernel
def _squeeze(radius: float) -> float:
    return (1 + math.log(radius)) / radius if radius > 1 else 1.0


@kernel
def _offset(row: Row, city: int) -> tuple[float, float]:
    return row.xs[city] - row.xs[row.ends[0]], row.ys[city] - row.ys[row.ends[0]]


@kernel
def _framed(offset: tuple[float, float], axis: tuple[float, float]) -> tuple[float, float]:
    (dx, dy), (cos, sin) = offset, axis
    return dx * cos + dy * sin, dy * cos - dx * sin


@kernel
def _nearest(view: View, row: Row, most: int) -> int:
    """An insertion sort that keeps the first `most`, the two ends included. Returns how many."""
    near, squares, found = view.near, view.squares, FIRST_CITY
    near[0], near[1] = row.ends[0], row.ends[1]
    for city in range(len(row.xs)):
        dx, dy = _offset(row, city)
        square = dx * dx + dy * dy
        if row.unvisited[city] and (found < most or square < squares[found - 1]):
            found = min(found + 1, most)
            k = found - 1
            while k > FIRST_CITY and squares[k - 1] > square:
                near[k], squares[k] = near[k - 1], squares[k - 1]
                k -= 1
            near[k], squares[k] = city, square
    return found


@kernel
def _cloud(row: Row) -> tuple[float, float, float, float]:
    """The remaining cities' number, their centre's offset, and their variance."""
    count = sum_x = sum_y = squares = 0.0
    for city in range(len(row.xs)):
        dx, dy = _offset(row, city)
        weight = np.float64(row.unvisited[city]) + row.crowds[city]
        count, sum_x, sum_y = count + weight, sum_x + weight * dx, sum_y + weight * dy
        squares += weight * dx * dx + weight * dy * dy
    x, y = sum_x / count, sum_y / count
    return count, x, y, max(squares / count - x * x - y * y, 0.0)


@kernel
def _position(view: View, count: int) -> None:
    end_radius, nearest = _hypot(view.x[1], view.y[1]), _hypot(view.x[2], view.y[2])
    for k in range(count):
        x, y, out = view.x[k], view.y[k], view.tokens[k]
        radius, to_end = _hypot(x, y), _hypot(x - view.x[1], y - view.y[1])
        near = _squeeze(radius)
        out[0], out[1], out[2] = 2 * x * near, 2 * y * near, 2 * radius * near
        out[3] = math.log(radius + 0.05)
        out[4], out[5] = x / (radius + 0.05), y / (radius + 0.05)
        out[6] = 2 * math.tanh(2 * (radius - nearest))
        out[7] = math.tanh(to_end - end_radius)
        out[8] = math.log(to_end + 0.2) / 2
        out[9] = math.log1p(end_radius)


@kernel
def _crowding(view: View, count: int) -> None:
    """Also the distances, between the squeezed places that `_position` has stored."""
    xs, ys, tokens = view.others_x, view.others_y, view.tokens
    for k in range(len(xs)):
        xs[k], ys[k] = NOWHERE, NOWHERE
    for k in range(count):
        xs[k], ys[k] = tokens[k, 0] / 2, tokens[k, 1] / 2
    for k in range(count):
        closest, crowd = spread(0.0), spread(0.0)
        for j in range(0, count, LANES):
            dx, dy = load(xs, (j,)) - xs[k], load(ys, (j,)) - ys[k]
            distance, column = sqrt(dx * dx + dy * dy + TINY), load(COLUMNS, (0,)) + j
            store(view.distances, (k, j), distance)
            an_end, itself = column < FIRST_CITY, (column < k + 1) - (column < k)
            distance = distance + 9 * (an_end + itself)
            closest, crowd = maximum(1.5 - distance, closest), crowd + maximum(1 - distance, 0.0)
        tokens[k, 10], tokens[k, 11] = 3 * (1.5 - largest(closest)), total(crowd) / 2


@kernel
def _halo(view: View, count: int, found: int) -> None:
    """The halo takes two vectors: a and b."""
    xs, ys = view.x, view.y
    for k in range(found, count + 2 * LANES):
        xs[k], ys[k] = NOWHERE, NOWHERE
    for k in range(count):
        ax, ay = load(xs, (count,)) - xs[k], load(ys, (count,)) - ys[k]
        bx, by = load(xs, (count + LANES,)) - xs[k], load(ys, (count + LANES,)) - ys[k]
        a, b = 1 / (1 + 4 * (ax * ax + ay * ay)), 1 / (1 + 4 * (bx * bx + by * by))
        out, first = view.tokens[k], largest(maximum(a, b))
        out[12] = 3 * first
        out[13] = 4 * largest(maximum(a * (a < 0.999 * first), b * (b < 0.999 * first)))
        out[14] = math.log(1 + total(a + b))
        a, b = a * a, b * b  # wide
        out[15] = 2 * math.log(1 + total(a + b))
        out[18], out[19] = 2 * total(a * ax + b * bx), 2 * total(a * ay + b * by)
        a, b = a * a, b * b  # sharp
        scale = 2 / (total(a + b) + 1e-4)
        out[16], out[17] = scale * total(a * ax + b * bx), scale * total(a * ay + b * by)


@kernel
def _whole(
    view: View, count: int, remaining: float, centre: tuple[float, float], radius: float
) -> None:
    many = math.log1p(min(remaining, 300.0)) / 3
    for k in range(count):
        x, y = (view.x[k] - centre[0]) / radius, (view.y[k] - centre[1]) / radius
        near = _squeeze(_hypot(x, y))
        x, y, out, here = x * near, y * near, view.tokens[k], view.tokens[0]
        out[20], out[21] = many, 3 / (remaining + 2)
        out[22], out[23], out[24] = x, y, 2 * _hypot(x, y) - 2
        out[25], out[26] = x * here[22] + y * here[23], 2 * (x * here[23] - y * here[22])


@kernel
def _sectors(sectors: Floats, row: Row, axis: tuple[float, float], rim: float) -> None:
    """Each sector's row first collects sums, which then make way for its features."""
    for sector in range(SECTORS):
        for k in range(SECTOR_FEATURES):
            sectors[sector, k] = 0
    for city in range(len(row.xs)):
        dx, dy = _offset(row, city)
        weight = row.crowds[city] + (row.unvisited[city] & (dx * dx + dy * dy > rim))
        if weight > 0:
            x, y = _framed((dx, dy), axis)
            sums = sectors[4 * (x > 1e-3) + 2 * (y > 1e-3) + (abs(x) > abs(y) + 1e-3)]
            pull = 1 / (_hypot(x, y) + 0.5)
            wide, sharp = pull * pull, (pull * pull) * (pull * pull)
            terms = 1.0, pull, wide, sharp, x * pull * sharp, y * pull * sharp, x, y
            for k in range(8):
                sums[k] += weight * terms[k]
            sums[8] = max(sums[8], pull)
    for sector in range(SECTORS):
        out = sectors[sector]
        count, pulls, wides, sharps, near_x, near_y, sum_x, sum_y, strongest = out[:9]
        centre_x, centre_y = sum_x / (count + 1e-9), sum_y / (count + 1e-9)
        near = _squeeze(_hypot(centre_x, centre_y)) / 2
        out[0], out[1], out[2] = count > 0, math.log(1 + min(count, 100.0)) / 2, 1 / (count + 1)
        out[3], out[4] = math.log(1 + min(pulls, 25.0)), math.log(1 + 2 * wides)
        out[5], out[6], out[7] = 4 * sharps, 2 * strongest, math.log(strongest + 0.02) / 2
        out[8], out[9] = 2 * near_x / (sharps + 1e-20), 2 * near_y / (sharps + 1e-20)
        out[10], out[11] = centre_x * near, centre_y * near


@kernel
def _facing(view: View, count: int) -> None:
    """The softmax's eight terms are products of four exponentials and their inverses."""
    for k in range(count):
        x, y = view.x[k], view.y[k]
        sharpness = 6 / (_hypot(x, y) + 0.1)
        a, b = math.exp(sharpness * x * SHORT), math.exp(sharpness * y * LONG)
        c, d = math.exp(sharpness * x * LONG), math.exp(sharpness * y * SHORT)
        weights = 1 / (a * b), 1 / (c * d), b / a, d / c, a / b, c / d, a * b, c * d
        mixed = spread(0.0)
        for sector in range(SECTORS):
            mixed = mixed + weights[sector] * load(view.sectors, (sector, 0))
        store(view.tokens, (k, TOKEN_FEATURES - SECTOR_FEATURES), mixed * (1 / sum(weights)))
