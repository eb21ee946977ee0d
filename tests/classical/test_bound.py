import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.sparse.csgraph import minimum_spanning_tree

from pointer_tsp.classical.bounds.bound import held_karp
from pointer_tsp.classical.bounds.one_tree import alpha_values, minimum_one_tree, penalised
from pointer_tsp.classical.bounds.sparse_tree import SparseTrees
from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.construction.constructions import greedy_edge_tour
from pointer_tsp.classical.incumbent import Incumbent
from pointer_tsp.classical.search.polish import polish_order
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problems.points.generators import uniform
from pointer_tsp.support.deadline import Deadline


def random_circuit(rng, size):
    half = rng.uniform(1, 10, (size, size)) * (1 - np.eye(size))
    return Circuit(Metric.MATRIX, half + half.T, np.full((size, 2), -1), None)


def one_tree_by_scipy(matrix, penalties):
    weights = (matrix + penalties + penalties[:, None]) * (1 - np.eye(len(matrix)))
    tree = minimum_spanning_tree(weights[:-1, :-1]).sum() + np.sort(weights[-1, :-1])[:2].sum()
    return tree - 2 * penalties.sum()


def subtour_relaxation(matrix):
    """The linear program whose optimum the bound approaches, with all its constraints."""
    size = len(matrix)
    a, b = np.triu_indices(size, 1)
    sets = np.array(list(itertools.product([False, True], repeat=size))[1:-1])
    crossing = (sets[:, a] != sets[:, b]).astype(float)
    degrees = crossing[sets.sum(axis=1) == 1]
    return linprog(matrix[a, b], -crossing, [-2] * len(sets), degrees, [2] * size, (0, 1)).fun


@given(st.integers(5, 30), st.integers(0, 999))
def test_both_one_trees_agree_with_scipy(size, seed):
    rng = np.random.default_rng(seed)
    circuit, penalties = random_circuit(rng, size), rng.uniform(0, 5, size)
    expected = pytest.approx(one_tree_by_scipy(circuit.data, penalties))
    assert minimum_one_tree(circuit, penalties, Deadline()).bound == expected
    assert SparseTrees(circuit, np.argwhere(circuit.data)).evaluate(penalties)[0] == expected


def test_alpha_is_the_price_of_fixing_an_edge():
    rng = np.random.default_rng(0)
    circuit, penalties = random_circuit(rng, 9), rng.normal(size=9)
    tree = minimum_one_tree(circuit, penalties, Deadline())
    alpha = alpha_values(penalised(circuit.data, penalties), tree, circuit, Deadline())
    for a, b in itertools.permutations(range(9), 2):
        circuit.fixed[:] = -1
        circuit.fixed[[a, b], 0] = b, a
        forced = minimum_one_tree(circuit, penalties, Deadline())
        assert forced.bound == pytest.approx(tree.bound + alpha[a, b])


@pytest.mark.parametrize("seed", range(8))
def test_the_bound_approaches_the_subtour_relaxation_from_below(seed):
    circuit = random_circuit(np.random.default_rng(seed), 10)
    incumbent = Incumbent(circuit, np.arange(10))
    held_karp(incumbent, Deadline())
    assert 0.995 < incumbent.bound / subtour_relaxation(circuit.data) <= 1


def test_far_clusters_are_bounded_although_no_near_edge_joins_them():
    # A tour must go twice round the gap, but a tree without penalties crosses it once.
    rng = np.random.default_rng(0)
    points = np.vstack([uniform(rng, 40), uniform(rng, 40) + 20])
    incumbent = Incumbent(
        Circuit.planar(points), polish_order(Circuit.planar(points), greedy_edge_tour(points))
    )
    held_karp(incumbent, Deadline())
    assert 0.98 * incumbent.length < incumbent.bound <= incumbent.length


def test_without_time_there_is_no_bound():
    incumbent = Incumbent(random_circuit(np.random.default_rng(0), 10), np.arange(10))
    assert held_karp(incumbent, Deadline(0)) is None
    assert incumbent.bound == -np.inf
