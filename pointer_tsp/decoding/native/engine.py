"""The native engine: it sets up the arrays that the kernels work in, and calls them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from pointer_tsp.decoding.native.blocks import CENTRES
from pointer_tsp.decoding.native.lanes import LANES, zeros
from pointer_tsp.decoding.native.layers import ROWS, WIDTH
from pointer_tsp.decoding.native.steps import Answers, Paths, Rules, advance
from pointer_tsp.decoding.native.stepwise import Scratch
from pointer_tsp.decoding.native.view import View
from pointer_tsp.decoding.native.weights import weights_of
from pointer_tsp.decoding.steps import FADING, OPTIONS, SURE_ENOUGH, Trace
from pointer_tsp.models.blocks import BLOCK, EXACT_SLOTS, blocks_of
from pointer_tsp.models.cascade import Cascade
from pointer_tsp.models.interface import Network, Problems
from pointer_tsp.models.stepwise import Stepwise
from pointer_tsp.models.view import SECTOR_FEATURES, SECTORS, TOKEN_FEATURES, Scene
from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.slots import DESTINATION, FIRST_CITY, START


def _parts(network: Network) -> list[Any]:
    """The networks that may look at a state, in their order."""
    return [network.glance, network.wide] if type(network) is Cascade else [network]


def can_run(network: Network) -> bool:
    """Not a subclass, which may compute anything."""
    return all(type(part) is Stepwise and part.roles.shape[1] == WIDTH for part in _parts(network))


def is_compiled() -> bool:
    """In this process. One compilation serves every network and shape."""
    return bool(advance.signatures)


class Engine:
    """Holds a copy of the network's weights as they are now."""

    def __init__(self, network: Network) -> None:
        self.weights = [weights_of(part) for part in _parts(network)]
        self.sure = float(network.sure) if isinstance(network, Cascade) else 0.0

    def start(
        self, points: Floats, bars: Floats, temperature: float
    ) -> Callable[[int, Floats], Trace]:
        """Like `GraphEngine.start`, without beam search and without padding."""
        count, width = bars.shape
        glance, wide = self.weights[0], self.weights[-1]
        rules = Rules(self.sure, SURE_ENOUGH, FADING, float(temperature))
        paths, room = _paths(points, bars), _room(bars.size, len(wide.roles))

        def take_steps(steps: int, uniforms: Floats) -> Trace:
            shape = (steps, bars.size)
            places = np.zeros((3, *shape), np.int32)
            options = [np.zeros((steps, count, OPTIONS), kind) for kind in (np.int32, np.float32)]
            by_step = uniforms[:, :steps].swapaxes(0, 1).copy().reshape(shape)
            advance(Trace(*places, *options), paths, glance, wide, rules, by_step, room)
            return Trace(*places.reshape(3, steps, count, width), *options)

        return take_steps


def _paths(points: Floats, bars: Floats) -> Paths:
    (count, size), width = points.shape[:2], bars.shape[1]
    scene = seen = _scene(bars.size, size)
    scene.xs[:], scene.ys[:] = np.repeat(points, width, axis=0).transpose(2, 0, 1)
    scene.slots[:], scene.unvisited[:, FIRST_CITY:] = np.arange(size), True
    blocks = np.zeros((count, 0, BLOCK), np.int32)
    if size > EXACT_SLOTS:
        blocks = blocks_of(Problems(tf.constant(points), tf.fill([count], size))).slots.numpy()
        seen = _scene(bars.size, CENTRES + blocks.shape[1])
    left, least = np.full(bars.size, size - FIRST_CITY), np.zeros(blocks.shape[1])
    return Paths(scene, left, bars.flatten(), np.repeat(blocks, width, axis=0), seen, least)


def _scene(rows: int, columns: int) -> Scene:
    xs, ys, crowds = np.zeros((3, rows, columns), np.float32)
    ends = np.tile(np.array([START, DESTINATION], np.uint32), (rows, 1))
    return Scene(np.zeros_like(xs, np.int32), xs, ys, ends, np.zeros_like(xs, bool), crowds)


def _room(rows: int, tokens: int) -> tuple[Answers, View, Scratch]:
    """The kernels read and write whole vectors, so rows of varying length get spare columns."""
    padded, near = LANES * (tokens // LANES + 2), tokens + 2 * LANES
    answers = Answers(
        np.zeros((rows, tokens), np.int32), zeros(rows, tokens), np.zeros(rows, np.int64)
    )
    surroundings = zeros(ROWS, SECTORS * SECTOR_FEATURES)
    view = View(
        near=np.zeros(near, np.uint32),
        squares=zeros(near),
        x=zeros(near),
        y=zeros(near),
        others_x=zeros(padded),
        others_y=zeros(padded),
        tokens=zeros(padded, TOKEN_FEATURES + LANES),
        surroundings=surroundings,
        sectors=surroundings[0].reshape(SECTORS, SECTOR_FEATURES),
        distances=zeros(padded, padded),
    )
    x, y, z = zeros(3, padded, WIDTH)
    return answers, view, Scratch(x, y, z, zeros(padded, padded), zeros(WIDTH, padded))
