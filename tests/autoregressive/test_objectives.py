import math

import numpy as np
import pytest

from pointer_tsp.checkpoints.archive import read_checkpoint
from pointer_tsp.config import Config
from pointer_tsp.methods.autoregressive.objectives import examples
from pointer_tsp.methods.autoregressive.objectives.imitation import label_tours
from pointer_tsp.methods.variables import to_arrays
from pointer_tsp.support.errors import InputError
from pointer_tsp.trainer import Trainer
from tests.support import (
    as_if_it_had_died,
    checkpoints,
    cities,
    last_weights,
    length,
    optimum,
    train,
)

# On nine cities, a random tour is about 70% above the optimum, and nearest neighbour about 9%.
NINE = {
    "model": "stepwise",
    "min_data_length": 9,
    "valid_num": 64,
    "lr_start": 0.006,
    "batch_size": 64,
    "max_step": 150,
}


@pytest.mark.parametrize(
    ("settings", "gap"),
    [
        ({"states": "reference"}, 5),
        ({"objective": "self_improve"}, 5),
        ({"objective": "reinforce", "baseline": "shared"}, 9),
        ({"objective": "reinforce", "baseline": "rollout"}, 9),
        ({"objective": "reinforce", "baseline": "exponential"}, 9),
        ({"objective": "actor_critic"}, 9),
        ({"model": "lstm", "max_step": 300}, 15),
        ({"model": "attention", "num_heads": 2}, 9),
    ],
    ids=lambda value: "-".join(map(str, value.values())) if isinstance(value, dict) else "",
)
def test_each_objective_learns_from_scratch(settings, gap):
    assert train(**NINE | settings, log_step=25, target_gap=gap).report.metrics["gap"] < gap


def nearest_neighbour(points):
    tour = [0]
    while left := set(range(len(points))) - set(tour):
        tour.append(min(left, key=lambda city: math.dist(points[tour[-1]], points[city])))
    return tour


def test_the_lstm_learns_from_rewards_alone_to_beat_nearest_neighbour():
    """It learns slowly, so these have five cities. A random tour is about 24% too long."""
    instances = cities(128, 5)
    np.save("valid.npy", instances)
    ratios = [length(points, nearest_neighbour(points)) / optimum(points) for points in instances]
    to_beat = 100 * (np.mean(ratios) - 1)
    run = train(
        model="lstm",
        objective="reinforce",
        min_data_length=5,
        max_data_length=5,
        valid_data="valid.npy",
        valid_num=128,
        lr_start=0.01,
        batch_size=128,
        max_step=600,  # enough for XLA, whose steps are quicker
        log_step=25,
        target_gap=to_beat,
    )
    assert run.report.metrics["gap"] < to_beat


def test_the_critic_and_its_optimiser_resume_with_the_actor():
    settings = {"model": "stepwise", "objective": "actor_critic", "max_step": 6}
    train(**settings, checkpoint_steps=3)
    unbroken = as_if_it_had_died()
    train(**settings)
    assert np.array_equal(last_weights(), unbroken)
    first, last = (read_checkpoint(path) for path in checkpoints())
    assert last.arrays["optimizer/critic/updates"] == 6
    assert (
        first.part("objective")["critic/share/bias"] != last.part("objective")["critic/share/bias"]
    ).all()


def test_training_can_start_from_the_shipped_weights(shipped_cascade):
    config = Config(
        load_path="shipped", model="cascade", objective="reinforce", max_step=0, valid_num=2
    )
    weights = to_arrays(Trainer(config).train().model.network)
    cascade = to_arrays(shipped_cascade.network)
    assert all(np.array_equal(weights[k], v) for k, v in cascade.items())


def test_the_lstm_refuses_self_improvement_by_name():
    with pytest.raises(InputError, match=r"self_improve.*lstm"):
        train(model="lstm", objective="self_improve")


@pytest.mark.parametrize(("reversible", "share"), [(True, 0.5), (False, 1.0)])
def test_a_network_that_can_turn_is_shown_tours_in_both_directions(reversible, share):
    tours = np.tile(np.arange(3), (400, 1))
    batch = label_tours(cities(400, 3), tours, reversible, np.random.default_rng(0))
    visited = np.take_along_axis(batch["points"], np.argsort(batch["ranks"])[..., None], axis=1)
    anticlockwise = np.linalg.det(visited[:, 1:3] - visited[:, :1]) > 0
    assert anticlockwise.mean() == pytest.approx(share, abs=0.08)


def test_drawn_states_estimate_the_whole_batch_whatever_their_interest():
    rng = np.random.default_rng(0)
    problems, paths = examples.augment_with_tours(cities(8, 9), np.tile(np.arange(9), (8, 1)), rng)
    weights, priority = rng.normal(size=(8, 8)), rng.uniform(0.1, 1, (8, 8))
    batch = examples.label_paths(problems, paths, weights=weights, priority=priority)
    drawn = examples.sample_states(batch, 50_000, rng)
    estimate = (drawn["weights"] * drawn["options"][..., 0]).sum()
    assert estimate == pytest.approx((weights * paths[:, 1:-1]).sum(), abs=0.3)
