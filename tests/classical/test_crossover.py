import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pointer_tsp
from pointer_tsp.classical.bounds.exact import prove
from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.construction.constructions import greedy_edge_tour
from pointer_tsp.classical.incumbent import Incumbent
from pointer_tsp.classical.links import edges_of, links_of
from pointer_tsp.classical.search import (
    candidates,
    evolution,
    polish,
    population,
    regions,
    restarts,
)
from pointer_tsp.classical.search.ab_cycles import ABCycles, find_cycles
from pointer_tsp.classical.search.assignment import assign, patched
from pointer_tsp.classical.search.candidates import nearest_graph
from pointer_tsp.classical.search.first_tours import first_tour
from pointer_tsp.problem.instance import Instance
from pointer_tsp.problems.matrix.generators import MATRICES, roads
from pointer_tsp.problems.matrix.labeller import label
from pointer_tsp.problems.points.generators import GENERATORS, uniform
from pointer_tsp.support.deadline import Deadline
from tests.support import cost_of, edge_set, solve_instance


@given(st.permutations(range(9)), st.permutations(range(9)), st.integers(0, 99))
def test_ab_cycles_alternate_and_use_each_differing_edge_once(a, b, seed):
    links = [links_of(9, edges_of(np.array(tour))).astype(np.int32) for tour in (a, b)]
    count = find_cycles(cycles := ABCycles.room(9), *links, np.array([seed]))
    taken = [[], []]
    for start, stop in itertools.pairwise(cycles.starts[: count + 1]):
        for k, edge in enumerate(edges_of(cycles.nodes[start:stop]).tolist()):
            taken[k % 2].append(sorted(edge))
    assert sorted(taken[0]) == sorted(map(sorted, edge_set(a) - edge_set(b)))
    assert sorted(taken[1]) == sorted(map(sorted, edge_set(b) - edge_set(a)))


@given(st.integers(5, 80), st.integers(0, 999), st.sampled_from(sorted(GENERATORS)))
def test_children_are_tours_with_the_fixed_edges_and_their_recorded_lengths(size, seed, kind):
    rng = np.random.default_rng(seed)
    edges, nodes = edges_of(rng.permutation(size))[rng.random(size) < 0.2], np.arange(size)
    circuit = replace(Circuit.planar(GENERATORS[kind](rng, size)), fixed=links_of(size, edges))
    graph = nearest_graph(circuit, nodes, circuit.block(nodes, nodes), circuit.fixed)
    tours = population.Population(graph, [first_tour(graph, k) for k in range(6)])
    tours.evolve(3, rng, Deadline())
    for tour, length in zip(tours.shortest(6), sorted(tours.tours.lengths), strict=True):
        assert sorted(tour) == list(nodes)
        assert set(map(frozenset, edges.tolist())) <= edge_set(tour)
        assert circuit.length(tour) == pytest.approx(length)


@given(st.lists(st.integers(0, 9), min_size=36, max_size=36))
def test_prices_prove_the_assignment_and_labels_equal_brute_force(entries):
    costs = np.reshape(entries, (6, 6)) + np.diag(np.full(6, np.inf))
    successors, leaving, arriving = assign(costs)
    assert (costs - leaving[:, None] - arriving).min() > -1e-9
    assert leaving.sum() + arriving.sum() == pytest.approx(costs[range(6), successors].sum())
    best = min(cost_of(costs, [0, *rest]) for rest in itertools.permutations(range(1, 6)))
    assert cost_of(costs, patched(costs, successors)) >= best
    assert cost_of(costs, label(np.nan_to_num(costs, posinf=0))) == best


@pytest.mark.parametrize("kind", MATRICES)
def test_labels_of_matrices_are_close_to_the_exact_solver(kind):
    rng, gaps = np.random.default_rng(0), []
    for _ in range(4):
        costs = MATRICES[kind](rng, 25)
        assert (costs <= (costs[:, :, None] + costs).min(axis=1) + 1e-12).all()
        best, proven = prove(Circuit.one_way(costs), np.arange(25), 60)
        assert proven
        gaps.append(cost_of(costs, label(costs)) / cost_of(costs, best) - 1)
    assert -1e-9 < np.mean(gaps) < 0.001


@pytest.mark.parametrize("shape", ["grid", "line", "spot"])
def test_large_regions_without_a_matrix_reach_a_known_optimum(monkeypatch, shape):
    monkeypatch.setattr(candidates, "MAX_PLANAR_MATRIX", 50)
    monkeypatch.setattr("pointer_tsp.classical.search.evolution.LARGEST", 12)
    grid = np.array(list(itertools.product(range(20), repeat=2)), float)
    points, best = {"grid": (grid, 400), "line": (grid * [1, 0], 38), "spot": (0 * grid, 0)}[shape]
    rng = np.random.default_rng(0)
    incumbent = Incumbent(Circuit.planar(points), rng.permutation(400))
    for _ in range(2):
        regions.evolve_regions(incumbent, 400, rng, Deadline(), 2)
    assert sorted(incumbent.tour) == list(range(400))
    assert incumbent.length == pytest.approx(best)


@pytest.mark.parametrize("kind", ["whole", "regions", "path", "matrix"])
def test_a_limit_on_work_gives_one_tour_on_any_number_of_cores(monkeypatch, kind):
    monkeypatch.setattr(population, "NODES_PER_THREAD", 100)
    if kind in ("regions", "path"):
        monkeypatch.setattr(polish, "MAX_SMALL", 100)
        monkeypatch.setattr(polish, "NODES_PER_TOUR", 1)
        monkeypatch.setattr(polish, "MIN_REGION", 500)
        monkeypatch.setattr(regions, "MAX_STRETCH", 700)
    data = (roads if kind == "matrix" else uniform)(
        np.random.default_rng(0), 250 if kind == "matrix" else 1400
    )
    instance = Instance(int(kind != "matrix"), data, range(len(data)))

    def tour(workers, seed):
        settings = {"threads": workers, "random_seed": seed, "open_path": kind == "path"}
        return solve_instance(instance, work_limit=0.3, **settings).order.tolist()

    assert tour(1, 5) == tour(2, 5) == tour(5, 5) != tour(1, 6)


def test_the_networks_reconstruction_repeats_under_a_limit_on_work():
    points = uniform(np.random.default_rng(0), 300)
    first, second = (pointer_tsp.solve(points, work_limit=0.6, polish=False) for _ in range(2))
    assert first.method == "network: greedy + network: reconstruction"
    assert first.tour == second.tour


@pytest.mark.parametrize("ends", [{}, {"start": 3, "end": 50}])
def test_repeated_addresses_cost_the_length_of_the_addresses_alone(ends):
    rng = np.random.default_rng(0)
    costs = np.round(roads(rng, 25) * 1e4)
    stops = rng.permutation(np.arange(25).repeat(rng.integers(1, 21, 25)))
    alone = pointer_tsp.solve(costs, exact=True, **{k: int(stops[v]) for k, v in ends.items()})
    found = pointer_tsp.solve(costs[np.ix_(stops, stops)], work_limit=0.3, network=False, **ends)
    assert alone.optimal and found.length == alone.length
    assert "network" not in found.method


@pytest.mark.parametrize("workers", [1, 2, 8])
@pytest.mark.parametrize("tours", [4.5, 7])
def test_a_whole_instance_that_is_given_to_a_population_gets_one(monkeypatch, workers, tours):
    """And not kicks. A tour is said to take an hour, so the speed of the machine plays no part."""
    size = 10_000
    monkeypatch.setattr(evolution, "PER_NODE", 3600 / size)
    deadline = Deadline(tours * 3600 / workers**0.85)
    searches = []

    def search(name):
        def record(graph, *_):
            searches.append(name)
            deadline.cancel()
            return np.arange(size)

        return record

    monkeypatch.setattr(restarts, "evolved", search("population"))
    monkeypatch.setattr(restarts, "local_search", search("kicks"))
    monkeypatch.setattr(polish, "_evolve_regions", search("regions"))
    rng = np.random.default_rng(0)
    points = uniform(rng, size)
    incumbent = Incumbent(Circuit.planar(points), greedy_edge_tour(points))
    polish.polish(incumbent, deadline, rng, workers)
    assert searches == ["population"]
