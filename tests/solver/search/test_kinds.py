"""Strokes, missing roads, duplicates, other metrics and huge distances, against brute force."""

import csv
import itertools
import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pointer_tsp.solver.writing.json_result import format_json
from pointer_tsp.solver.writing.outputs import write_solution
from pointer_tsp.support.deadline import Deadline, WorkLimit
from pointer_tsp.support.errors import InputError
from tests.support import read_instance, read_with, solve_instance

SEEDS = st.integers(0, 9999)
ENDS = st.sampled_from(
    [{}, {"start": 1}, {"open_path": True}, {"start": 1, "open_path": True}, {"start": 1, "end": 0}]
)


def solve(source, ends=(), **options):
    return solve_instance(read_with(source, **options), time_limit=120, **dict(ends))


def is_closed(ends):
    return not ("end" in ends or "open_path" in ends)


def orders(size, ends):
    for order in itertools.permutations(range(size)):
        if ends.get("start", order[0]) == order[0] and ends.get("end", order[-1]) == order[-1]:
            yield order


def cost(matrix, order, ends):
    stops = [*order, order[0]] if is_closed(ends) else order
    return sum(matrix[a][b] for a, b in itertools.pairwise(stops))


def optimum(matrix, ends):
    return min(cost(matrix, order, ends) for order in orders(len(matrix), ends))


def pen_up(strokes, order, turns, ends):
    drawn = [
        strokes[k][::-1] if turned else strokes[k] for k, turned in zip(order, turns, strict=True)
    ]
    drawn += drawn[:1] if is_closed(ends) else []
    return sum(math.dist(a[1], b[0]) for a, b in itertools.pairwise(drawn))


def save_strokes(strokes, path):
    np.savetxt(path, np.reshape(strokes, (-1, 4)), header="x1 y1 x2 y2")
    return path


@given(st.integers(2, 5), SEEDS, ENDS)
def test_strokes_are_drawn_whole_in_the_best_order_and_directions(
    tmp_path_factory, size, seed, ends
):
    strokes = np.random.default_rng(seed).integers(9, size=(size, 2, 2)).tolist()
    solution = solve(save_strokes(strokes, tmp_path_factory.getbasetemp() / "pen.txt"), ends)
    best = min(
        pen_up(strokes, order, turns, ends)
        for order in orders(size, ends)
        for turns in itertools.product([False, True], repeat=size)
        if not ("start" in ends and turns[0]) and not ("end" in ends and turns[-1])
    )
    assert tuple(solution.tour) in orders(size, ends)
    assert pen_up(strokes, solution.tour, solution.reversed, ends) == pytest.approx(best)
    assert (solution.length, solution.optimal) == (pytest.approx(best), True)


@pytest.mark.parametrize(("size", "seconds"), [(1, 1), (1500, 1e-9), (1500, 0.3)])
def test_any_number_of_strokes_is_drawn_whole(size, seconds):
    strokes = np.random.default_rng(0).uniform(size=(size, 2, 2)).tolist()
    solution = solve_instance(read_instance(save_strokes(strokes, "pen.txt")), time_limit=seconds)
    assert sorted(solution.tour) == list(range(size))
    assert solution.length == pytest.approx(pen_up(strokes, solution.tour, solution.reversed, {}))


def test_a_lone_stroke_may_be_both_ends_of_a_path():
    ends = {"start": 0, "end": 0, "open_path": True}
    solution = solve(save_strokes([[(0, 0), (3, 4)]], "pen.txt"), ends)
    assert (solution.reversed, solution.length, solution.closed) == ([False], 0, False)


def test_the_outputs_of_strokes_give_order_directions_and_travel():
    Path("pen.csv").write_text("name,x1,y1,x2,y2\nA,0,0,4,0\nB,0,9,4,9\nC,0,3,4,3\n")
    solution = solve("pen.csv", {"start": 0, "open_path": True})
    answer = json.loads(format_json(solution))
    assert (answer["tour"], answer["reversed"]) == (["A", "C", "B"], [False, True, False])
    assert (answer["pen_up"], answer["pen_down"]) == (9, 12)
    write_solution(Path("out.csv"), solution)
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert [(row["name"], row["reversed"], row["running_pen_up"]) for row in rows] == [
        ("A", "false", "3"),
        ("C", "true", "9"),
        ("B", "false", "9"),
    ]


@given(st.integers(3, 7), SEEDS, ENDS, st.booleans())
def test_missing_roads_are_avoided_or_there_is_no_tour(size, seed, ends, symmetric):
    rng = np.random.default_rng(seed)
    matrix = np.where(rng.random((size, size)) < 0.35, np.inf, rng.uniform(1, 9, (size, size)))
    matrix = np.maximum(np.triu(matrix), np.triu(matrix).T) if symmetric else matrix
    if (best := optimum(matrix.tolist(), ends)) == math.inf:
        with pytest.raises(InputError, match="missing road"):
            solve(matrix, ends)
    else:
        solution = solve(matrix, ends)
        assert cost(matrix, solution.tour, ends) == pytest.approx(best)
        assert (solution.length, solution.optimal) == (pytest.approx(best), True)
        assert "Infinity" not in format_json(solution)


@pytest.mark.parametrize(
    ("cut", "message"),
    [
        (np.s_[:, 3], "'3' cannot be reached$"),
        (np.s_[2:4], "'2' and '3' cannot be left$"),
        (np.s_[:3, 3:], "'3', '4' and '5' cannot be reached from '0'"),
    ],
)
def test_stops_that_cannot_be_reached_or_left_are_named(cut, message):
    matrix = np.ones((6, 6))
    matrix[cut] = np.inf
    with pytest.raises(InputError, match=message):
        solve(matrix)


@given(
    st.integers(5, 7), SEEDS, ENDS, st.sampled_from([10**9, 10**14, 10**15 - 100]), st.booleans()
)
def test_huge_distances_get_a_true_proof_or_none(size, seed, ends, base, clustered):
    rng = np.random.default_rng(seed)
    half, side = np.triu(rng.integers(100, size=(size, size)), 1), np.arange(size) % 2
    far = np.not_equal.outer(side, side) if clustered else 1 - np.eye(size, dtype=int)
    matrix = (half + half.T + base * far).tolist()
    solution, best = solve(matrix, ends), optimum(matrix, ends)
    assert solution.lower_bound <= best <= solution.length == cost(matrix, solution.tour, ends)
    assert solution.length == best if solution.optimal else "Not proven" in solution.notes[-1]
    assert solution.optimal or clustered


@given(st.integers(5, 7), SEEDS, st.booleans())
def test_a_huge_cost_among_fractions_hides_no_shorter_tour(size, seed, everywhere):
    matrix = np.random.default_rng(seed).integers(800, size=(size, size)) / 8
    matrix[np.s_[:] if everywhere else np.s_[:, 2]] += 1e14  # eighths stay exact
    solution, best = solve(matrix, zeros="cost"), optimum(matrix.tolist(), {})
    assert solution.lower_bound <= best == solution.length
    assert "Not proven" in solution.notes[-1]


def test_a_length_past_what_a_float_can_hold_is_exact():
    matrix = np.full((11, 11), 10**15 - 1)
    assert solve(matrix).length == 11 * (10**15 - 1)


@pytest.mark.parametrize("ends", [{}, {"start": 0, "end": 6}, {"start": 0, "end": 1}])
def test_many_parcels_at_few_addresses_cost_what_the_addresses_do(ends, monkeypatch):
    monkeypatch.setattr("pointer_tsp.solver.search.tour_search.MAX_QUICK_PROOF_SECONDS", 0)
    places = np.random.default_rng(1).integers(999, size=(6, 2))
    roads, address = np.abs(places[:, None] - places).sum(axis=-1), np.arange(72) % 6
    solution = solve(roads[address][:, address], ends)
    (merged,) = (stage for stage in solution.stages if "duplicates" in stage.method)
    assert merged.length >= solution.length == cost(roads, address[solution.order], ends)
    assert merged.length <= optimum(roads, ends if ends.get("end") == 1 else {})
    assert ends.get("end", solution.tour[-1]) == solution.tour[-1]


@pytest.mark.parametrize("repeated", [0, 1])
def test_a_duplicate_takes_no_time_from_the_bound(repeated, monkeypatch):
    allowed, points = [], np.random.default_rng(0).uniform(size=(1000, 2))
    monkeypatch.setattr(
        "pointer_tsp.solver.search.running.PausableClock", lambda s, _: WorkLimit(s, Deadline())
    )
    monkeypatch.setattr(
        "pointer_tsp.classical.bounds.bound.held_karp", lambda _, part: allowed.append(part.left)
    )
    solve_instance(read_instance(np.vstack([points, points[:repeated]])), time_limit=0.5)
    assert allowed == [pytest.approx(0.05)]


@pytest.mark.parametrize("axes", [2, 3])
@pytest.mark.parametrize(("metric", "norm"), [("", 2), ("manhattan", 1), ("chebyshev", np.inf)])
def test_metrics_in_the_plane_and_in_space(axes, metric, norm):
    points = np.random.default_rng(0).uniform(size=(7, axes))
    matrix = np.linalg.norm(points[:, None] - points, norm, axis=-1).tolist()
    assert solve(points, kind="points", metric=metric).length == pytest.approx(optimum(matrix, {}))


def test_a_large_instance_in_space():
    points = np.random.default_rng(0).uniform(size=(2600, 3))
    solution = solve_instance(read_with(points, kind="points"), time_limit=0.3)
    path = points[solution.order]
    assert solution.length == pytest.approx(
        np.linalg.norm(path - np.roll(path, 1, 0), axis=1).sum()
    )


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("name,x,y\nA,0,0\nB,1,0\nC,1,1\nFar,900,0\nD,0,1\nE,2,2", "to and from stop 'Far'"),
        (
            "EDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 .1 0\n3 0 .1",
            "Rounding has erased",
        ),
        (
            "TYPE: ATSP\nDIMENSION: 3\nEDGE_WEIGHT_TYPE: EXPLICIT\n"
            "EDGE_WEIGHT_FORMAT: FULL_MATRIX\nEDGE_WEIGHT_SECTION\n0 0 0 5 0 0 6 7 0",
            "triangle of zeros",
        ),
        ("EDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 9 0\n3 0 9", None),
    ],
)
def test_a_result_that_is_surely_unwanted_gets_a_note(text, note):
    Path("in.txt").write_text(text)
    notes = solve("in.txt").notes
    assert note in notes[0] if note else not notes
