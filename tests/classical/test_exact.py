import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pointer_tsp.classical.bounds import exact
from pointer_tsp.classical.bounds.exact import branch_and_cut, prove
from pointer_tsp.classical.bounds.one_tree import minimum_one_tree
from pointer_tsp.classical.bounds.subtours import subtours
from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.incumbent import Incumbent
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.tours import tour_lengths
from pointer_tsp.problems.points.generators import mixed
from pointer_tsp.support.deadline import Deadline
from tests.support import read_instance


def optimum_by_dynamic_programming(matrix):
    size = len(matrix)
    shortest = np.full((2**size, size), np.inf)  # of paths from 0, by cities visited and last city
    shortest[1, 0] = 0
    for visited in range(1, 2**size, 2):
        onward = (shortest[visited, :, None] + matrix).min(axis=0)
        for city in range(size):
            if not visited >> city & 1:
                shortest[visited | 1 << city, city] = onward[city]
    return (shortest[-1] + matrix[:, 0]).min()


def solved_unaided(circuit, rough=False):
    """From a bad tour and no penalties, so that HiGHS has to find the optimum itself."""
    incumbent = Incumbent(circuit, np.arange(circuit.size))
    tree = minimum_one_tree(circuit, np.zeros(circuit.size), Deadline())
    branch_and_cut(incumbent, tree, Deadline(), rough)
    return incumbent


@given(st.integers(1, 11), st.integers(0, 999), st.sampled_from([1e-6, 1.0, 1e9]))
def test_prove_agrees_with_dynamic_programming(size, seed, scale):
    points = mixed(np.random.default_rng(seed), size) * scale
    tour, proven = prove(Circuit.planar(points), np.arange(size), time_limit=120)
    optimum = optimum_by_dynamic_programming(np.linalg.norm(points[:, None] - points, axis=-1))
    assert proven
    assert tour_lengths(points, tour) == pytest.approx(optimum, rel=1e-9, abs=0)


@given(st.integers(5, 11), st.integers(0, 999), st.sampled_from([1, 0.001, 10**12]))
def test_highs_finds_the_optimum_of_a_matrix(size, seed, unit):
    half = np.random.default_rng(seed).integers(50, size=(size, size)) * (1 - np.eye(size))
    matrix = (half + half.T) * unit
    circuit = Circuit(Metric.MATRIX, matrix, np.full((size, 2), -1), None, integral=unit >= 1)
    incumbent = solved_unaided(circuit)
    assert incumbent.proven
    assert incumbent.length == pytest.approx(optimum_by_dynamic_programming(matrix), rel=1e-12)


@pytest.mark.parametrize("likely", [1, 3])
def test_the_likeliest_edges_alone_never_prove_too_much(monkeypatch, likely):
    """With one edge for each node, they lack one of the optimum's for most of these seeds."""
    monkeypatch.setattr(exact, "LIKELY_EDGES_PER_NODE", likely)
    for seed in (0, 1, 2, 43, 54, 75):
        half = np.random.default_rng(seed).integers(50, size=(11, 11)) * (1 - np.eye(11))
        matrix = half + half.T
        circuit = Circuit(Metric.MATRIX, matrix, np.full((11, 2), -1), None, integral=True)
        incumbent = solved_unaided(circuit, rough=True)
        assert incumbent.length == incumbent.bound == optimum_by_dynamic_programming(matrix)


def test_highs_finds_a_published_optimum_that_needs_branching(public_data):
    points = read_instance(public_data / "tsplib/eil51.tsp").data
    incumbent = solved_unaided(replace(Circuit.planar(points), metric=Metric.EUC_2D, integral=True))
    assert incumbent.length == incumbent.bound == 426


def test_without_time_nothing_is_claimed():
    circuit = Circuit.planar(mixed(np.random.default_rng(0), 60))
    tour, proven = prove(circuit, np.arange(60), time_limit=0)
    assert sorted(tour) == list(range(60))
    assert not proven


@given(st.integers(0, 999))
def test_a_violated_cut_is_found_whenever_there_is_one(seed):
    rng, size = np.random.default_rng(seed), 8
    weights = np.zeros((size, size))
    for share in rng.dirichlet(np.ones(2)):  # mix a tour or two loops with another
        for loop in np.split(
            np.arange(size) if rng.random() < 0.5 else rng.permutation(size), rng.integers(1, 3)
        ):
            weights[loop, np.roll(loop, 1)] += share
    weights += weights.T
    edges = np.argwhere(np.triu(weights))
    sets = np.array(list(itertools.product([False, True], repeat=size))[1:-1])
    lightest = min(weights[inside][:, ~inside].sum() for inside in sets)
    found = subtours(size, edges, weights[tuple(edges.T)], Deadline())
    assert bool(found) == (lightest < 1.999)
    assert all(weights[inside][:, ~inside].sum() < 2 for inside in found)
