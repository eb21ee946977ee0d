"""The Numba kernels against the TensorFlow code that defines what they compute."""

import numpy as np
import pytest
import tensorflow as tf

from pointer_tsp.checkpoints.variables import named_variables
from pointer_tsp.config import Config
from pointer_tsp.decoding.steps import OPTIONS
from pointer_tsp.decoding.walker import GREEDY, Search, Walker
from pointer_tsp.model import Model
from pointer_tsp.models.interface import Problems
from pointer_tsp.models.stepwise import Stepwise
from pointer_tsp.problem.generators import clustered
from pointer_tsp.problem.slots import as_problems
from pointer_tsp.support.errors import RunError
from tests.support import cities


def untrained(**settings):
    """With biases that are not zero, as they are at first."""
    network, rng = Model(Config(num_layers=2, **settings)).network, np.random.default_rng(0)
    for _, variable in named_variables(network):
        variable.assign_add(rng.normal(0, 0.05, variable.shape).astype(np.float32))
    return network


def assert_each_move_had_tensorflows_probabilities(network, problem):
    """In the states that the kernels reached, so that one near-tie cannot spoil the rest."""
    walker = Walker(network, len(problem))
    assert walker.native
    walks = walker.walk(problem[None])
    encoding, first = network.start(
        Problems(tf.constant(problem[None]), tf.constant([len(problem)]))
    )
    ends, unvisited, states = [0, 1], first.unvisited.numpy()[0, 0], []
    for origin, city in walks.moves[0]:
        other = sum(ends) - origin
        states.append((origin, other, unvisited.copy()))
        ends, unvisited[city] = [city, other], False
    current, destination, masks = (np.array(column)[None] for column in zip(*states, strict=True))
    state = first._replace(
        current=tf.constant(current, tf.int32),
        destination=tf.constant(destination, tf.int32),
        unvisited=tf.constant(masks),
    )
    choices = network.step(encoding, state)
    expected, rows = np.zeros(masks.shape[1:]), np.arange(len(states))[:, None]
    np.add.at(expected, (rows, choices.cities[0]), np.exp(choices.log_probs[0]))
    found = walks.probabilities[0]
    assert np.array_equal(walks.options[0, :, 0], walks.moves[0, :, 1])
    assert found == pytest.approx(expected[rows, walks.options[0]] * (found > 0), abs=1e-4)
    assert found == pytest.approx(-np.sort(-expected)[:, :OPTIONS], abs=1e-4)


PROBLEMS = {
    "tour": as_problems(cities(1, 90)),
    "path": as_problems(cities(1, 30), closed=False),
    "clusters": as_problems(clustered(np.random.default_rng(0), 80)[None]),
    "grid": as_problems(np.indices((9, 9)).reshape(1, 2, -1).transpose(0, 2, 1) / 8),
    "twins": as_problems(np.repeat(cities(1, 4), 16, axis=1), closed=False),
    "seen in blocks": as_problems(cities(1, 700)),
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_shipped_cascade(shipped, name):
    assert_each_move_had_tensorflows_probabilities(shipped.network, PROBLEMS[name][0])


@pytest.mark.parametrize("window", [2, 14, 15, 128])
def test_a_stepwise_model_with_any_window(window):
    problem = as_problems(cities(1, window + 25))[0]
    assert_each_move_had_tensorflows_probabilities(untrained(window=window), problem)


@pytest.mark.parametrize("search", [GREEDY, Search(), Search(width=3, temperature=2.0)])
def test_both_loops_turn_and_sample_alike(search):
    network, problems = untrained(), as_problems(cities(20, 15))
    network.point.kernel.assign(4 * network.point.kernel)  # so that it is sure at times
    ours, theirs = (
        Walker(network, 15, xla=False, native=native).walk(
            problems, search, np.random.default_rng(0)
        )
        for native in (True, False)
    )
    assert np.array_equal(ours.paths, theirs.paths)
    assert np.array_equal(ours.moves, theirs.moves)


def test_the_number_of_problems_and_of_cores_changes_no_digit(shipped):
    walker, problems = Walker(shipped.network, 30), as_problems(cities(70, 30))
    walker.workers = 3
    whole = walker.walk(problems)
    walker.workers = 1
    assert np.array_equal(walker.walk(problems[60:]).probabilities, whole.probabilities[60:])


@pytest.mark.parametrize(
    "name", ["roles", "blocks/0/locality", "blocks/1/feed_forward/expand/bias"]
)
def test_each_walk_has_the_current_weights_and_tells_when_they_have_diverged(name):
    network, problems = untrained(), as_problems(cities(2, 9))
    walker, variable = Walker(network, 9), dict(named_variables(network))[name]
    walker.walk(problems)
    variable.assign(variable * np.nan)
    with pytest.raises(RunError, match="diverged"):
        walker.walk(problems)


def test_other_networks_are_left_to_tensorflow():
    class Changed(Stepwise):
        pass

    others = [untrained(hidden_dim=32), Changed(Config(), np.random.default_rng(0))]
    assert not any(Walker(network, 9).native for network in others)


def test_preparing_again_takes_no_walk(monkeypatch):
    walker = Walker(untrained(), 9)
    walker.prepare(1, 9)
    walks = []
    monkeypatch.setattr(walker, "walk", walks.append)
    walker.prepare(64, 500, Search(temperature=1.0))
    assert not walks
