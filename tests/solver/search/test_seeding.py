import itertools

import numpy as np
import pytest

import pointer_tsp
from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.labels import label
from pointer_tsp.classical.links import edges_of
from pointer_tsp.classical.search import evolution, polish, population
from pointer_tsp.classical.search.candidates import sparse_graph
from pointer_tsp.classical.search.first_tours import first_tour
from pointer_tsp.classical.search.seeding import Guide, Seeding
from pointer_tsp.config import Config
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import Instance
from pointer_tsp.problem.tours import tour_lengths
from pointer_tsp.problems.matrix.generators import roads
from pointer_tsp.problems.points.generators import uniform
from pointer_tsp.solver.search.guide import guide_for
from pointer_tsp.solver.search.network import NetworkSolver
from pointer_tsp.support.deadline import Deadline, WorkLimit
from tests.support import cost_of, edge_set, solve_instance

SEEDED = "classical: edge assembly, seeded by the network"


def graph_of(points):
    circuit = Circuit.planar(points)
    return sparse_graph(circuit, np.arange(len(points)), circuit.fixed, Deadline())


def test_the_shipped_networks_first_tours_are_shorter_and_still_varied():
    rng = np.random.default_rng(0)
    points, network = uniform(rng, 1000), NetworkSolver(Config(load_path="shipped"), True)
    network.prepare(1000)
    graph = graph_of(points)
    seeding = Seeding(guide_for(Circuit.planar(points), network), graph, np.arange(1000), rng)
    drawn = np.array([seeding.first_tour(seed, Deadline()) for seed in range(12)])
    plain = np.array([first_tour(graph, seed) for seed in range(12)])
    assert (np.sort(drawn) == np.arange(1000)).all()
    lengths = [tour_lengths(points[None], tours).mean() for tours in (drawn, plain)]
    assert lengths[0] < 0.997 * lengths[1]
    assert min(len(edge_set(a) - edge_set(b)) for a, b in itertools.combinations(drawn, 2)) > 30


def test_edges_of_which_the_guide_is_wrongly_sure_do_not_cap_the_result():
    # The shortest tour of a circle goes round it. The guide swears by ten swaps, and against the
    # edges that they replace.
    angles = np.arange(300) * 2 * np.pi / 300
    points, wrong = np.column_stack([np.cos(angles), np.sin(angles)]), np.arange(300)
    wrong[10::30], wrong[11::30] = wrong[11::30].copy(), wrong[10::30].copy()
    missing = np.array([sorted(edge) for edge in edge_set(range(300)) - edge_set(wrong)])
    edges = np.vstack([edges_of(wrong), missing])
    logits = np.where(np.arange(len(edges)) < 300, 30.0, -30.0)
    guide = Guide(lambda *_: (edges, logits), lambda _: 0.0, noise=0.8, seeded=True)
    work = WorkLimit(0.2, Deadline())
    tour = evolution.evolved(
        graph_of(points), 24, [wrong], np.random.default_rng(0), work, 1, guide
    )
    assert edge_set(tour) == edge_set(range(300))


class Misleading:
    """It is sure of a random tour, and against all short edges."""

    scores_edges = True

    def __init__(self, seconds=0.0):
        self.seconds, self.calls = seconds, 0

    def seconds_needed(self, size):
        return 1e9

    def seconds_to_score(self, size):
        return self.seconds

    def prepare(self, size):
        pass

    def first_logits(self, points, fixed_edges):
        self.calls += 1
        pairs = np.column_stack(np.triu_indices(len(points), 1))
        return pairs, np.where(pairs[:, 1] == pairs[:, 0] + 1, 30.0, -30.0)


@pytest.mark.parametrize(
    ("seconds", "calls", "note"),
    [(0.0, 1, "longer first tours"), (10.0, 0, "longer --time_limit")],
)
def test_a_network_that_cannot_help_is_dropped_and_gets_no_credit(seconds, calls, note):
    points, network = uniform(np.random.default_rng(0), 300), Misleading(seconds)
    instance = Instance(Metric.EUCLIDEAN, points, range(300))
    solution = solve_instance(instance, network=network, work_limit=0.5)
    assert network.calls == calls
    assert "network" not in solution.method
    assert [note in line for line in solution.notes if "network" in line] == [True]
    assert solution.length < 1.001 * tour_lengths(points, label(points, 3))


@pytest.mark.parametrize("in_regions", [False, True])
@pytest.mark.parametrize("ends", [{}, {"open": True}, {"start": 5, "end": 9}])
def test_solve_seeds_trips_and_paths_whole_or_in_regions(monkeypatch, in_regions, ends):
    if in_regions:
        monkeypatch.setattr(polish, "MAX_SMALL", 100)
        monkeypatch.setattr(polish, "NODES_PER_TOUR", 1)
        monkeypatch.setattr(polish, "MIN_REGION", 500)
        monkeypatch.setattr(polish, "MAX_REGION", 500)
    points = uniform(np.random.default_rng(1), 900)
    seeded, plain = (
        pointer_tsp.solve(points, work_limit=0.4, network=x, **ends) for x in (True, False)
    )
    assert seeded.stages[-1].method == SEEDED
    assert "network" not in plain.method
    assert sorted(seeded.order) == list(range(900))
    legs = np.linalg.norm(points[seeded.order] - points[np.roll(seeded.order, -1)], axis=1)
    assert seeded.length == pytest.approx(legs[: 900 - bool(ends)].sum())
    assert seeded.length < 1.005 * plain.length
    if "end" in ends:
        assert seeded.order[[0, -1]].tolist() == [5, 9]


def test_a_seeded_search_keeps_fixed_edges_and_repeats_on_any_number_of_cores(monkeypatch):
    monkeypatch.setattr(population, "NODES_PER_THREAD", 100)
    points, fixed = uniform(np.random.default_rng(2), 500), ((0, 1), (1, 2), (7, 400))
    instance = Instance(Metric.EUCLIDEAN, points, range(500), fixed_edges=fixed)
    network = NetworkSolver(Config(load_path="shipped"), True, work_limit=0.3)
    one, three = (
        solve_instance(instance, network=network, greedy_suffices=True, work_limit=0.3, threads=k)
        for k in (1, 3)
    )
    assert one.stages[-1].method == SEEDED
    assert one.order.tolist() == three.order.tolist()
    assert set(map(frozenset, fixed)) <= edge_set(one.order)


@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize("ends", [{}, {"open": True}])
def test_a_matrix_is_seeded_only_if_direction_matters(symmetric, ends):
    costs = np.round(roads(np.random.default_rng(3), 260) * 1e4)
    costs = costs + costs.T if symmetric else costs
    found = pointer_tsp.solve(costs, work_limit=0.4, **ends)
    back = costs[found.order[-1], found.order[0]] if ends else 0
    assert found.length == cost_of(costs, found.order) - back
    assert (found.stages[-1].method == SEEDED) != symmetric


@pytest.mark.parametrize("in_regions", [False, True])
def test_the_ends_of_a_long_open_path_move(monkeypatch, in_regions):
    if in_regions:
        monkeypatch.setattr(polish, "MAX_SMALL", 100)
        monkeypatch.setattr(polish, "NODES_PER_TOUR", 0)
        monkeypatch.setattr(polish, "TOO_FEW", np.inf)
    row = Instance(Metric.EUCLIDEAN, np.arange(600)[:, None] * [1.0, 0.0], range(600))
    given = np.r_[3, 2, 1, 0, 4:600]
    assert solve_instance(row, given=given, open_path=True, work_limit=0.2).length == 599


@pytest.mark.parametrize("size", [1500, 3000])
def test_time_for_seven_tours_is_enough_for_a_seeded_population(size):
    points = uniform(np.random.default_rng(4), size)
    for_the_graph = 1.5e-5 * size
    seconds = 7 * evolution.seconds_per_tour(size) + for_the_graph
    assert pointer_tsp.solve(points, work_limit=seconds).stages[-1].method == SEEDED
