import numpy as np
import pytest
import tensorflow as tf

import pointer_tsp
from pointer_tsp.checkpoints.archive import Checkpoint
from pointer_tsp.config import Config
from pointer_tsp.data_loader import TSPDataLoader
from pointer_tsp.methods.autoregressive.interface import Problems
from pointer_tsp.methods.autoregressive.objectives import examples
from pointer_tsp.methods.autoregressive.objectives.reinforce import SharedBaseline
from pointer_tsp.methods.autoregressive.slots import as_paths, as_problems
from pointer_tsp.methods.variables import to_arrays
from pointer_tsp.model import Model
from pointer_tsp.support.errors import InputError
from pointer_tsp.utils import show_all_variables
from tests.support import cities, length, tiny

EACH = pytest.mark.parametrize("name", ["stepwise", "cascade", "lstm", "attention"])


@EACH
def test_all_the_probability_is_on_unvisited_cities(name):
    visited = np.array([[3, 0, 5], [1, 2, 6]])
    probabilities = np.exp(Model(tiny(model=name))(cities(2, 7), visited))
    assert (np.take_along_axis(probabilities, visited, 1) == 0).all()
    assert ((probabilities > 0).sum(1) == 4).all()
    assert probabilities.sum(1) == pytest.approx(1, abs=1e-5)


def test_the_cascade_ignores_position_scale_angle_and_numbering(shipped_cascade):
    points, visited = cities(4, 60), np.tile([0, 1, 2], (4, 1))
    turn = np.array([[np.cos(1), -np.sin(1)], [np.sin(1), np.cos(1)]])
    order = np.r_[0:3, 59:2:-1]
    moved = shipped_cascade((points @ turn * 1e4 + 5e6)[:, order], visited)[:, np.argsort(order)]
    assert np.exp(moved) == pytest.approx(np.exp(shipped_cascade(points, visited)), abs=1e-3)


@EACH
def test_teacher_forcing_on_a_padded_batch_equals_stepping_through_one_tour(name):
    model, small = (
        Model(tiny(model=name, num_layers=2, num_glimpse=2 if name == "lstm" else None)),
        cities(1, 6),
    )
    tour = np.array([[0, 4, 2, 5, 1, 3]])
    parts = [(small, tour), (cities(1, 9), np.arange(9)[None])]
    batch = examples.join_batches(
        [examples.label_paths(as_problems(p), as_paths(t)) for p, t in parts]
    )
    if name != "lstm":
        batch["steps"], batch["options"] = batch["steps"][:, 2:3], batch["options"][:, 2:3]
    batch = {key: tf.constant(value) for key, value in batch.items()}
    losses, _ = examples.label_terms(examples.follow(model.network, batch), batch)
    expected = -model(small, tour[:, :3])[0, tour[0, 3]]
    assert float(losses[0, 2 if name == "lstm" else 0]) == pytest.approx(expected, abs=1e-5)


def test_weights_that_do_not_fit_are_refused():
    arrays = {f"model/{k}": v for k, v in to_arrays(Model(tiny(model="stepwise")).network).items()}
    del arrays["model/roles"]
    with pytest.raises(InputError, match="roles"):
        Model.load(Checkpoint({"config": tiny(model="stepwise").as_dict()}, arrays), Config())


def test_the_parameter_count_is_tensorflows():
    model = Model(tiny(model="stepwise"))
    assert show_all_variables(model) == sum(np.prod(v.shape) for v in model.trainable_variables)


def test_far_blocks_as_single_points_change_the_choices_little(shipped_cascade, monkeypatch):
    points, visited = cities(8, 1500), np.tile(np.arange(300), (8, 1))
    coarse = np.exp(shipped_cascade(points, visited))
    monkeypatch.setattr("pointer_tsp.methods.autoregressive.stepwise.EXACT_SLOTS", 10_000)
    exact = np.exp(shipped_cascade(points, visited))
    assert np.array_equal(coarse > 0, exact > 0)
    assert 0 < np.abs(coarse - exact).max() < 0.1


def test_the_window_holds_the_nearest_unvisited_cities_in_order():
    network, problems = (
        Model(tiny(model="stepwise")).network,
        as_problems(cities(1, 30), closed=False),
    )
    seen = network.get_features(*network.start(Problems(tf.constant(problems), tf.constant([30]))))
    nearest = 2 + np.argsort(np.linalg.norm(problems[0, 2:] - problems[0, 0], axis=1))
    assert seen.cities.numpy().tolist() == [[0, 1, *nearest[: network.window]]]


def test_every_way_to_name_stored_weights_gives_them(shipped):
    expected = to_arrays(shipped.network)
    for model in Model(Config(load_path="shipped")), Model.load("shipped"), pointer_tsp.load():
        weights = to_arrays(model.network)
        assert all(np.array_equal(weights[name], expected[name]) for name in expected)


def test_decode_gives_tours_with_their_lengths_and_one_ended_greedy_is_the_literatures():
    model, points = Model(tiny(model="stepwise")), 100 * cities(3, 7)
    tours, lengths = model.decode(points, both_ends=False)
    assert lengths == pytest.approx(list(map(length, points, tours)))
    for k in range(1, 7):
        assert np.array_equal(model(points, tours[:, :k]).argmax(1), tours[:, k])
    assert not np.array_equal(model.decode(points).tours, tours)


@pytest.mark.parametrize(
    ("points", "settings", "cause"),
    [
        (cities(1, 5)[0], {}, "count, n, 2"),
        (cities(1, 5) * np.nan, {}, "finite"),
        (cities(1, 5), {"polish": True}, "not polish"),
        (cities(1, 5), {"engine": "numba"}, "--engine=numba cannot run --model=stepwise"),
    ],
)
def test_decode_refuses_what_it_cannot_do(points, settings, cause):
    with pytest.raises(InputError, match=cause):
        Model(tiny(model="stepwise")).decode(points, **settings)


def test_the_heatmap_of_a_convex_polygon_is_its_sides():
    angles = np.arange(9) * 2 * np.pi / 9
    heat = pointer_tsp.load(model="stepwise").heatmap(np.c_[np.cos(angles), np.sin(angles)])
    sides = np.roll(np.eye(9), 1, 1)
    assert heat == pytest.approx(sides + sides.T, abs=0.1)
    assert heat.sum(1) == pytest.approx(2)


def test_the_attention_model_encodes_an_instance_once_for_all_its_samples():
    config = tiny(model="attention", min_data_length=9)
    network = Model(config).network
    batch = SharedBaseline(config, network, TSPDataLoader(config)).batch(0)
    assert batch["points"].shape == (2, 10, 2)  # 16 tours, 8 of each instance
    tensors = tf.nest.map_structure(tf.constant, batch)
    losses, _ = examples.label_terms(examples.follow(network, tensors), tensors)
    # The gradient's pass gives each tour the probability that it was sampled with.
    assert losses.numpy().reshape(16, -1).mean(1) == pytest.approx(batch["entropy"], abs=1e-4)
