import numpy as np
import pytest
import tensorflow as tf

from pointer_tsp.checkpoints.finding import find_checkpoint
from pointer_tsp.config import Config
from pointer_tsp.data_loader import TSPDataLoader
from pointer_tsp.methods.autoregressive import cascade
from pointer_tsp.methods.autoregressive.interface import Problems
from pointer_tsp.methods.autoregressive.objectives import examples
from pointer_tsp.methods.autoregressive.objectives.dagger import DAgger
from pointer_tsp.methods.autoregressive.objectives.reinforce import SharedBaseline
from pointer_tsp.methods.autoregressive.rollouts.rollout_engine import RolloutEngine
from pointer_tsp.methods.autoregressive.slots import as_problems
from pointer_tsp.model import Model
from tests.support import cities, train


def first_states(network, count, size):
    """Paths between two cities, since a tour's first step is always in doubt."""
    points = tf.constant(as_problems(cities(count, size), closed=False))
    return network.start(Problems(points, tf.fill([count], size)))


def probabilities(choices, size):
    """By slot, so that windows of different widths can be compared."""
    result = np.zeros((len(choices.cities), size))
    rows = np.arange(len(result))[:, None]
    np.add.at(result, (rows, choices.cities[:, 0]), np.exp(choices.log_probs[:, 0]))
    return result


@pytest.mark.parametrize("count", [13, 100])
def test_doubtful_states_get_the_wide_look_and_the_others_the_glance(shipped_cascade, count):
    network = shipped_cascade.network
    states = first_states(network, count, 30)
    glance, wide, both = (
        probabilities(part.step(*states), 30) for part in (network.glance, network.wide, network)
    )
    sure = glance.max(1, keepdims=True) >= network.threshold
    assert 0 < sure.sum() < count - count / cascade.GROUPS  # so that several groups are needed
    assert both == pytest.approx(np.where(sure, glance, wide), abs=1e-4)


@pytest.mark.parametrize(
    ("stored", "given", "used"),
    [({}, None, 0.998), ({"sure": 0.9}, None, 0.9), ({"sure": 0.9}, 1, 1)],
)
def test_the_threshold_is_the_flags_or_the_checkpoints_or_the_first_releases(stored, given, used):
    checkpoint = find_checkpoint(Config(model="cascade"))
    del checkpoint.meta["config"]["sure"]
    checkpoint.meta["config"] |= stored
    assert Model.load(checkpoint, Config(sure=given)).network.threshold == used


def test_with_a_low_enough_threshold_the_glance_makes_the_whole_tour():
    network = Model.load(find_checkpoint(Config(model="cascade")), Config(sure=0.01)).network
    problems = as_problems(cities(8, 60))
    both, glance, wide = (
        RolloutEngine(part, 60, xla=False).rollout(problems).paths
        for part in (network, network.glance, network.wide)
    )
    assert np.array_equal(both, glance)
    assert not np.array_equal(both, wide)


def test_training_corrects_the_choices_that_decoding_makes_and_the_glances(shipped_cascade):
    network = shipped_cascade.network
    states = first_states(network, 40, 30)
    for answer, part in zip(network.answers(*states), (network, network.glance), strict=True):
        expected = probabilities(part.step(*states), 30)
        assert probabilities(answer, 30) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("objective", "size", "corrected"),
    [
        (DAgger, 12, {"glance", "wide"}),
        (SharedBaseline, 12, {"wide"}),  # rewards are for the choices made, not for the glance's
        (DAgger, 3, set()),  # one city is left, so no state gets a wide look
    ],
)
def test_which_networks_an_objective_corrects(shipped_cascade, objective, size, corrected):
    network = shipped_cascade.network
    batch = examples.label_paths(
        as_problems(cities(6, size), False), np.tile(np.r_[0, 2:size, 1], (6, 1))
    )
    batch = examples.sample_states(batch, 16, np.random.default_rng(0))
    judge = objective(
        Config(model="cascade"), RolloutEngine(network, size), TSPDataLoader(Config())
    )
    with tf.GradientTape() as tape:
        loss, _ = judge.loss({name: tf.constant(array) for name, array in batch.items()})
    parts = {"glance": network.glance.roles, "wide": network.wide.roles}
    gradients = tape.gradient(loss, parts, unconnected_gradients="zero")
    assert {name for name, gradient in gradients.items() if np.any(gradient)} == corrected


def test_both_networks_learn_from_scratch():
    settings = {"min_data_length": 9, "valid_num": 64, "lr_start": 0.006, "batch_size": 64}
    # Enough steps for XLA, which the other tests' short runs go without.
    run = train(model="cascade", max_step=400, log_step=100, target_gap=2, **settings)
    assert run.report.metrics["gap"] < 2  # nearest neighbour is at about 9
    network = run.model.network
    states = first_states(network, 200, 9)
    glance, wide = (probabilities(part.step(*states), 9) for part in (network.glance, network.wide))
    assert (glance.argmax(1) == wide.argmax(1)).mean() > 0.7  # by chance, one in seven
