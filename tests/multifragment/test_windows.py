"""The network for time windows: its instances, labels, mask and decoders."""

import json
import math
from itertools import combinations, pairwise, permutations

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import pointer_tsp
from pointer_tsp.formats.sets import read_set, write_set
from pointer_tsp.main import main
from pointer_tsp.problem.groups import Row, as_rows, by_size
from pointer_tsp.problem.registry import PROBLEMS
from pointer_tsp.problem.windows import distances_among, lateness
from pointer_tsp.problems.windows.areas import backwards, cut_area, table_of
from pointer_tsp.problems.windows.generators import GENERATORS, medium
from pointer_tsp.problems.windows.labeller import complete, label
from pointer_tsp.problems.windows.mask import JUST_LATE, join_slack
from pointer_tsp.problems.windows.narrowing import narrowed
from pointer_tsp.problems.windows.rivals import RIVALS, new_workspace
from pointer_tsp.problems.windows.state import WindowsState
from pointer_tsp.problems.windows.table import CLOSES, OPENS
from tests.support import length, tiny_flags


def in_time(points, tour):
    now = points[0, 2]
    for a, b in pairwise([*tour, 0]):
        now = max(now + math.dist(points[a, :2], points[b, :2]), points[b, 2])
        if now > points[b, 3] + 1e-9:
            return False
    return tour[0] == 0


def tours_in_time(points):
    tours = ([0, *rest] for rest in permutations(range(1, len(points))))
    return [tour for tour in tours if in_time(points, tour)]


def instances(kind, count, size):
    rng = np.random.default_rng(0)
    return np.stack([GENERATORS[kind](rng, size) for _ in range(count)])


@pytest.mark.parametrize("kind", GENERATORS)
def test_each_instance_has_a_tour_in_time_and_its_label_is_the_shortest(kind):
    every = np.array([(0, *rest) for rest in permutations(range(1, 7))])
    for points in instances(kind, 4, 7):
        possible = tours_in_time(points)
        assert every[PROBLEMS["windows"].feasible(points[None], every)].tolist() == possible
        assert in_time(points, tour := label(points))
        assert length(points[:, :2], tour) == pytest.approx(
            min(length(points[:, :2], t) for t in possible)
        )


def test_more_effort_gives_a_label_that_is_never_longer_and_sometimes_shorter():
    gains = []
    for points in instances("easy", 6, 40):
        reference = label(points, 3)
        assert in_time(points, reference)
        gains.append(length(points[:, :2], label(points)) - length(points[:, :2], reference))
    assert min(gains) > -1e-9
    assert max(gains) > 1e-3


@pytest.mark.parametrize("kind", ["easy", "medium", "hard"])
def test_the_mask_lets_every_tour_in_time_through_in_any_order_of_its_edges(kind):
    rng = np.random.default_rng(1)
    for points in instances(kind, 5, 7):
        for tour in tours_in_time(points)[:20]:
            state, edges = WindowsState.of(points), np.column_stack([tour, np.roll(tour, -1)])
            for some in np.split(rng.permutation(edges)[:-1], 2):
                state.observe()
                assert state.fix(some).all()
            assert in_time(points, state.tour())


def test_the_mask_bars_a_join_that_shuts_a_third_stop_out():
    points = np.array([[0, 0, 0, 99], [1, 0, 0, 2], [2, 0, 9, 12], [1, 1, 4, 6], [2, 1, 20, 30.0]])
    state = WindowsState.of(points)
    assert {1, 2} not in list(map(set, state.observe().ends.tolist()))
    assert state.fix(np.array([[0, 1], [1, 2], [1, 3]])).tolist() == [True, False, True]


def test_the_mask_bars_a_join_after_which_stops_fit_in_pairs_but_not_together():
    """By way of stop 1, the vehicle is in time for any one of stops 2 and 3, but not for both."""
    points = np.array([[0, 0, 0, 99], [0, 1, 0, 9], [1, 0, 0, 3.5], [-1, 0, 0, 3.5], [0, 2, 0, 20]])
    table, mate = table_of(points), np.arange(5)
    slack = join_slack(table, mate, distances_among(table), 0, 1, -np.inf, new_workspace())[0]
    assert slack == JUST_LATE
    assert tours_in_time(points)
    assert all(tour[1] != 1 for tour in tours_in_time(points))


def tight_instances(count, size):
    """Many of their joins doom the tour, and some of them have no tour in time at all."""
    rng = np.random.default_rng(4)
    opens = rng.uniform(0, 0.3 * size, (count, size))
    closes = opens + rng.uniform(0.5, 2, (count, size))
    opens[:, 0], closes[:, 0] = 0, 0.6 * size
    return np.dstack([rng.uniform(size=(count, size, 2)), opens, closes])


def edges_of(tour):
    return set(map(frozenset, pairwise([*tour, 0])))


def test_where_all_other_fragments_are_rivals_the_mask_is_exact():
    rng, verdicts = np.random.default_rng(5), []
    for points in tight_instances(60, RIVALS + 2):
        tours, state = list(map(edges_of, tours_in_time(points))), WindowsState.of(points)
        while tours and state.edges_left:
            graph = state.observe()
            offered = set(map(frozenset, state.ends[graph.ends].tolist()))
            for a, b in combinations(state.ends.tolist(), 2):
                if state.partial.mate[a] != b:
                    verdicts.append({a, b} in offered)
                    assert verdicts[-1] == any({a, b} in tour for tour in tours)
            edge = state.ends[rng.choice(graph.ends)]
            state.fix(edge[None])
            tours = [tour for tour in tours if set(edge) in tour]
    assert min(verdicts.count(True), verdicts.count(False)) > 100


def test_narrowing_spreads_along_a_forced_order():
    points = np.array([[0, 0, 0, 99], [1, 0, 2, 3], [2, 0, 2.5, 4], [3, 0, 3.5, 4.5]])
    table = table_of(points)
    windows = narrowed(table, np.arange(4), distances_among(table))[1:, [OPENS, CLOSES]]
    assert windows == pytest.approx(np.array([[2, 2.5], [3, 3.5], [4, 4.5]]))


def test_narrowed_windows_have_the_same_tours_in_time():
    changed = 0
    for points in tight_instances(40, 6):
        table = table_of(points)
        narrow = narrowed(table, np.arange(6), distances_among(table))
        assert tours_in_time(narrow[:, :4]) == tours_in_time(points)
        changed += not np.array_equal(narrow, table)
    assert changed > 20


@pytest.mark.parametrize("kind", ["easy", "medium", "hard"])
def test_the_mask_lets_the_label_of_each_training_state_through(kind):
    rng = np.random.default_rng(6)
    for points in instances(kind, 2, 40):
        for state, cycle in WindowsState.training_states(points, label(points), rng):
            for edge in rng.permutation(state.missing_edges(cycle))[:-1]:
                assert not state.observe().feature("is_late").any()
                state.fix(edge[None])


def test_an_instance_with_no_tour_in_time_still_gets_a_whole_tour():
    points = instances("medium", 3, 30)
    points[:, 1:, 2:] /= 6
    result = pointer_tsp.load(model="windows").decode(points)
    assert np.array_equal(np.sort(result.tours), np.tile(np.arange(30), (3, 1)))
    assert np.isnan(result.lengths).all()


@pytest.mark.parametrize(("kind", "size"), [("medium", 40), ("hard", 100)])
def test_the_shipped_models_greedy_tours_are_seldom_late(kind, size):
    points = instances(kind, 200, size)
    tours = pointer_tsp.load(model="windows").decode(points).tours
    assert np.mean(list(map(in_time, points, tours))) > 0.98


def test_an_areas_fragments_are_in_time_just_when_their_cities_are():
    rng = np.random.default_rng(2)
    points = instances("easy", 1, 60)[0]
    table, tour = table_of(points), label(points)
    mates = np.arange(60)
    assert (
        lateness(
            distances_among(table), backwards(table)[:, 2:5].copy(), mates, np.roll(tour[::-1], 1)
        )
        < 1e-9
    )
    for place in range(0, 60, 6):
        area, mate, cities = cut_area(table, distances_among(table), tour, place, rng)
        cycle = complete(area, mate, rng.permutation(len(mate))).tolist()
        rebuilt, previous = [], None
        for node in cycle:
            if previous is not None and mate[node] == previous:
                first, last = (tour.tolist().index(cities[k]) for k in sorted((node, previous)))
                inner = np.roll(tour, -first)[1 : (last - first) % 60].tolist()
                rebuilt += inner if previous < node else inner[::-1]
            rebuilt, previous = [*rebuilt, cities[node]], node
        rebuilt = np.roll(rebuilt, -rebuilt.index(0))
        assert in_time(points, rebuilt)
        assert length(points[:, :2], rebuilt) < 1.1 * length(points[:, :2], tour)


@pytest.mark.parametrize("decode", ["greedy", "sample", "beam", "reconstruct"])
def test_the_shipped_model_is_near_the_optimum(decode):
    points = instances("medium", 6, 8)
    settings = {"time_limit": 0.05} if decode == "reconstruct" else {}
    tours = pointer_tsp.load(model="windows").decode(points, decode=decode, **settings).tours
    gaps = [
        length(x[:, :2], tour) / min(length(x[:, :2], t) for t in tours_in_time(x))
        for x, tour in zip(points, tours, strict=True)
        if in_time(x, tour)
    ]
    assert len(gaps) >= 5
    assert np.mean(gaps) < 1.03


def test_solve_can_leave_a_plan_to_the_network_alone():
    points = medium(np.random.default_rng(3), 20)
    stops = [dict(zip(("x", "y", "open", "close"), row, strict=True)) for row in points.tolist()]
    plan = pointer_tsp.solve(stops, polish=False, work_limit=0.3)
    assert plan.method == "network: reconstruction"
    assert in_time(points, plan.tour)
    assert plan.length < 1.03 * length(points[:, :2], label(points))


def test_a_set_of_mixed_sizes_is_stored_whole():
    rng = np.random.default_rng(0)
    made = [medium(rng, size) for size in (9, 4, 6, 9)]
    rows = [Row(points, label(points)) for points in made]
    write_set("a.npz", by_size(PROBLEMS["windows"], rows))
    groups = read_set("a.npz")
    assert {group.problem.name for group in groups} == {"windows"}
    for found, row in zip(as_rows(groups), rows, strict=True):
        assert np.array_equal(found.points, row.points)
        assert np.array_equal(found.tour, row.tour)


def test_it_is_generated_trained_and_scored_without_its_late_tours(capsys):
    assert (
        main(
            [
                "generate",
                "--distribution=medium",
                "--output=a.npz",
                "--max_data_length=12",
                "--test_num=24",
            ]
        )
        == 0
    )
    stored = dict(np.load("a.npz"))
    stored["time_windows"][:2, 1] = 0  # the mask leaves few tours late, so two cannot be in time
    np.savez("a.npz", **stored)
    test = ["--test_data=a.npz", "--test_num=24", "--json", "--tours_out=tours.npy"]
    capsys.readouterr()
    assert main([*tiny_flags(model="windows", max_step=3), *test]) == 0
    result = json.loads(capsys.readouterr().out)
    points = np.concatenate([stored["locs"], stored["time_windows"]], axis=-1, dtype=float)
    lengths = [
        length(x[:, :2], t)
        for x, t in zip(points, np.load("tours.npy"), strict=True)
        if in_time(x, t)
    ]
    assert 0 < result["late"] == 24 - len(lengths)
    assert result["length"] == pytest.approx(np.mean(lengths))
    assert "late" in EventAccumulator("run/validation").Reload().Tags()["tensors"]
