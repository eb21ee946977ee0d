"""The decoding loop, in TensorFlow: one step of each kind of search, and a chunk of steps.

On a CPU, `native/steps.py` usually runs in its place, so a change here must be made there too.
"""

import math
from typing import Any, NamedTuple

import tensorflow as tf

from pointer_tsp.layers import MASKED, take
from pointer_tsp.models.interface import Choices, Network, State
from pointer_tsp.problem.slots import START

CHUNK = 32  # the most steps in one call; between calls come progress, deadlines and Ctrl-C
OPTIONS = 4  # how many of the likeliest cities of each step are reported
TURN = -1  # in place of a city: the walk went over to its other end
SURE_ENOUGH = 0.9  # a choice that is so likely never waits
FADING = 0.005  # with each move, this much is forgotten of the other end's doubt
STEPS_PER_MOVE = 3  # at most: each turn lowers the bar, so no more than two come in a row


class Trace(NamedTuple):
    """What happened in one step. A chunk stacks these along a new first axis."""

    origins: tf.Tensor  # (B, S): where each state was
    cities: tf.Tensor  # (B, S): where it went, or TURN
    parents: tf.Tensor  # (B, S): which of the states before it that state continues
    options: tf.Tensor  # (B, OPTIONS): the likeliest cities for each problem's first state
    probabilities: tf.Tensor  # (B, OPTIONS)


def likeliest(choices: Choices) -> tf.Tensor:
    # Not tf.argmax: XLA can take minutes to compile one over 32 cities that feeds a gather.
    log_probs, width = choices.log_probs, tf.shape(choices.log_probs)[-1]
    beaten = log_probs < tf.reduce_max(log_probs, -1, keepdims=True)
    best = tf.reduce_min(tf.where(beaten, width, tf.range(width)), -1)
    return tf.gather(choices.cities, best, batch_dims=2)


def first_bar(turns: bool) -> float:
    """What `moved_or_turned` starts with, for a walk that turns or one that keeps to one end."""
    return 1.0 if turns else -math.inf


def moved_or_turned(
    state: State, choices: Choices, cities: tf.Tensor, bar: tf.Tensor
) -> tuple[State, tf.Tensor, tf.Tensor]:
    """Go to `cities`, unless the network was surer at the other end of the path: then turn to it.

    So the hardest choice waits, while the other end uses up its alternatives. `bar` (B, S) is how
    sure the network was there. A finished path turns on the spot until the others are done.
    The first step never turns, since both ends of a tour are then the same city.
    Returns the new state, the cities or TURN, and the new bar.
    """
    sureness = tf.exp(tf.reduce_max(choices.log_probs, -1))
    doubtful = (sureness < tf.minimum(bar, SURE_ENOUGH)) & (state.current != START)
    turning = doubtful | ~tf.reduce_any(state.unvisited, -1)
    cities = tf.where(turning, TURN, cities)
    state = state.moved(cities, choices.memory).turned(turning)
    return state, cities, tf.where(doubtful, sureness, bar + FADING)


def drawn(choices: Choices, temperature: tf.Tensor, uniform: tf.Tensor) -> tf.Tensor:
    """Sample with one uniform number (B, S) for each state. Temperature 0 is greedy."""
    weights = tf.nn.softmax(choices.log_probs / tf.maximum(temperature, 1e-3))
    totals = tf.cumsum(weights, -1)
    passed = totals <= (0.999999 * uniform)[..., None] * totals[..., -1:]
    cities = tf.gather(choices.cities, tf.reduce_sum(tf.cast(passed, tf.int32), -1), batch_dims=2)
    return tf.where(temperature > 0, cities, likeliest(choices))


def extended(choices: Choices, scores: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The S likeliest continuations of S beams: their cities, parents and log-probabilities."""
    rows, beams, width = tf.unstack(tf.shape(choices.cities))
    # Where there are fewer continuations than beams, the spare beams repeat legal ones.
    totals = tf.maximum(scores, MASKED / 1e4)[..., None] + choices.log_probs
    scores, flat = tf.math.top_k(tf.reshape(totals, [rows, -1]), beams)
    cities = take(tf.reshape(choices.cities, [rows, -1]), flat)
    return cities, flat // width, scores - scores[:, :1]


def advance(
    network: Network,
    beam: bool,
    encoding: Any,
    state: State,
    scores: tf.Tensor,
    steps: tf.Tensor,
    temperature: tf.Tensor,
    uniforms: tf.Tensor,
) -> tuple[State, tf.Tensor, Trace]:
    """Take up to CHUNK steps, each with its own `uniforms` (B, CHUNK, S).

    `scores` (B, S) are those of `extended` in a beam search, and otherwise the bar for turning.
    """

    def body(t: tf.Tensor, state: State, scores: tf.Tensor, traces: Trace) -> tuple[Any, ...]:
        choices = network.step(encoding, state)
        if beam:
            cities, parents, new_scores = extended(choices, scores)
            kept = state._replace(unvisited=take(state.unvisited, parents))
            moved = kept.moved(cities, take(choices.memory, parents))
        else:
            wanted = drawn(choices, temperature, uniforms[:, t])
            moved, cities, new_scores = moved_or_turned(state, choices, wanted, scores)
            parents = tf.zeros_like(cities)
        spare = [[0, 0], [0, OPTIONS]]
        padded = tf.pad(tf.exp(choices.log_probs[:, 0]), spare)
        probabilities, best = tf.math.top_k(padded, OPTIONS)
        options = take(tf.pad(choices.cities[:, 0], spare), best)
        trace = Trace(state.current, cities, parents, options, probabilities)
        traces = Trace(*(array.write(t, new) for array, new in zip(traces, trace, strict=True)))
        moved, new_scores = shaped_like((moved, new_scores), (state, scores))
        return t + 1, moved, new_scores, traces

    shapes = (state.current.shape,) * 3 + ([state.current.shape[0], OPTIONS],) * 2
    types = (tf.int32,) * 4 + (tf.float32,)
    empty = Trace(
        *(tf.TensorArray(t, CHUNK, element_shape=s) for t, s in zip(types, shapes, strict=True))
    )
    _, state, scores, traces = tf.while_loop(
        lambda t, *_: t < steps, body, (0, state, scores, empty)
    )
    return state, scores, Trace(*(array.stack() for array in traces))


def shaped_like(new: Any, old: Any) -> Any:
    """Tell a `tf.while_loop` that its variables keep their shapes."""
    return tf.nest.map_structure(lambda a, b: tf.ensure_shape(a, b.shape), new, old)
