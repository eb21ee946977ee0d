"""`steps.advance` without beam search, and with the cascade's choice between its networks."""

import math
from typing import NamedTuple

from numba import njit

from pointer_tsp.decoding.native import kernel
from pointer_tsp.decoding.native.blocks import coarsen
from pointer_tsp.decoding.native.stepwise import Scratch, choose
from pointer_tsp.decoding.native.view import Row, View
from pointer_tsp.decoding.native.weights import Weights
from pointer_tsp.decoding.steps import OPTIONS, TURN, Trace
from pointer_tsp.models.blocks import EXACT_SLOTS
from pointer_tsp.models.view import Scene
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.slots import START


class Paths(NamedTuple):
    """R paths under way. Those of one problem are neighbours."""

    scene: Scene
    left: Ints  # (R,): how many cities are unvisited
    bars: Floats  # (R,)
    blocks: Ints  # (R, blocks, BLOCK)
    seen: Scene  # `scene` itself, or room for its coarse form
    least: Floats  # room for `coarsen`


class Answers(NamedTuple):
    """The latest choices of each path. Only the first `counts` of a row hold."""

    cities: Ints
    log_probs: Floats
    counts: Ints


class Rules(NamedTuple):
    sure: float  # as in models/cascade.py
    sure_enough: float  # as in decoding/steps.py, like the next
    fading: float
    temperature: float


@njit(cache=True, nogil=True, error_model="numpy", _nrt=False)  # type: ignore[call-overload]
def advance(
    trace: Trace,
    paths: Paths,
    glance: Weights,
    wide: Weights,
    rules: Rules,
    uniforms: Floats,
    room: tuple[Answers, View, Scratch],
) -> None:
    """Fill `trace`, in which (B, S) is flattened to R. With `rules.sure` at 0, `wide` is idle."""
    answers, view, scratch = room
    rows = len(paths.left)
    width = rows // trace.options.shape[1]
    for step in range(len(trace.cities)):
        for r in range(rows):
            if paths.left[r] and paths.scene.xs.shape[1] > EXACT_SLOTS:
                coarsen(_row(paths.seen, r), _row(paths.scene, r), paths.blocks[r], paths.least)
        for look in range(2):  # one network after the other, so that its weights stay in the cache
            for r in range(rows):
                if paths.left[r] and (look == 0 or _sureness(answers, r) < rules.sure):
                    row, weights = _row(paths.seen, r), wide if look else glance
                    cities, log_probs = answers.cities[r], answers.log_probs[r]
                    answers.counts[r] = choose(cities, log_probs, row, weights, view, scratch)
        for r in range(rows):
            trace.origins[step, r], trace.cities[step, r] = paths.scene.ends[r, 0], TURN
            if paths.left[r]:
                city = _drawn(answers, r, rules.temperature, uniforms[step, r])
                trace.cities[step, r] = _move_or_turn(paths, r, city, _sureness(answers, r), rules)
                if r % width == 0:
                    at = step, r // width
                    _take_options(trace.options[at], trace.probabilities[at], answers, r)


@kernel
def _row(scene: Scene, r: int) -> Row:
    slots, xs, ys, ends, unvisited, crowds = scene
    return Row(slots[r], xs[r], ys[r], ends[r], unvisited[r], crowds[r])


@kernel
def _likeliest(answers: Answers, r: int) -> int:
    best = 0
    for k in range(answers.counts[r]):
        best = k if answers.log_probs[r, k] > answers.log_probs[r, best] else best
    return best


@kernel
def _sureness(answers: Answers, r: int) -> float:
    return math.exp(answers.log_probs[r, _likeliest(answers, r)])


@kernel
def _drawn(answers: Answers, r: int, temperature: float, uniform: float) -> int:
    log_probs, best = answers.log_probs[r], _likeliest(answers, r)
    if temperature > 0:
        scale, mass = 1 / max(temperature, 1e-3), 0.0
        for k in range(answers.counts[r]):
            mass += math.exp(scale * (log_probs[k] - log_probs[best]))
        ahead = 0.999999 * uniform * mass
        for k in range(answers.counts[r]):
            ahead -= math.exp(scale * (log_probs[k] - log_probs[best]))
            if ahead < 0:
                return answers.cities[r, k]
    return answers.cities[r, best]


@kernel
def _move_or_turn(paths: Paths, r: int, city: int, sureness: float, rules: Rules) -> int:
    ends = paths.scene.ends[r]
    if sureness < min(paths.bars[r], rules.sure_enough) and ends[0] != START:
        ends[0], ends[1], paths.bars[r] = ends[1], ends[0], sureness
        return TURN
    ends[0], paths.scene.unvisited[r, city] = city, False
    paths.left[r] -= 1
    paths.bars[r] += rules.fading
    return city


@kernel
def _take_options(options: Ints, probabilities: Floats, answers: Answers, r: int) -> None:
    """Uses up the answers."""
    for rank in range(min(OPTIONS, answers.counts[r])):
        best = _likeliest(answers, r)
        options[rank] = answers.cities[r, best]
        probabilities[rank] = math.exp(answers.log_probs[r, best])
        answers.log_probs[r, best] = -math.inf
