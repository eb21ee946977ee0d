from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from threadpoolctl import threadpool_info, threadpool_limits

from pointer_tsp.classical.labels import label
from pointer_tsp.formats.sets import write_set
from pointer_tsp.methods.multifragment import pool
from pointer_tsp.methods.multifragment.cpu.gradient import NumbaGradient
from pointer_tsp.model import Model
from pointer_tsp.problem.groups import Group, Row
from pointer_tsp.problem.partial_tour import NONE
from pointer_tsp.problems import POINTS
from pointer_tsp.problems.points.generators import GENERATORS
from pointer_tsp.problems.points.state import PointsState
from tests.support import (
    SHORT_TRACE,
    StopsAt,
    as_if_it_had_died,
    cities,
    edge_set,
    last_weights,
    length,
    train,
)

SMALL = {"hidden_dim": 16, "num_layers": 2, "max_data_length": 32}


def keeps_mates_together(tour, mate):
    return all(
        mate[city] in (city, tour[k - 1], tour[(k + 1) % len(tour)]) for k, city in enumerate(tour)
    )


def test_after_a_wrong_step_the_label_is_the_best_tour_with_the_fixed_edges():
    rng = np.random.default_rng(0)
    for points in cities(12, 8):
        example = pool.Example(PointsState.of(points), label(points), 0.3)
        example.advance(rng.normal(-5, 1, len(example.graph.ends)), own_states=True)
        mate, (first, *rest) = example.state.partial.mate, example.tour.tolist()
        assert sorted(example.tour) == np.flatnonzero(mate != NONE).tolist()
        assert keeps_mates_together(example.tour, mate)

        def cost(tour, points=points):
            return np.linalg.norm(points[tour] - points[np.roll(tour, 1)], axis=1).sum()

        tours = ([first, *order] for order in permutations(rest))
        best = min(cost(tour) for tour in tours if keeps_mates_together(tour, mate))
        assert cost(example.tour) == pytest.approx(best)


@pytest.mark.parametrize("kind", GENERATORS)
def test_labels_hold_the_fixed_edges_to_the_end_on_every_distribution(kind):
    rng = np.random.default_rng(1)
    for size in 4, 40, 41, 70:
        points = GENERATORS[kind](rng, size)
        assert points.shape == (size, 2) and np.isfinite(points).all()
        for example in pool.new_examples(PointsState, Row(points), (0.25, 0.6), rng)[1]:
            while not example.finished:
                assert keeps_mates_together(example.tour, example.state.partial.mate)
                example.advance(rng.normal(size=len(example.graph.ends)), own_states=True)


def test_labelling_ends_on_duplicate_cities():
    """Rounding errors once passed for gains there, without end."""
    rng = np.random.default_rng(0)
    for _ in range(300):
        points = GENERATORS["repeated"](rng, 40)
        places = np.unique(points, axis=0)
        assert length(points, label(points)) < 1.2 * length(places, label(places))


def test_in_reference_states_only_the_given_tours_edges_are_fixed():
    rng, points = np.random.default_rng(0), cities(1, 60)[0]
    example = pool.Example(PointsState.of(points), np.arange(60), 0.3)  # a very poor tour
    while not example.finished:
        example.advance(rng.normal(size=len(example.graph.ends)), own_states=False)
    links = example.state.partial.links
    assert set(((links - np.arange(60)[:, None]) % 60)[links != NONE]) == {1, 59}


def test_training_learns_and_reports_to_tensorboard():
    run = train(**SMALL, max_step=60, log_step=60, distribution="uniform", valid_num=64)
    untrained = Model(run.config).decode(points := cities(16, 30)).lengths.mean()
    assert run.config.model == "multifragment"
    assert run.model.decode(points).lengths.mean() < 0.9 * untrained
    assert run.report.metrics["gap"] < 8 and run.report.metrics["accuracy"] > 0.8
    tags = EventAccumulator(str(Path("run", "validation"))).Reload().Tags()["tensors"]
    assert "edge_probabilities" in tags and sum("size" in tag for tag in tags) == 2


def test_training_in_numba_takes_the_steps_that_tensorflow_takes():
    for engine in "tensorflow", "numba":
        train(**SMALL, max_step=3, engine=engine, model_dir=engine, optimizer="sgd", lr_start=1.0)
    start = last_weights(train(**SMALL, max_step=0).folder)
    moved = last_weights("tensorflow") - start
    assert np.abs(moved).max() > 0.01
    assert last_weights("numba") - start == pytest.approx(moved, abs=1e-5)


def test_numpy_has_one_thread_for_each_part_of_a_batch_and_gets_its_own_back(monkeypatch):
    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    seen, gradient = [], NumbaGradient.__call__
    monkeypatch.setattr(
        NumbaGradient, "__call__", lambda *given: seen.extend(threads()) or gradient(*given)
    )
    with threadpool_limits(2, "blas"):
        if not threads():
            pytest.skip("this NumPy has no BLAS whose threads can be set")
        train(**SMALL, max_step=1, engine="numba")
        assert (set(seen), threads()) == ({1}, {2})


@pytest.mark.parametrize("engine", ["numba", "tensorflow"])
def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(engine):
    settings = SMALL | {"max_step": 999, "engine": engine, "num_layers": 1}  # enough for XLA
    if engine == "tensorflow":
        settings |= SHORT_TRACE
    train([StopsAt(12)], **settings, checkpoint_steps=7)
    unbroken = as_if_it_had_died()
    train([StopsAt(12)], **settings)
    assert np.array_equal(last_weights(), unbroken)


def test_the_number_of_the_pools_workers_changes_nothing_even_across_a_break():
    train(**SMALL, max_step=12, model_dir="whole")
    train([StopsAt(5)], **SMALL, max_step=12, pool_workers=2)
    train(**SMALL, max_step=12)
    assert np.array_equal(last_weights(), last_weights("whole"))


def test_a_users_own_tours_are_what_it_learns(monkeypatch):
    """These tours visit every second city of a ring, so they share no edge with the shortest."""
    angles = 2 * np.pi * (np.arange(7) + np.random.default_rng(0).uniform(-0.2, 0.2, (232, 7))) / 7
    points, unseen = np.split(np.stack([np.cos(angles), np.sin(angles)], axis=-1), [200])
    star = [0, 2, 4, 6, 1, 3, 5]
    write_set("mine.npz", [Group.of(POINTS, points, np.tile(star, (200, 1)))])
    monkeypatch.setattr(pool, "label_function", None)
    settings = SMALL | {"min_data_length": None, "max_data_length": None}
    run = train(**settings, train_data="mine.npz", max_step=200)
    assert run.report.metrics["accuracy"] > 0.95
    assert all(edge_set(tour) == edge_set(star) for tour in run.model.decode(unseen).tours)
    assert run.report.metrics["reference_length"] == pytest.approx(
        np.mean([length(each, star) for each in points[-16:]])
    )
