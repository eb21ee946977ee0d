import math
import subprocess
import sys
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.special import logit

import pointer_tsp
from pointer_tsp.config import Config
from pointer_tsp.methods.multifragment.choosing import weighed
from pointer_tsp.methods.multifragment.search.attempts import Attempts
from pointer_tsp.methods.multifragment.search.merging import BestTour
from pointer_tsp.methods.multifragment.search.reconstruction import SECONDS_PER_END
from pointer_tsp.methods.multifragment.settings import CAUTION
from pointer_tsp.methods.protocols import GREEDY, Constraints, Search
from pointer_tsp.model import Model
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import Instance
from pointer_tsp.problem.partial_tour import NONE
from pointer_tsp.problem.tours import canonical
from pointer_tsp.problems.points.generators import nested
from pointer_tsp.support.deadline import Deadline, OutOfTime, WorkLimit
from tests.support import ROOT, cities, length, optimum, path_length, priorities, shortest_path


@pytest.fixture(scope="module")
def model():
    return pointer_tsp.load()


@pytest.fixture(scope="module")
def engine(model):
    return model.engine(100, name="numba")


def edges_of(tour):
    return {frozenset(edge) for edge in pairwise([*tour, tour[0]])}


def weighed_odds(points, step):
    """Of each likely edge."""
    likely = step.probabilities > 0.5
    odds = np.exp(priorities(logit(step.probabilities), points, step.candidates, CAUTION))
    return dict(zip(map(tuple, step.candidates[likely]), odds[likely], strict=True))


def test_the_shipped_model_is_the_multifragment_one_and_solves_small_instances(model):
    points = cities(40, 8)
    assert model.config.model == "multifragment"
    excess = model.decode(points).lengths / list(map(optimum, points)) - 1
    assert (abs(excess) > 1e-6).sum() <= 2  # about one greedy tour in 80 is not optimal
    assert excess.mean() < 0.0002


def test_a_path_runs_from_the_first_city_to_the_last(engine):
    points = cities(8, 8, seed=1)
    paths = engine.construct(points, False, GREEDY)[:, 0]
    found = sum(map(path_length, points, paths))
    assert found == pytest.approx(
        sum(shortest_path(p, 0, range(1, 7), 7) for p in points), rel=0.01
    )
    assert (paths[:, 0] == 0).all() and (paths[:, -1] == 7).all()


def test_the_greedy_tour_does_not_depend_on_unit_or_place(model):
    points = cities(2, 60)
    assert np.array_equal(model.decode(points).tours, model.decode(points * 900 + 5e6).tours)


def test_a_larger_share_takes_fewer_steps_and_each_fixes_at_least_its_share():
    counts = []
    for share in 0, 0.1, 0.5:
        engine = pointer_tsp.load(fix_share=share, caution=CAUTION).engine(80, name="numba")
        counts.append(0)
        for points in cities(3, 80):
            steps = list(engine.steps(points))
            for step in steps:
                if odds := weighed_odds(points, step):
                    assert odds[tuple(step.fixed[0])] == pytest.approx(max(odds.values()), rel=1e-3)
                else:
                    assert (step.fixed[0] == step.candidates[step.probabilities.argmax()]).all()
            assert sum(len(step.fixed) for step in steps) == 79
            assert len(steps[0].fixed) >= share * 70
            counts[-1] += len(steps)
    assert counts[0] > counts[1] > counts[2]


@pytest.mark.parametrize(
    ("size", "careful_below", "least_odds"),
    [(20, 100, 5 * 56), (50, 100, 2 * 56), (150, 100, 56), (150, 300, 2 * 56)],
)
def test_beyond_its_share_a_step_fixes_only_edges_that_are_surer_the_smaller_the_instance(
    size, careful_below, least_odds
):
    model = pointer_tsp.load(fix_share=0.07, caution=CAUTION, careful_below=careful_below)
    engine = model.engine(100, name="numba")
    odds = []
    for points in cities(10, size):
        steps = list(engine.steps(points))
        fixed_in_all = {frozenset(edge) for step in steps for edge in step.fixed}
        assert fixed_in_all < edges_of(engine.construct(points[None], True, GREEDY)[0, 0])
        first_odds = weighed_odds(points, steps[0])
        odds += [first_odds[a, b] for a, b in steps[0].fixed[round(0.07 * size) :]]
    assert least_odds < min(odds) < 1.5 * least_odds


def test_high_stakes_put_a_likely_edge_behind_other_likely_ones_but_before_any_unlikely_one():
    logits = np.float32([9, 3, 1000, -0.01, -4])
    result = weighed(logits, np.array([1e9, 1, 1e3, 1, 1e-9]), 1.5)
    assert np.argsort(-result).tolist() == [2, 1, 0, 3, 4]
    assert np.isfinite(result).all() and (result[3:] == logits[3:]).all()
    assert (weighed(logits, np.full(5, 7.0), 1.5) == logits).all()


def test_caution_shortens_the_greedy_tours_of_tight_groups_far_apart(model):
    rng = np.random.default_rng(0)
    points = np.stack([nested(rng, 300) for _ in range(96)])
    cautious = model.decode(points).lengths
    assert np.mean(model.decode(points, caution=0).lengths / cautious) > 1.002


def test_a_beam_of_width_one_is_the_greedy_tour(engine):
    points = cities(4, 40)
    beam, greedy = (
        engine.construct(points, True, search) for search in (Search(beam=True), GREEDY)
    )
    assert np.array_equal(beam, greedy)


def test_top_k_gives_distinct_tours_shortest_first(model):
    points = cities(3, 8, seed=2)
    found = model.decode(points, decode="beam", width=24, top_k=5)
    for some, tours, lengths in zip(points, *found, strict=True):
        assert len(np.unique(canonical(tours), axis=0)) == 5
        assert lengths == pytest.approx(sorted(length(some, tour) for tour in tours))
        assert lengths[0] == pytest.approx(optimum(some))


@pytest.mark.parametrize(
    "search", [{"augment": 6}, {"decode": "sample", "width": 6}, {"decode": "beam", "width": 6}]
)
def test_each_search_improves_on_its_hasty_first_tours(search):
    model, points = Model.load(config=Config(fix_share=0.5)), cities(6, 60)
    greedy, found = model.decode(points).lengths, model.decode(points, **search)
    assert found.lengths == pytest.approx(list(map(length, points, found.tours)))
    if search.get("decode") == "sample":  # which never sees the greedy tour
        greedy = model.decode(points, decode="sample", width=1).lengths
    assert (found.lengths <= greedy + 1e-12).all() and found.lengths.sum() < greedy.sum()


@pytest.mark.parametrize("closed", [True, False])
def test_reconstruction_alone_takes_a_random_order_to_the_optimum(engine, closed, monkeypatch):
    monkeypatch.setattr("pointer_tsp.methods.multifragment.engine.PAUSE_SECONDS", 0.02)
    points, rng = cities(1, 8, seed=3), np.random.default_rng(0)
    best = optimum(points[0]) if closed else shortest_path(points[0], 0, range(1, 7), 7)
    sweeps = engine.reconstruct(points, np.arange(8)[None], closed, rng, Deadline(), 1)
    lengths = ((length if closed else path_length)(points[0], orders[0]) for orders in sweeps)
    assert any(found == pytest.approx(best) for found in islice(lengths, 200))


def test_fixed_edges_outlast_greedy_decoding_and_reconstruction(engine, monkeypatch):
    monkeypatch.setattr("pointer_tsp.methods.multifragment.engine.PAUSE_SECONDS", 0.1)
    points, fixed = cities(1, 40), ((3, 30), (30, 7), (11, 12))
    engine = engine.constrained(
        Constraints.of(Instance(Metric.EUCLIDEAN, points[0], range(40), "", None, fixed))
    )
    greedy = engine.construct(points, True, GREEDY)[:, 0]
    rebuilt = next(
        engine.reconstruct(points, greedy, True, np.random.default_rng(0), Deadline(), 1)
    )
    for tour in greedy[0], rebuilt[0]:
        assert set(map(frozenset, fixed)) <= edges_of(tour.tolist())


@pytest.mark.parametrize("fixed", [[], [(3, 30), (30, 7), (11, 12)]])
def test_a_new_attempt_mends_what_no_area_can_and_keeps_the_fixed_edges(engine, fixed):
    points = cities(1, 60)[0]
    engine = engine.constrained(Constraints(fixed_edges=fixed))
    greedy = engine.construct(points[None], True, GREEDY)[0, 0]
    start = [3, 30, 7, *(city for city in range(60) if city not in (3, 30, 7))]
    reconstruction = engine.reconstruction(np.random.default_rng(0))
    reconstruction.area = (2, 2)
    reconstruction.add(points, np.array(start), np.array(fixed, np.int64).reshape(-1, 2))
    limit = WorkLimit(0.1, Deadline())
    reconstruction.run(limit, limit)
    (tour,) = reconstruction.tours()
    assert sorted(tour) == list(range(60))
    assert set(map(frozenset, fixed)) <= edges_of(tour.tolist())
    assert length(points, tour) < 1.01 * length(points, greedy)


def test_the_new_tours_of_attempts_count_against_a_work_limit(engine, monkeypatch):
    ends = []
    complete = engine.backend.complete

    def counting(states, *arguments):
        ends.extend(len(state.ends) for state in states)
        complete(states, *arguments)

    monkeypatch.setattr(engine.backend, "complete", counting)
    reconstruction = engine.reconstruction(np.random.default_rng(0))
    reconstruction.area = (2, 2)
    reconstruction.add(cities(1, 400)[0], np.arange(400))
    limit = WorkLimit(0.5, Deadline())
    reconstruction.run(limit, limit)
    assert 400 in ends
    assert sum(ends) * SECONDS_PER_END < 0.5


def test_short_attempts_leave_a_third_of_the_time_to_the_last_and_each_cools_to_zero():
    attempts = Attempts()
    attempts.add_instance(rounds=200)
    beginnings, heats = [], []
    for done in range(1000):
        now = 1 - done / 1000
        if attempts.is_over:
            attempts.begin_next(now)
            beginnings.append(done)
        heats.append(attempts.heat(now))
        attempts.rounds += 1
    assert beginnings == [200, 400, 600]
    short, last = np.linspace(0.5, 0, 200, endpoint=False), np.linspace(1, 0, 400, endpoint=False)
    assert heats == pytest.approx([*short, *short, *short, *last])


def test_decoding_stops_at_a_deadline(engine):
    with pytest.raises(OutOfTime):
        engine.construct(cities(1, 300), True, GREEDY, deadline=Deadline(0))


def best_tour(points, order):
    def lengths(first, second):
        return np.linalg.norm(points[first] - points[second], axis=1)

    return BestTour(np.array(order), lengths, np.full((len(order), 2), NONE))


@given(*[st.permutations(range(9))] * 3)
def test_merging_gives_a_tour_of_the_parents_edges_that_is_no_longer_than_either(old, new, stale):
    points = cities(1, 9)[0]
    tour = best_tour(points, old)
    tour.merge(np.array(old), np.array(new))
    merged = length(points, tour.order)
    assert edges_of(tour.order.tolist()) <= edges_of(old) | edges_of(new)
    assert merged <= min(length(points, old), length(points, new)) + 1e-9
    tour.merge(np.array(stale), np.array(new))  # made from a tour that has since changed
    assert length(points, tour.order) <= merged + 1e-9


@given(*[st.permutations(range(9))] * 2)
def test_replacing_gives_the_new_tour_even_if_it_is_longer(old, new):
    tour = best_tour(cities(1, 9)[0], old)
    tour.replace(np.array(old), np.array(new))
    assert edges_of(tour.order.tolist()) == edges_of(new)


def test_merging_takes_the_part_that_gains_and_leaves_the_part_that_loses():
    angles = np.arange(12) * math.pi / 6
    tour = best_tour(np.column_stack([np.cos(angles), np.sin(angles)]), [0, 2, 1, *range(3, 12)])
    tour.merge(tour.order, np.array([*range(6), 8, 7, 6, 9, 10, 11]))
    assert edges_of(tour.order.tolist()) == edges_of(range(12))  # round the circle


def test_the_heatmap_and_the_next_city_follow_a_circle(model):
    angles = np.arange(10) * math.pi / 5
    points = np.column_stack([np.cos(angles), np.sin(angles)])
    heat = model.heatmap(points)
    assert {frozenset(edge) for edge in np.argwhere(heat > 0.5).tolist()} == edges_of(range(10))
    assert np.array_equal(heat, heat.T)
    (log_probs,) = model(points[None], np.array([[4, 5, 6]]))
    assert log_probs.argmax() == 7 and np.exp(log_probs).sum() == pytest.approx(1)
    assert (log_probs[4:7] == -np.inf).all()


def test_the_animation_has_a_frame_for_each_edge():
    pointer_tsp.solve(cities(1, 12)[0], polish=False, decode="greedy", plot="tour.gif")
    assert Image.open("tour.gif").n_frames == 12


def test_solving_with_the_shipped_model_never_imports_tensorflow():
    code = (
        "import sys, numpy, pointer_tsp;"
        "found = pointer_tsp.solve(numpy.random.default_rng(0).random((30, 2)), decode='greedy');"
        "assert found.stages[0].method == 'network: greedy' and 'tensorflow' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0
    assert not list(Path().iterdir())
