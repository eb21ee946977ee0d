"""What the step-wise network sees of a state: a fixed number of tokens, whatever the size.

The tokens are the current city, the destination, and the window of the nearest unvisited cities.
The unvisited cities beyond the window are summarised twice: the next nearest (the halo) as seen
from each token, and all of them by angular sector.

Everything is measured in a frame with the current city at the origin, the destination on the
x axis and about the window's radius as the unit, so that position, angle and scale need no
learning.
Shapes: R states, N slots, T tokens.
"""

import math
from typing import NamedTuple

import tensorflow as tf

from pointer_tsp.layers import take

HALO = 20
SECTORS = 8
SECTOR_FEATURES = 12
TOKEN_FEATURES = 27 + SECTOR_FEATURES
FAR = 1e9  # the squared distance of a visited city
TINY = 1e-12


class Observation(NamedTuple):
    """One state in each row. All but `ends` are (R, N)."""

    slots: tf.Tensor  # the problem's slot for each column
    xs: tf.Tensor
    ys: tf.Tensor
    ends: tf.Tensor  # (R, 2): the columns of the current city and of the destination
    unvisited: tf.Tensor
    crowds: tf.Tensor  # how many far, unvisited cities a column stands for; see blocks.py


class Features(NamedTuple):
    cities: tf.Tensor  # (R, T): current, destination, then the window, nearest first
    present: tf.Tensor  # (R, T): false where too few cities are left to fill the window
    tokens: tf.Tensor  # (R, T, TOKEN_FEATURES)
    surroundings: tf.Tensor  # (R, SECTORS * SECTOR_FEATURES)
    distances: tf.Tensor  # (R, T, T)


def number(x: tf.Tensor) -> tf.Tensor:
    return tf.cast(x, tf.float32)


def total(x: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(x, -1, keepdims=True)


def hypot(x: tf.Tensor, y: tf.Tensor, floor: float = TINY) -> tf.Tensor:
    return tf.sqrt(x * x + y * y + floor)


def squeeze(radius: tf.Tensor) -> tf.Tensor:
    """The factor that leaves a radius below 1 alone, and makes a larger one 1 + log(radius)."""
    radius = tf.maximum(radius, 1.0)
    return (1 + tf.math.log(radius)) / radius


def get_features(observation: Observation, window: int, unit_cities: int | None = None) -> Features:
    """The observation must have at least `window + HALO` slots.

    The unit of length comes from the `unit_cities` nearest cities: by default, the window's.
    """
    slots, xs, ys, ends, unvisited, crowds = observation
    current = ends[:, :1]  # sliced, as a GPU has no Split for int32
    destination = ends[:, 1:]
    dx, dy = xs - take(xs, current), ys - take(ys, current)
    squares = tf.where(unvisited, dx * dx + dy * dy, FAR)
    closeness, nearest = tf.math.top_k(-squares, window + HALO)
    # Slice only what is computed from these two. If top_k's own results are sliced, XLA no longer
    # recognises it and sorts all N slots, which takes longer than everything else here together.
    found = number(closeness > -FAR / 2)
    nearest = tf.where(found > 0, nearest, current)
    radii = tf.sqrt(-closeness)
    counted, radii = (z[:, : unit_cities or window] for z in (found, radii))
    unit = 1.4 * total(radii * counted) / tf.maximum(total(counted), 1.0) + 1e-7

    # At the start of a tour the destination is here, so the other cities' centre gives the axis.
    ax, ay = take(dx, destination), take(dy, destination)
    away = hypot(ax, ay, 0.0) > 1e-7
    remaining = number(unvisited) + crowds
    ax = tf.where(away, ax, total(dx * remaining) + 1e-9)
    ay = tf.where(away, ay, total(dy * remaining))
    scale = hypot(ax, ay, 1e-20) * unit
    cos, sin = ax / scale, ay / scale
    x, y = dx * cos + dy * sin, dy * cos - dx * sin

    cities = tf.concat([ends, nearest[:, :window]], 1)
    present = tf.pad(found[:, :window], [[0, 0], [2, 0]], constant_values=1.0)
    tx, ty = take(x, cities) * present, take(y, cities) * present
    near = squeeze(hypot(tx, ty))
    distances = hypot(*(z[:, :, None] - z[:, None] for z in (tx * near, ty * near)))
    rim = take(squares, nearest[:, window - 1, None])
    sectors = _sectors(x, y, number(unvisited & (squares > rim)) + crowds)
    halo = nearest[:, window:]
    features = [
        *_position(tx, ty),
        *_crowding(distances, present),
        *_halo(tx, ty, take(x, halo), take(y, halo), found[:, window:]),
        *_whole(tx, ty, x, y, remaining),
    ]
    tokens = tf.concat([tf.stack(features, -1), _facing(tx, ty) @ sectors], -1)
    surroundings = tf.reshape(sectors, [-1, SECTORS * SECTOR_FEATURES])
    return Features(take(slots, cities), present > 0, tokens, surroundings, distances)


def _position(x: tf.Tensor, y: tf.Tensor) -> list[tf.Tensor]:
    """Where each token is, from here and from the destination."""
    radius = hypot(x, y)
    near = squeeze(radius)
    to_end = hypot(x - x[:, 1:2], y - y[:, 1:2])
    return [
        2 * x * near,
        2 * y * near,
        2 * radius * near,
        tf.math.log(radius + 0.05),
        x / (radius + 0.05),
        y / (radius + 0.05),
        2 * tf.tanh(2 * (radius - radius[:, 2:3])),  # how much farther than the nearest city
        tf.tanh(to_end - radius[:, 1:2]),
        tf.math.log(to_end + 0.2) / 2,
        tf.broadcast_to(tf.math.log1p(radius[:, 1:2]), tf.shape(x)),
    ]


def _crowding(distances: tf.Tensor, present: tf.Tensor) -> list[tf.Tensor]:
    """How near each token is to the other cities of the window."""
    others = (distances + 9 * (1 - present)[:, None] + 9 * tf.eye(distances.shape[1]))[..., 2:]
    return [
        3 * tf.minimum(tf.reduce_min(others, -1), 1.5),
        tf.reduce_sum(tf.nn.relu(1 - others), -1) / 2,
    ]


def _halo(
    x: tf.Tensor, y: tf.Tensor, halo_x: tf.Tensor, halo_y: tf.Tensor, found: tf.Tensor
) -> list[tf.Tensor]:
    """How well each token could be reached from outside the window, and from which side."""
    dx, dy = halo_x[:, :, None] - x[:, None], halo_y[:, :, None] - y[:, None]  # (R, HALO, T)
    pull = found[:, :, None] / (1 + 4 * (dx * dx + dy * dy))
    wide = pull * pull
    sharp = (pull * pull) * (pull * pull)
    first = tf.reduce_max(pull, 1)
    second = tf.reduce_max(tf.where(pull < 0.999 * first[:, None], pull, 0.0), 1)
    mass = tf.reduce_sum(sharp, 1) + 1e-4
    return [
        3 * first,
        4 * second,
        tf.math.log1p(tf.reduce_sum(pull, 1)),
        2 * tf.math.log1p(tf.reduce_sum(wide, 1)),
        *(2 * tf.reduce_sum(sharp * offset, 1) / mass for offset in (dx, dy)),
        *(2 * tf.reduce_sum(wide * offset, 1) for offset in (dx, dy)),
    ]


def _whole(
    x: tf.Tensor, y: tf.Tensor, all_x: tf.Tensor, all_y: tf.Tensor, remaining: tf.Tensor
) -> list[tf.Tensor]:
    """How many cities remain, and where each token lies in their cloud: inside, or on its rim."""
    count = total(remaining)
    share = remaining / tf.maximum(count, 1.0)
    centre_x, centre_y = total(all_x * share), total(all_y * share)
    squares = tf.square(all_x - centre_x) + tf.square(all_y - centre_y)
    spread = tf.sqrt(total(squares * share) + 0.01)
    x, y = (x - centre_x) / spread, (y - centre_y) / spread
    near = squeeze(hypot(x, y))
    x, y = x * near, y * near
    everywhere = tf.ones_like(x)
    return [
        everywhere * tf.math.log1p(tf.minimum(count, 300.0)) / 3,
        everywhere * 3 / (count + 2),
        x,
        y,
        2 * hypot(x, y) - 2,
        x * x[:, :1] + y * y[:, :1],  # with the next: the angle round the centre, from here
        2 * (x * y[:, :1] - y * x[:, :1]),
    ]


def _sectors(x: tf.Tensor, y: tf.Tensor, beyond: tf.Tensor) -> tf.Tensor:
    """(R, SECTORS, SECTOR_FEATURES): the cities that `beyond` counts, by eighths of the compass."""
    # The margin keeps rounding from moving the cities of a grid, which lie on the borders.
    sector = 4 * number(x > 1e-3) + 2 * number(y > 1e-3) + number(abs(x) > abs(y) + 1e-3)
    member = number(
        tf.where(beyond > 0, sector, -1.0)[:, None] == tf.range(float(SECTORS))[:, None]
    )
    pull = 1 / (hypot(x, y) + 0.5)
    wide = pull * pull
    sharp = wide * wide
    columns = [tf.ones_like(x), pull, wide, sharp, x * pull * sharp, y * pull * sharp, x, y]
    sums = tf.matmul(member, tf.stack([beyond * z for z in columns], 1), transpose_b=True)
    count, pulls, wides, sharps, near_x, near_y, sum_x, sum_y = tf.unstack(sums, 8, -1)
    strongest = tf.reduce_max(member * pull[:, None], -1)
    centre_x, centre_y = sum_x / (count + 1e-9), sum_y / (count + 1e-9)
    near = squeeze(hypot(centre_x, centre_y)) / 2
    features = [
        number(count > 0),
        tf.math.log1p(tf.minimum(count, 100.0)) / 2,
        1 / (count + 1),
        tf.math.log1p(tf.minimum(pulls, 25.0)),
        tf.math.log1p(2 * wides),
        4 * sharps,
        2 * strongest,
        tf.math.log(strongest + 0.02) / 2,
        2 * near_x / (sharps + 1e-20),
        2 * near_y / (sharps + 1e-20),
        centre_x * near,
        centre_y * near,
    ]
    return tf.stack(features, -1)


def _facing(x: tf.Tensor, y: tf.Tensor) -> tf.Tensor:
    """(R, T, SECTORS): weights for the sectors that lie behind each token."""
    long = math.cos(math.pi / 8)
    short = math.sin(math.pi / 8)
    signs = (-1, 1)
    lengths = ((short, long), (long, short))
    middles = [(sx * a, sy * b) for sx in signs for sy in signs for a, b in lengths]
    middle_x, middle_y = (tf.constant(column) for column in zip(*middles, strict=True))
    along = x[..., None] * middle_x + y[..., None] * middle_y
    return tf.nn.softmax(6 * along / (hypot(x, y)[..., None] + 0.1))
