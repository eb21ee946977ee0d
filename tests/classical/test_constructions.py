import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pointer_tsp.classical.construction.constructions import (
    curve_tour,
    greedy_edge_tour,
    nearest_neighbour_tour,
)
from pointer_tsp.problem.tours import same_cycle, tour_lengths
from pointer_tsp.support.deadline import Deadline, OutOfTime

coarse_points = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=60)


@pytest.mark.parametrize("construct", [curve_tour, greedy_edge_tour])
@given(coarse_points)
def test_every_city_is_visited_once_despite_duplicates(construct, points):
    assert sorted(construct(np.array(points, float))) == list(range(len(points)))


def test_the_curve_takes_unit_steps_on_a_grid():
    grid = np.array(list(itertools.product(range(16), repeat=2)), float)
    steps = np.diff(grid[curve_tour(grid)], axis=0)
    assert (np.abs(steps).sum(axis=1) == 1).all()


def test_greedy_edges_go_round_a_circle():
    angles = np.random.default_rng(0).permutation(200) * 2 * np.pi / 200
    points = np.column_stack([np.cos(angles), np.sin(angles)])
    assert same_cycle(greedy_edge_tour(points), np.argsort(angles))


def test_greedy_edges_have_their_known_quality():
    # Greedy tours are about 15% above the optimum, which is near 0.7124 sqrt(n).
    points = np.random.default_rng(0).uniform(size=(10_000, 2))
    assert 1.1 < tour_lengths(points, greedy_edge_tour(points)) / 71.24 < 1.2


def test_greedy_edges_give_up_at_the_deadline():
    with pytest.raises(OutOfTime):
        greedy_edge_tour(np.random.default_rng(0).uniform(size=(10, 2)), Deadline(0))


def test_nearest_neighbour_reads_rows_as_origins():
    matrix = np.array([[0, 9, 1, 5], [1, 0, 9, 9], [9, 5, 0, 2], [1, 3, 1, 0]], float)
    assert nearest_neighbour_tour(matrix).tolist() == [0, 2, 3, 1]
