from itertools import islice
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pointer_tsp.classical.labels import label
from pointer_tsp.config import Config
from pointer_tsp.methods.autoregressive.rollouts import reconstruction
from pointer_tsp.methods.autoregressive.rollouts.rollout_engine import RolloutEngine
from pointer_tsp.methods.autoregressive.slots import as_orders, as_problems
from pointer_tsp.methods.decoder import Decoder
from pointer_tsp.methods.protocols import Search
from pointer_tsp.model import Model
from pointer_tsp.problem.tours import canonical
from pointer_tsp.support.deadline import Deadline
from pointer_tsp.support.errors import InputError
from tests.support import cities, length, optimum, path_length, tiny


@pytest.fixture(scope="module")
def runner(shipped_cascade):
    return RolloutEngine(shipped_cascade.network, 100)


@pytest.fixture(scope="module", params=["stepwise", "lstm"])
def untrained(request):
    model = Model(tiny(model=request.param))
    return model, RolloutEngine(model.network, 10, xla=False)


def decode(runner, points, **settings):
    return Decoder(runner, Config(**settings)).decode(points)


def lengths(points, tours):
    return np.array([length(p, tour) for p, tour in zip(points, tours[:, 0], strict=True)])


def test_a_walk_from_one_end_takes_the_likeliest_city_at_each_step(untrained):
    model, runner = untrained
    points, tour = cities(3, 7), np.zeros((3, 1), int)
    for _ in range(6):
        tour = np.hstack([tour, model(points, tour).argmax(1)[:, None]])
    assert np.array_equal(
        as_orders(runner.rollout(as_problems(points), Search()).paths[:, 0]), tour
    )
    if not model.network.reversible:
        assert np.array_equal(decode(runner, points)[:, 0], tour)


@pytest.mark.parametrize("closed", [True, False])
def test_each_greedy_move_is_the_first_choice_in_what_is_left_of_the_problem(runner, closed):
    problems = as_problems(cities(32, 24), closed)
    rollouts = runner.rollout(problems)
    sides = [([0], [1]) for _ in problems]
    for origins, chosen in rollouts.moves.transpose(1, 2, 0):
        rests = []
        for (front, back), origin, city in zip(sides, origins, chosen, strict=True):
            here, there = (front, back) if origin == front[-1] else (back, front)
            assert origin == here[-1]
            unvisited = sorted(set(range(problems.shape[1])) - {*front, *back})
            rests.append([origin, there[-1], *unvisited])
            here.append(city)
        rests = np.array(rests)
        anew = runner.rollout(np.take_along_axis(problems, rests[..., None], 1), Search())
        assert np.array_equal(rests[np.arange(32), anew.paths[:, 0, 1]], chosen)
    assert rollouts.paths[:, 0].tolist() == [front + back[::-1] for front, back in sides]
    assert sum(len(back) > 1 for _, back in sides) > 8


def test_a_beam_of_width_one_is_a_walk_from_one_end(untrained):
    problems, runner = as_problems(cities(3, 9)), untrained[1]
    beam, plain = (runner.rollout(problems, Search(beam=beam)).paths for beam in (True, False))
    assert np.array_equal(beam, plain)


def test_a_beam_wider_than_the_search_space_finds_every_tour_in_order(untrained):
    points = cities(1, 5)
    tours = decode(untrained[1], points, decode="beam", width=30, top_k=14)[0]
    assert (tours[12:] == -1).all()  # five cities have 12 cycles
    assert len(np.unique(canonical(tours[:12]), axis=0)) == 12
    found = [length(points[0], tour) for tour in tours[:12]]
    assert found == pytest.approx(sorted(found))
    assert found[0] == pytest.approx(optimum(points[0]))


def test_samples_follow_the_tempered_probabilities(untrained):
    model, runner = untrained
    points, rng = cities(1, 5), np.random.default_rng(0)
    firsts = as_orders(runner.rollout(as_problems(points), Search(3000, 2.0), rng).paths)[0, :, 1]
    expected = np.exp(model(points, [[0]])[0] / 2)
    assert np.bincount(firsts) / 3000 == pytest.approx(expected / expected.sum(), abs=0.03)


@pytest.mark.parametrize(
    "settings", [{"decode": "sample", "width": 4}, {"decode": "beam", "width": 4}, {"augment": 4}]
)
def test_search_is_never_longer_than_its_first_tour_and_is_sometimes_shorter(runner, settings):
    points = cities(20, 50)
    greedy, tours = lengths(points, decode(runner, points)), decode(runner, points, **settings)
    assert (tours[..., 0] == 0).all()
    if settings.get("decode") == "sample":  # which never sees the greedy tour
        greedy = lengths(points, decode(runner, points, decode="sample", width=1))
    assert (lengths(points, tours) <= greedy + 1e-12).all()
    assert lengths(points, tours).sum() < greedy.sum()


@pytest.mark.parametrize("closed", [True, False])
def test_reconstruction_turns_random_tours_into_good_ones(runner, closed):
    points, orders, rng = cities(4, 25), np.tile(np.arange(25), (4, 1)), np.random.default_rng(0)
    for _ in range(12):
        reconstruction.sweep(runner, points, orders, rng, closed=closed)
    for row, order in zip(points, orders, strict=True):
        assert sorted(order) == list(range(25))
        assert closed or (order[0], order[-1]) == (0, 24)
        measure = length if closed else path_length
        assert measure(row, order) < 1.1 * length(row, label(row))


def test_reconstruction_under_a_time_limit_is_no_longer_than_greedy(runner):
    points = cities(20, 30)
    tours = decode(runner, points, decode="reconstruct", time_limit=0.03)
    assert (lengths(points, tours) <= lengths(points, decode(runner, points)) + 1e-12).all()


@pytest.mark.parametrize(
    ("size", "settings", "slots"),
    [
        (100, {"time_limit": 30}, {128}),
        (1000, {}, {128}),
        (200, {"time_limit": 30}, {128, 256}),
        (1000, {"time_limit": 30}, {128, 256, 512}),
        (1000, {"time_limit": 30, "polish": True}, {128}),
    ],
)
def test_more_time_brings_longer_stretches_and_all_are_compiled_ahead(size, settings, slots):
    class Idle(RolloutEngine):
        def prepare(self, count, size, search=None):
            if search == reconstruction.SEARCH:
                prepared.add(self.slots(size))

        def rollout(self, problems, *_):
            count, size = problems.shape[:2]
            walked.add(self.slots(size))
            return SimpleNamespace(paths=np.tile(np.r_[0, 2:size, 1], (count, 1, 1)))

    prepared, walked = set(), set()
    decoder = Decoder(
        Idle(Model(tiny(model="stepwise")).network, size), Config(decode="reconstruct", **settings)
    )
    decoder.prepare(1, size)
    list(islice(decoder.improvements(cities(1, size), np.arange(size)[None], Deadline()), 20))
    assert prepared == walked == slots


@given(st.permutations(range(9)), st.permutations(range(9)), st.integers(2, 9), st.booleans())
def test_splicing_any_stretch_leaves_a_tour_that_is_no_longer(order, stretch, size, closed):
    points, after = cities(1, 9)[0], np.array(order)
    place = np.argsort(after)
    reconstruction.splice(points, after, place, np.array(stretch[:size]), closed)
    measure = length if closed else path_length
    assert measure(points, after) <= measure(points, order) + 1e-12
    assert np.array_equal(place, np.argsort(after))


def test_splicing_takes_the_better_half_of_a_stretch_and_leaves_the_worse():
    line, order = np.stack([np.arange(7.0), np.zeros(7)], -1), np.array([0, 2, 1, 3, 4, 5, 6])
    reconstruction.splice(line, order, np.argsort(order), np.array([0, 1, 2, 3, 5, 4, 6]), False)
    assert order.tolist() == list(range(7))


GRID = np.stack(np.meshgrid(np.arange(8.0), np.arange(8.0)), -1).reshape(-1, 2)
AWKWARD = {
    "one": np.ones((1, 2)),
    "two": np.eye(2),
    "three": np.eye(3, 2),
    "equal": np.ones((40, 2)),
    "line": np.stack([np.arange(40.0), np.zeros(40)], -1),
    "twins": np.repeat(cities(1, 3)[0], 20, axis=0),
    "grid": GRID,
    "strip": cities(1, 60)[0] * [1, 1e-4],
    "outlier": np.vstack([cities(1, 40)[0] * 1e-9, [[1, 1]]]),
    "random": cities(1, 100)[0],
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_instances_get_a_tour_and_units_do_not_change_it(runner, name):
    points = AWKWARD[name][None]
    tour = decode(runner, points)[0, 0]
    assert sorted(tour) == list(range(len(tour)))
    if name != "outlier":  # whose digits the shift would lose
        assert np.array_equal(decode(runner, points * 1234.5 - 5e6)[0, 0], tour)


def test_batching_changes_nothing_and_one_trace_serves_many_sizes(shipped_cascade):
    runner, points = RolloutEngine(shipped_cascade.network, 100, xla=False), cities(35, 12)
    runner.workers = 1
    whole = decode(runner, points)
    assert np.array_equal(decode(runner, points[20:]), whole[20:])
    decode(runner, cities(1, 17))
    assert runner._graph._advance.function.experimental_get_tracing_count() == 1


def test_one_batch_of_problems_is_shared_among_the_cores_unless_the_caller_does_that():
    network = Model(tiny(model="stepwise")).network
    shared, whole = RolloutEngine(network, 100), RolloutEngine(network, 100, split=False)
    shared.workers, shared.states = whole.workers, whole.states = 2, 32
    assert all(shared.rows(count) < count for count in range(2, 200) if not 2 < count <= 8)
    assert whole.rows(32) == shared.rows(64) == 32


def test_the_lstm_refuses_reconstruction_by_name():
    config = tiny(model="lstm", decode="reconstruct")
    with pytest.raises(InputError, match=r"reconstruct.*lstm"):
        Decoder(RolloutEngine(Model(config).network, 10), config)
