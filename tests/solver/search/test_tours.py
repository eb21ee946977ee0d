import itertools
import os
import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pointer_tsp.classical.search import polish as polish_module
from pointer_tsp.classical.search import restarts
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import Instance
from pointer_tsp.problem.projection import plane_of
from pointer_tsp.solver.reading.tour_file import read_tour
from pointer_tsp.solver.settings import default_time_limit
from pointer_tsp.support.errors import InputError
from tests.support import read_instance, solve_instance

AMPLE = 120  # seconds, for searches that end in a proof or with Ctrl-C, and never by the clock


def instance_of(data, metric=Metric.EUCLIDEAN, **fields):
    return Instance(metric, np.array(data, dtype=float), range(len(data)), **fields)


def scattered(size, seed=0):
    return instance_of(np.random.default_rng(seed).uniform(size=(size, 2)))


def matrix_of(instance):
    if instance.metric == Metric.MATRIX:
        return instance.data
    return np.linalg.norm(instance.data[:, None] - instance.data, axis=-1)


def lengths_of(matrix, orders, closed):
    legs = matrix[orders, np.roll(orders, -1, axis=-1)]
    return (legs if closed else legs[..., :-1]).sum(axis=-1)


def has_edge(orders, edge, closed):
    a, b = (np.argmax(orders == city, axis=-1) for city in edge)
    return np.isin(abs(a - b), (1, orders.shape[-1] - 1) if closed else (1,))


class SortingNetwork:
    """Stands in for the network: first the points as they come, then sorted by x."""

    scores_edges = False

    def __init__(self, seconds=0.0, orders=2, then=None):
        self.seconds, self.orders, self.then, self.prepared = seconds, orders, then, False

    def seconds_needed(self, size):
        return self.seconds

    def prepare(self, size):
        self.prepared = True

    def paths(self, points, closed, deadline):
        rows = np.arange(len(points))
        by_x = np.argsort(points[:, 0])
        if not closed:
            by_x = np.r_[0, 1 + np.argsort(points[1:-1, 0]), rows[-1]]
        yield from [("network: greedy", rows), ("network: reconstruction", by_x)][: self.orders]
        if self.then:
            raise self.then


@st.composite
def requests(draw):
    size, rng = draw(st.integers(1, 7)), np.random.default_rng(draw(st.integers(0, 999)))
    kind = draw(st.sampled_from(["plane", "grid", "symmetric", "asymmetric"]))
    matrix = rng.integers(0, 50, (size, size)) * (1 - np.eye(size))
    instance = {
        "plane": instance_of(rng.uniform(size=(size, 2))),
        "grid": instance_of(rng.integers(3, size=(size, 2))),
        "symmetric": instance_of(matrix + matrix.T, Metric.MATRIX),
        "asymmetric": instance_of(matrix, Metric.MATRIX),
    }[kind]
    feasible = rng.permutation(size).tolist()
    if kind != "asymmetric":
        edges = tuple(edge for edge in itertools.pairwise(feasible) if rng.random() < 0.3)
        instance = replace(instance, fixed_edges=edges)
    start = feasible[0] if draw(st.booleans()) else None
    end = feasible[-1] if draw(st.booleans()) else None
    return instance, {"start": start, "end": end, "open_path": draw(st.booleans())}


@pytest.mark.parametrize("polish", [True, False])
@pytest.mark.parametrize("network", [None, SortingNetwork()])
@given(requests())
def test_every_kind_of_request_matches_brute_force(polish, network, case):
    instance, ends = case
    solution = solve_instance(
        instance, network=network, exact=True, polish=polish, time_limit=AMPLE, **ends
    )
    closed = not ends["open_path"] and ends["end"] in (None, ends["start"])
    orders = np.array(list(itertools.permutations(range(instance.size))))
    for position, city in ((0, ends["start"]), (-1, ends["end"])):
        orders = orders if city is None else orders[orders[:, position] == city]
    for edge in instance.fixed_edges:
        orders = orders[has_edge(orders, edge, closed)]
    assert solution.closed == closed
    assert solution.order.tolist() in orders.tolist()
    assert solution.length == pytest.approx(lengths_of(matrix_of(instance), orders, closed).min())
    assert solution.optimal
    assert solution.lower_bound == solution.length == solution.stages[-1].length


@pytest.mark.parametrize(
    ("points", "optimum"),
    [
        ([(3, 3)] * 30, 0),
        ([(x, 2 * x) for x in range(30)], 2 * 29 * 5**0.5),
        (list(itertools.product(range(6), range(6))), 36),
        ([(0, 0), (0, 1), (1, 1), (1, 0)] * 10, 4),
    ],
    ids=["all equal", "collinear", "grid", "duplicates"],
)
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-9, 0), (1000, -5e6)])
def test_degenerate_points_in_any_unit(points, optimum, scale, shift):
    shuffled = np.random.default_rng(0).permutation(np.array(points, float))
    solution = solve_instance(instance_of(shuffled * scale + shift), exact=True, time_limit=AMPLE)
    assert sorted(solution.order) == list(range(len(points)))
    assert solution.length == pytest.approx(optimum * scale, rel=1e-9, abs=0)
    assert solution.optimal


@pytest.mark.parametrize(
    ("file", "optimum"),
    [
        ("other_problems/br17.atsp", 39),
        ("other_problems/ftv33.atsp", 1286),
        ("tsplib/gr24.tsp", 1272),
        ("tsplib/ulysses22.tsp", 7013),
        ("tsplib/att48.tsp", 10628),
    ],
)
def test_published_optima_are_proven(public_data, file, optimum):
    solution = solve_instance(read_instance(public_data / file), exact=True, time_limit=AMPLE)
    assert (solution.length, solution.lower_bound, solution.optimal) == (optimum, optimum, True)


def test_a_tight_bound_ends_the_search_without_exact(public_data):
    solution = solve_instance(read_instance(public_data / "tsplib/berlin52.tsp"), time_limit=AMPLE)
    assert (solution.length, solution.optimal) == (7542, True)


def test_linhp318_keeps_its_fixed_edge(public_data):
    instance = read_instance(public_data / "tsplib/linhp318.tsp")
    solution = solve_instance(instance, time_limit=0.5, threads=2)
    assert has_edge(solution.order, instance.fixed_edges[0], closed=True)
    assert (solution.lower_bound or 0) <= 45214 <= solution.length


def test_a_given_tour_is_scored_as_it_is(public_data):
    instance = read_instance(public_data / "tsplib/eil51.tsp")
    optimal = read_tour(public_data / "tsplib/eil51.opt.tour", instance)
    for order in (np.roll(optimal, 7), np.arange(51)[::-1]):
        solution = solve_instance(instance, given=order, polish=False, time_limit=AMPLE)
        assert solution.order.tolist() == order.tolist()
        assert solution.method == "given: tour"
        assert 0.98 * 426 < solution.lower_bound <= 426


def test_a_given_tour_is_polished_and_the_network_is_left_alone():
    network, instance = SortingNetwork(), scattered(12)
    solution = solve_instance(instance, network=network, given=np.arange(12), exact=True)
    assert [stage.method for stage in solution.stages[:2]] == [
        "given: tour",
        "classical: branch and cut",
    ]
    assert solution.length < solution.stages[0].length
    assert not network.prepared


def test_without_polish_the_tour_is_the_networks_own():
    instance = scattered(40)
    solution = solve_instance(instance, network=SortingNetwork(), polish=False, time_limit=AMPLE)
    by_x = lengths_of(matrix_of(instance), np.argsort(instance.data[:, 0]), closed=True)
    assert solution.method == "network: greedy + network: reconstruction"
    assert solution.length == pytest.approx(by_x)
    assert solution.lower_bound < solution.length


@pytest.mark.parametrize("suffices", [True, False])
def test_a_small_instance_is_proven_unasked(suffices):
    network = SortingNetwork()
    solution = solve_instance(
        scattered(30), network=network, greedy_suffices=suffices, time_limit=AMPLE
    )
    assert solution.optimal
    assert ("reconstruction" in solution.method) != suffices


def test_the_network_is_given_the_ends_of_a_path():
    instance = instance_of([(x, 0) for x in (3, 5, 0, 4, 1, 2)])
    solution = solve_instance(instance, network=SortingNetwork(), polish=False, start=2, end=1)
    assert solution.order.tolist() == [2, 4, 5, 0, 3, 1]


@pytest.mark.parametrize(
    ("instance", "network", "note"),
    [
        (instance_of(matrix_of(scattered(9)), Metric.MATRIX), SortingNetwork(), "coordinates"),
        (scattered(9), SortingNetwork(seconds=1e3), "--time_limit"),
        (scattered(9), SortingNetwork(orders=0), "no tour in its time"),
    ],
)
def test_classical_work_is_never_credited_to_the_network(instance, network, note):
    solution = solve_instance(instance, network=network, polish=False, time_limit=AMPLE)
    assert "network" not in solution.method
    assert note in solution.notes[0]


@pytest.mark.parametrize(("orders", "method"), [(0, "classical: Hilbert"), (1, "network: greedy")])
def test_ctrl_c_in_the_network_returns_a_tour(orders, method):
    network = SortingNetwork(orders=orders, then=KeyboardInterrupt)
    solution = solve_instance(scattered(50), network=network, time_limit=AMPLE)
    assert solution.method.startswith(method)
    assert sorted(solution.order) == list(range(50))
    assert solution.notes == ("Interrupted: this is the best tour found so far.",)


@pytest.mark.parametrize("workers", [1, 3])
def test_ctrl_c_in_local_search_stops_every_thread(monkeypatch, capsys, workers):
    def interrupted_restart(*arguments):
        os.kill(os.getpid(), signal.SIGINT)
        restarts.restart(*arguments)

    monkeypatch.setattr(polish_module, "restart", interrupted_restart)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    solution = solve_instance(scattered(150), time_limit=AMPLE, threads=workers, progress=True)
    assert "Interrupted" in solution.notes[0]
    assert solution.lower_bound < solution.length < solution.stages[0].length
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "%|" in printed.err


def test_with_no_time_there_is_a_tour_and_no_bound():
    solution = solve_instance(scattered(5000), time_limit=1e-9, exact=True, start=7, end=8)
    assert solution.method == "classical: Hilbert curve"
    assert (solution.order[0], solution.order[-1]) == (7, 8)
    assert solution.lower_bound is None
    assert not solution.optimal
    assert len(solution.notes) == 2


@pytest.mark.parametrize("centre", [(0, 180), (89.9, 0), (-90, 0), (48, 11)])
def test_places_are_projected_with_true_proportions(centre):
    places = centre + np.random.default_rng(0).uniform(-1, 1, (20, 2))
    places[:, 0] = places[:, 0].clip(-89.95, 89.95) - np.sign(centre[0]) * np.linspace(0, 1, 20)
    places[:, 1] = (places[:, 1] + 180) % 360 - 180
    instance, order = instance_of(places, Metric.GREAT_CIRCLE), np.arange(20)
    flat = instance_of(plane_of(instance)).legs(order) * 6371.0088
    assert flat == pytest.approx(instance.legs(order), rel=1e-3)


@pytest.mark.parametrize(
    ("fixed_edges", "arguments", "message"),
    [
        ((), {"time_limit": 0}, "--time_limit"),
        ((), {"time_limit": float("nan")}, "--time_limit"),
        ((), {"start": 6}, "--start"),
        ((), {"end": -1}, "--end"),
        ((), {"start": 1, "end": 1, "open_path": True}, "--open"),
        ((), {"given": [0, 1, 2, 3, 4, 4]}, "each of the 6 cities once"),
        ((), {"given": range(6), "end": 0, "polish": False}, "--tour"),
        (((0, 1), (0, 2), (0, 3)), {}, "city 0 more than two"),
        (((0, 1), (0, 2)), {"end": 0}, "city 0 more than two"),
        (((0, 1), (1, 2), (2, 0)), {}, "loop"),
        (((0, 1),), {"start": 0, "end": 1}, "loop"),
    ],
)
def test_impossible_requests_are_refused(fixed_edges, arguments, message):
    with pytest.raises(InputError, match=message):
        solve_instance(replace(scattered(6), fixed_edges=fixed_edges), **arguments)


def test_the_default_limit_grows_with_the_size():
    assert [default_time_limit(size) for size in (50, 1000, 100_000)] == [3, 5, 50]


def test_tensorflow_is_not_imported():
    code = (
        "import sys, pointer_tsp.solver.search.tour_stages; sys.exit('tensorflow' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
