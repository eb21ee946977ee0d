"""The decoding loop, in TensorFlow: one step of each kind of search, and a chunk of steps."""

import math
from typing import Any, NamedTuple

import tensorflow as tf

from pointer_tsp.layers import MASKED, take
from pointer_tsp.methods.autoregressive.interface import Choices, Network, State
from pointer_tsp.methods.autoregressive.slots import START

CHUNK = 32  # the most steps in one call; between calls come progress, deadlines and Ctrl-C
OPTIONS = 4  # how many of the likeliest cities of each step are reported
TURN = -1  # in place of a city: the rollout went over to its other end
CONFIDENT = 0.9  # a choice that is so likely never waits
FADING = 0.005  # with each move, this much is forgotten of the other end's doubt
STEPS_PER_MOVE = 3  # at most: each turn lowers the threshold, so no more than two come in a row


class Trace(NamedTuple):
    """What happened in one step. A chunk stacks these along a new first axis."""

    origins: tf.Tensor  # (B, S): where each state was
    cities: tf.Tensor  # (B, S): where it went, or TURN
    parents: tf.Tensor  # (B, S): which of the states before it that state continues
    options: tf.Tensor  # (B, OPTIONS): the likeliest cities for each problem's first state
    probabilities: tf.Tensor  # (B, OPTIONS)
    chosen: tf.Tensor = None  # (B, S): the probability of each state's city, except in a beam


def pick_likeliest(choices: Choices) -> tf.Tensor:
    # Not tf.argmax: XLA can take minutes to compile one over 32 cities that feeds a gather.
    log_probs = choices.log_probs
    width = tf.shape(choices.log_probs)[-1]
    beaten = log_probs < tf.reduce_max(log_probs, -1, keepdims=True)
    best = tf.reduce_min(tf.where(beaten, width, tf.range(width)), -1)
    return tf.gather(choices.cities, best, batch_dims=2)


def first_threshold(turns: bool) -> float:
    """What `move_or_turn` starts with, for a rollout that turns or one that keeps to one end."""
    return 1.0 if turns else -math.inf


def move_or_turn(
    state: State, choices: Choices, cities: tf.Tensor, threshold: tf.Tensor
) -> tuple[State, tf.Tensor, tf.Tensor]:
    """Go to `cities`, unless the network was more confident at the path's other end: then turn.

    So the hardest choice waits, while the other end uses up its alternatives. `threshold` (B, S) is
    the confidence there. A finished path turns on the spot until the others are done. The first
    step never turns, since both ends of a tour are then the same city.
    Returns the new state, the cities or TURN, and the new threshold.
    """
    confidence = tf.exp(tf.reduce_max(choices.log_probs, -1))
    doubtful = (confidence < tf.minimum(threshold, CONFIDENT)) & (state.current != START)
    turning = doubtful | ~tf.reduce_any(state.unvisited, -1)
    cities = tf.where(turning, TURN, cities)
    state = state.move(cities, choices.memory).turn(turning)
    return state, cities, tf.where(doubtful, confidence, threshold + FADING)


def sample_cities(choices: Choices, temperature: tf.Tensor, uniform: tf.Tensor) -> tf.Tensor:
    """Sample with one uniform number (B, S) for each state. Temperature 0 is greedy."""
    weights = tf.nn.softmax(choices.log_probs / tf.maximum(temperature, 1e-3))
    totals = tf.cumsum(weights, -1)
    passed = totals <= (0.999999 * uniform)[..., None] * totals[..., -1:]
    cities = tf.gather(choices.cities, tf.reduce_sum(tf.cast(passed, tf.int32), -1), batch_dims=2)
    return tf.where(temperature > 0, cities, pick_likeliest(choices))


def extend_beams(choices: Choices, scores: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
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
    carry: tf.Tensor,
    steps: tf.Tensor,
    temperature: tf.Tensor,
    uniforms: tf.Tensor,
) -> tuple[State, tf.Tensor, Trace]:
    """Take up to CHUNK steps, each with its own `uniforms` (B, CHUNK, S).

    `carry` (B, S) is the beams' scores in a beam search, and otherwise the threshold for turning.
    """

    def body(t: tf.Tensor, state: State, carry: tf.Tensor, traces: Trace) -> tuple[Any, ...]:
        choices = network.step(encoding, state)
        if beam:
            cities, parents, new_carry = extend_beams(choices, carry)
            kept = state._replace(unvisited=take(state.unvisited, parents))
            moved = kept.move(cities, take(choices.memory, parents))
        else:
            wanted = sample_cities(choices, temperature, uniforms[:, t])
            moved, cities, new_carry = move_or_turn(state, choices, wanted, carry)
            parents = tf.zeros_like(cities)
        spare = [[0, 0], [0, OPTIONS]]
        padded = tf.pad(tf.exp(choices.log_probs[:, 0]), spare)
        probabilities, best = tf.math.top_k(padded, OPTIONS)
        options = take(tf.pad(choices.cities[:, 0], spare), best)
        taken = choices.cities == cities[..., None]
        chosen = tf.reduce_sum(tf.where(taken, tf.exp(choices.log_probs), 0.0), -1)
        trace = Trace(state.current, cities, parents, options, probabilities, chosen)
        traces = Trace(*(array.write(t, new) for array, new in zip(traces, trace, strict=True)))
        moved, new_carry = shaped_like((moved, new_carry), (state, carry))
        return t + 1, moved, new_carry, traces

    shapes: tuple[Any, ...] = (state.current.shape,) * 3 + ([state.current.shape[0], OPTIONS],) * 2
    shapes += (state.current.shape,)
    types = (tf.int32,) * 4 + (tf.float32,) * 2
    empty = Trace(
        *(tf.TensorArray(t, CHUNK, element_shape=s) for t, s in zip(types, shapes, strict=True))
    )
    _, state, carry, traces = tf.while_loop(lambda t, *_: t < steps, body, (0, state, carry, empty))
    return state, carry, Trace(*(array.stack() for array in traces))


def shaped_like(new: Any, old: Any) -> Any:
    """Tell a `tf.while_loop` that its variables keep their shapes."""
    return tf.nest.map_structure(lambda a, b: tf.ensure_shape(a, b.shape), new, old)
