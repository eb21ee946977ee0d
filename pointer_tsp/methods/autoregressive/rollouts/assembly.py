"""What the decoding loop found: from the traces of its steps to whole paths."""

from typing import NamedTuple

import numpy as np

from pointer_tsp.methods.autoregressive.rollouts.steps import TURN, Trace
from pointer_tsp.methods.autoregressive.slots import DESTINATION
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.tours import are_permutations
from pointer_tsp.support.errors import RunError


class Rollouts(NamedTuple):
    """All but `paths` and `chosen` are of each problem's first path, in the order of its moves."""

    paths: Ints  # (count, width, size): slots in visiting order, from START to DESTINATION
    moves: Ints  # (count, size - 2, 2): from which slot to which
    options: Ints  # (count, size - 2, OPTIONS): the likeliest slots for each move
    probabilities: Floats  # of those options
    chosen: Floats = np.empty(0)  # (count, width, size - 2): the probability of each move made


def assemble(trace: Trace, moves: int, beam: bool) -> Rollouts:
    """`trace` holds arrays (steps, count, ...), in which each path has so many moves."""
    cities = (_followed_back(trace) if beam else trace.cities).transpose(1, 2, 0).astype(np.int64)
    turns = cities == TURN
    steps = cities.shape[-1]
    # After an odd number of turns, a move adds to the end of the path, which grows backwards.
    places = np.where(turns.cumsum(-1) % 2, 2 * steps - np.arange(steps), np.arange(steps))
    order = np.argsort(np.where(turns, 3 * steps, places))[..., :moves]
    paths = np.pad(np.take_along_axis(cities, order, -1), [(0, 0), (0, 0), (1, 1)])
    paths[..., -1] = DESTINATION

    when = np.sort(order[:, 0]), np.arange(len(paths))[:, None]
    if not np.isfinite(trace.probabilities[when]).all() or not are_permutations(paths).all():
        raise RunError(
            "the network's output is NaN, or too large to use: its weights have diverged"
        )
    edges = np.stack([trace.origins[..., 0], trace.cities[..., 0]], axis=-1, dtype=np.int64)
    chosen = np.take_along_axis(trace.chosen.transpose(1, 2, 0), np.sort(order), -1)
    options = trace.options[when].astype(np.int64)
    return Rollouts(paths, edges[when], options, trace.probabilities[when], chosen)


def _followed_back(trace: Trace) -> Ints:
    """The cities of each beam of the last step, found through its parents."""
    cities = trace.cities.copy()
    line = np.broadcast_to(np.arange(cities.shape[2]), cities.shape[1:])
    for step in reversed(range(len(cities))):
        cities[step] = np.take_along_axis(cities[step], line, axis=1)
        line = np.take_along_axis(trace.parents[step], line, axis=1)
    return cities
