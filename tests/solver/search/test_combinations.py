"""Random combinations of instances and settings, each checked against a measure of its own.

Run this file with NUMBA_BOUNDSCHECK=1 too: without it, a wrong index may go unnoticed. To search
further, set COMBINATIONS to how many times as many cases to draw.
"""

import math
import os
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, permutations, product
from pathlib import Path

import numpy as np
import pytest

import pointer_tsp
from pointer_tsp import InputError, RunError
from pointer_tsp.classical.search import candidates, evolution, polish, regions
from pointer_tsp.solver.search import guide, tour_search

TIMES = int(os.environ.get("COMBINATIONS", "1"))
AMPLE = 120  # seconds, for searches that end by themselves
MAX_BRUTE = 8  # cities


def pick(rng, *options):
    return options[rng.integers(len(options))]


@dataclass(frozen=True)
class Case:
    """If there are `strokes`, rows 2k and 2k + 1 of the `costs` are the ends of stroke k."""

    source: object
    costs: np.ndarray
    settings: dict
    first_id: int = 0
    fixed: tuple = ()
    strokes: bool = False
    start: int | None = None
    end: int | None = None
    open: bool = False

    @property
    def size(self):
        return len(self.costs) // (1 + self.strokes)

    @property
    def closed(self):
        return not self.open and self.end in (None, self.start)


# Instances. Each kind takes `places`, which gives cities that are duplicates the same number.


def differences(points):
    return points[:, None] - points


def nearest_whole(values):
    return np.floor(values + 0.5)


def coordinates(rng, places, axes=2):
    shape = len(places), axes
    line = rng.integers(300, size=(len(places), 1)) * np.arange(axes)
    return pick(rng, rng.uniform(0, 99, shape), 7.0 * rng.integers(4, size=shape), line)[places]


def angles(degrees):
    """Between places on a sphere."""
    latitude, longitude = np.radians(degrees.T)
    flat = np.cos(latitude)
    unit = np.column_stack([flat * np.cos(longitude), flat * np.sin(longitude), np.sin(latitude)])
    return 2 * np.arcsin(np.linalg.norm(differences(unit), axis=-1) / 2)


def points(rng, places):
    data = coordinates(rng, places, pick(rng, 2, 2, 2, 3)) * pick(rng, 1, 1e-6, 1e6)
    metric, norm = pick(
        rng, ("euclidean", 2), ("euclidean", 2), ("manhattan", 1), ("chebyshev", np.inf)
    )
    costs = np.linalg.norm(differences(data), norm, axis=-1)
    return Case(data, costs, {"input_kind": "points", "metric": metric})


def globe(rng, places):
    centre = pick(rng, (48, 11), (0, 180), (-84, 0))
    data = (centre + rng.uniform(-5, 5, (len(places), 2)))[places]
    return Case(data, 6371.0088 * angles(data), {"input_kind": "latlon"})


def costs_of(rng, places, symmetric, missing):
    shape = len(places), len(places)
    costs = pick(rng, rng.uniform(1, 9, shape), *(rng.integers(1, k, shape) for k in (4, 999)))
    costs = np.where(rng.random(shape) < missing, np.inf, costs)
    costs = np.triu(costs) + np.triu(costs).T if symmetric else costs
    np.fill_diagonal(costs, 0)
    return costs[np.ix_(places, places)]


def matrix(rng, places):
    costs = costs_of(rng, places, symmetric=rng.random() < 0.5, missing=pick(rng, 0, 0, 0.3))
    return Case(costs, costs, {"input_kind": "matrix"})


def strokes(rng, places):
    ends = coordinates(rng, np.column_stack([2 * places, 2 * places + 1]).ravel())
    np.savetxt("strokes.txt", ends.reshape(-1, 4), header="x1 y1 x2 y2")
    return Case("strokes.txt", np.linalg.norm(differences(ends), axis=-1), {}, strokes=True)


TSPLIB_METRICS = {
    "EUC_2D": lambda d: nearest_whole(np.sqrt((d * d).sum(axis=-1))),
    "EUC_3D": lambda d: nearest_whole(np.sqrt((d * d).sum(axis=-1))),
    "CEIL_2D": lambda d: np.ceil(np.sqrt((d * d).sum(axis=-1))),
    "ATT": lambda d: np.ceil(np.sqrt((d * d).sum(axis=-1) / 10)),
    "MAN_2D": lambda d: nearest_whole(abs(d).sum(axis=-1)),
    "MAX_2D": lambda d: nearest_whole(abs(d).max(axis=-1)),
}


def tsplib(rng, places, metric=None):
    """With fixed edges: some or all of one tour's, and in a small instance perhaps any others."""
    size = len(places)
    metric = metric or pick(rng, *TSPLIB_METRICS, "EUC_2D", "GEO", "EXPLICIT", "EXPLICIT")
    tour, share = rng.permutation(size).tolist(), pick(rng, 0, 0.2, 0.2, 0.5, 0.9)
    lines = [f"DIMENSION: {size}", f"EDGE_WEIGHT_TYPE: {metric}"]
    if metric == "EXPLICIT":
        costs = costs_of(rng, places, symmetric=rng.random() < 0.8, missing=pick(rng, 0, 0, 0.2))
        if size > MAX_BRUTE:  # so that the fixed edges leave a tour
            costs[tour, np.roll(tour, 1)] = costs[np.roll(tour, 1), tour] = 9
        lines += ["EDGE_WEIGHT_FORMAT: FULL_MATRIX", "EDGE_WEIGHT_SECTION", *costs.ravel()]
    else:
        if metric == "GEO":  # whole degrees, which TSPLIB converts with a short pi
            data = rng.integers(60, size=(size, 2))[places]
            costs = np.floor(6378.388 * angles(data * 3.141592 / np.pi) + 1) - np.eye(size)
        else:
            data = coordinates(rng, places, 3 if metric == "EUC_3D" else 2)
            costs = TSPLIB_METRICS[metric](differences(data))
        rows = [" ".join(map(str, [k + 1, *row])) for k, row in enumerate(data.tolist())]
        lines += ["NODE_COORD_SECTION", *rows]
    fixed = [(a, b) for a, b in pairwise([*tour, tour[0]]) if a != b and rng.random() < share]
    if 1 < size <= MAX_BRUTE and rng.random() < 0.2:
        fixed.append(tuple(rng.choice(size, 2, replace=False).tolist()))
    lines += ["FIXED_EDGES_SECTION", *(f"{a + 1} {b + 1}" for a, b in fixed), -1]
    Path("cities.tsp").write_text("\n".join(map(str, lines)))
    case = Case("cities.tsp", costs, {}, first_id=1, fixed=tuple(fixed))
    ends_are_free = (tour[-1], tour[0]) not in fixed
    return replace(case, start=tour[0], end=tour[-1]) if ends_are_free else case


def draw_case(rng, size, kind=None):
    kind = kind or pick(rng, points, points, globe, matrix, matrix, strokes, tsplib, tsplib, tsplib)
    size = (size + 2) // 2 if kind is strokes else size
    case = kind(rng, rng.integers(size, size=size) if rng.random() < 0.3 else np.arange(size))
    start, end = rng.integers(size, size=2).tolist()
    if size > MAX_BRUTE and case.fixed:  # only ends that are known to leave a tour
        if case.start is None:
            return case
        start, end = case.start, case.end
    return replace(
        case, start=pick(rng, None, start), end=pick(rng, None, None, end), open=rng.random() < 0.3
    )


# Settings.


def draw_settings(rng, small):
    settings = {"random_seed": int(rng.integers(99)), "polish": rng.random() < 0.6}
    if rng.random() < 0.25:
        settings["network"] = False
    else:
        settings["decode"] = pick(rng, None, None, "greedy", "sample", "beam", "reconstruct")
        settings["width"] = pick(rng, 1, 3) if settings["decode"] in ("sample", "beam") else None
        settings["augment"] = pick(rng, None, None, 3)
        settings["fix_share"] = pick(rng, None, None, 0.4, 1.0)
    ends_itself = settings["polish"] or settings.get("decode") in ("greedy", "sample", "beam")
    if small and ends_itself and settings.get("decode") != "reconstruct" and rng.random() < 0.7:
        settings |= {"time_limit": AMPLE, "exact": rng.random() < 0.4}
    elif rng.random() < 0.25:
        settings |= {"time_limit": pick(rng, 1e-6, 0.1), "exact": rng.random() < 0.5}
    else:
        settings["work_limit"] = 0.03 if small and rng.random() < 0.5 else 0.15
    return {name: value for name, value in settings.items() if value is not None}


# The independent answers.


def lengths(case, orders, turns=None):
    """Of orders (count, size). `turns` says which strokes are drawn backwards."""
    arriving = leaving = orders
    if case.strokes:
        arriving = 2 * orders + turns
        leaving = arriving ^ 1
    legs = case.costs[leaving, np.roll(arriving, -1, axis=1)]
    return (legs if case.closed else legs[:, :-1]).sum(axis=1)


def allowed(case, orders, turns=None):
    """Which orders have the ends and the fixed edges. A stroke that is named is drawn forwards."""
    fine = np.ones(len(orders), bool)
    for place, city in ((0, case.start), (-1, None if case.closed else case.end)):
        if city is not None:
            fine &= orders[:, place] == city
            fine &= ~turns[:, place] if case.strokes else True
    places = np.argsort(orders, axis=1)
    for a, b in case.fixed:
        apart = abs(places[:, a] - places[:, b])
        fine &= (apart == 1) | (case.closed & (apart == case.size - 1))
    return fine


def brute_force(case):
    """Infinite if there is no tour."""
    orders, turns = np.array(list(permutations(range(case.size)))), None
    if case.strokes:
        turns = np.array(list(product([False, True], repeat=case.size)))
        orders, turns = orders.repeat(len(turns), axis=0), np.tile(turns, (len(orders), 1))
    return lengths(case, orders, turns)[allowed(case, orders, turns)].min(initial=np.inf)


def documented_refusal(case):
    if case.open and case.size > 1 and case.start is not None and case.start == case.end:
        return "--open"
    if case.fixed and not np.array_equal(case.costs, case.costs.T):
        return "asymmetric"
    return None


def solve(case, settings):
    ends = {"start": case.start, "end": case.end}
    ids = {name: row + case.first_id for name, row in ends.items() if row is not None}
    return pointer_tsp.solve(case.source, open=case.open, **ids, **case.settings, **settings)


def check(case, settings):
    print(case, settings)  # shown if the test fails
    small = case.size <= MAX_BRUTE
    best = brute_force(case) if small else None
    thorough = settings.get("time_limit") == AMPLE and (settings["polish"] or settings["exact"])
    if refusal := documented_refusal(case):
        with pytest.raises(InputError, match=refusal):
            solve(case, settings)
        return
    if best == math.inf:  # only a proof tells a tour that does not exist from one not found
        refusals = InputError if thorough else (InputError, RunError)
        with pytest.raises(refusals, match=r"fixed edges|missing road"):
            solve(case, settings)
        return
    try:
        solution = solve(case, settings)
    except RunError as error:
        assert not thorough and np.isinf(case.costs).any() and "missing road" in str(error)
        return

    order = np.array([solution.tour]) - case.first_id
    turns = np.array([solution.reversed]) if case.strokes else None
    assert sorted(order[0]) == list(range(case.size))
    assert solution.closed == case.closed
    assert allowed(case, order, turns).all()
    length = lengths(case, order, turns)[0]
    assert solution.length == pytest.approx(length, rel=1e-9, abs=0)
    assert solution.stages[-1].length == pytest.approx(length, rel=1e-9, abs=0)
    assert length < math.inf
    assert (solution.lower_bound or 0) <= (best if small else length) * (1 + 1e-9)
    assert solution.optimal or not thorough
    searched = settings["polish"] and settings.get("time_limit", AMPLE) == AMPLE
    if small and (solution.optimal or searched):
        assert length == pytest.approx(best, rel=2e-9, abs=0)
    if settings.get("network") is False:
        assert "network" not in solution.method


@pytest.mark.parametrize("seed", range(160 * TIMES))
def test_small_instances_agree_with_brute_force(monkeypatch, seed):
    if seed % 2:  # the search that follows a quick proof, if that fails
        monkeypatch.setattr(tour_search, "MAX_QUICK_PROOF_SECONDS", 0)
    rng = np.random.default_rng([0, seed])
    size = pick(rng, 1, 2, 3, 4, 5, 5, 6, 6, 7, 7, 8, 8)  # the search begins at 5
    check(draw_case(rng, size), draw_settings(rng, small=True))


@pytest.mark.parametrize("seed", range(30 * TIMES))
def test_so_they_do_from_a_given_tour(monkeypatch, seed):
    if seed % 2:
        monkeypatch.setattr(tour_search, "MAX_QUICK_PROOF_SECONDS", 0)
    rng = np.random.default_rng([3, seed])
    case = draw_case(rng, int(rng.integers(1, MAX_BRUTE + 1)), pick(rng, points, matrix, tsplib))
    np.savetxt("given.txt", rng.permutation(case.size) + case.first_id, "%d")
    limit = pick(rng, {"time_limit": AMPLE}, {"work_limit": 0.03})
    check(case, {"tour": "given.txt", "polish": True, "network": False, **limit})


@pytest.mark.parametrize("seed", range(5 * TIMES))
@pytest.mark.parametrize(
    "kind", [partial(tsplib, metric="EUC_2D"), matrix], ids=["plane", "matrix"]
)
def test_so_they_do_on_tensorflow(kind, seed):
    """One network after the other, as each change of network takes seconds to trace."""
    rng = np.random.default_rng([1, seed])
    case = draw_case(rng, int(rng.integers(5, MAX_BRUTE + 1)), kind)
    decoder = pick(rng, {"decode": "greedy"}, {"decode": "beam", "width": 2})
    check(case, {"engine": "tensorflow", "polish": True, "time_limit": AMPLE, **decoder})


@pytest.mark.parametrize("seed", range(24 * TIMES))
def test_larger_instances_get_a_valid_tour_and_its_length(monkeypatch, seed):
    monkeypatch.setattr(tour_search, "MAX_QUICK_PROOF_SECONDS", 0)  # these are for the search
    if seed % 3:
        monkeypatch.setattr(evolution, "MIN_SEEDED", 15)
        monkeypatch.setattr(evolution, "MAX_GUIDE_SHARE", 100)
        monkeypatch.setattr(guide, "MIN_SEEDED", 15)
    if seed % 4 == 1:  # region by region
        monkeypatch.setattr(polish, "NODES_PER_TOUR", 0)
        monkeypatch.setattr(polish, "MAX_REGION", 60)
    if seed % 2:  # the search that thousands of cities get
        monkeypatch.setattr(polish, "MAX_SMALL", 20)
        monkeypatch.setattr(polish, "MIN_REGION", 20)
        monkeypatch.setattr(regions, "REGION", 25)
        monkeypatch.setattr(candidates, "MAX_PLANAR_MATRIX", 40)
        monkeypatch.setattr(candidates, "MAX_MATRIX", 40)
        monkeypatch.setattr(regions, "MAX_STRETCH", 120)
    rng = np.random.default_rng([2, seed])
    check(draw_case(rng, int(rng.integers(30, 201))), draw_settings(rng, small=False))
