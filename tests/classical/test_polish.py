import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.construction.constructions import greedy_edge_tour
from pointer_tsp.classical.incumbent import Incumbent
from pointer_tsp.classical.links import edges_of, links_of
from pointer_tsp.classical.search import regions
from pointer_tsp.classical.search.polish import MAX_SMALL, polish_order
from pointer_tsp.problem.tours import tour_lengths
from pointer_tsp.problems.points.generators import clustered, uniform
from pointer_tsp.support.deadline import Deadline
from tests.support import edge_set


def with_fixed_edges(rng, size):
    """A circuit, a tour of it, and the fixed edges, which are a fifth of that tour's."""
    tour = rng.permutation(size)
    edges = edges_of(tour)[rng.random(size) < 0.2]
    circuit = replace(Circuit.planar(uniform(rng, size)), fixed=links_of(size, edges))
    return circuit, tour, set(map(frozenset, edges.tolist()))


@given(st.integers(1, 8), st.integers(0, 999))
def test_tiny_instances_reach_the_brute_force_optimum(size, seed):
    points = uniform(np.random.default_rng(seed), size)
    tours = np.array([(0, *rest) for rest in itertools.permutations(range(1, size))])
    tour = polish_order(Circuit.planar(points), np.arange(size), kicks=50)
    assert sorted(tour) == list(range(size))
    assert tour_lengths(points, tour) == pytest.approx(tour_lengths(points[None], tours).min())


@pytest.mark.parametrize("size", [200, MAX_SMALL + 100])
def test_kicks_repeat_exactly_and_leave_the_arguments_alone(size):
    points = clustered(np.random.default_rng(0), size).astype(np.float32)
    tour = greedy_edge_tour(points).astype(np.int32)
    original = tour.copy()
    first, second = (polish_order(Circuit.planar(points), tour, kicks=200) for _ in range(2))
    assert np.array_equal(first, second)
    assert np.array_equal(tour, original)
    assert tour_lengths(points, first) < 0.95 * tour_lengths(points, tour)


def test_a_large_grid_comes_close_to_its_optimum():
    # A grid with an even side has a tour of unit steps.
    points = np.random.default_rng(0).permutation(list(itertools.product(range(60), repeat=2)))
    tour = polish_order(Circuit.planar(points), greedy_edge_tour(points))
    assert sorted(tour) == list(range(3600))
    assert tour_lengths(points, tour) < 1.005 * 3600


def test_without_time_the_tour_comes_back():
    points = uniform(np.random.default_rng(0), 50)
    assert np.array_equal(
        polish_order(Circuit.planar(points), np.arange(50), seconds=0), np.arange(50)
    )


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("seed", range(5))
def test_regions_keep_one_cycle_and_its_fixed_edges(monkeypatch, workers, seed):
    monkeypatch.setattr(regions, "REGION", 25)
    monkeypatch.setattr(regions, "MAX_STRETCH", 80)
    rng = np.random.default_rng(seed)
    circuit, tour, fixed = with_fixed_edges(rng, 300)
    incumbent = Incumbent(circuit, tour)
    regions.kick_regions(incumbent, 0.5, rng, Deadline(), workers)
    assert sorted(incumbent.tour) == list(range(300))
    assert fixed <= edge_set(incumbent.tour)
    assert incumbent.length == pytest.approx(tour_lengths(circuit.data, incumbent.tour))
    assert incumbent.length < 0.8 * tour_lengths(circuit.data, tour)
