import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pointer_tsp.classical.bounds.exact import prove
from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.labels import label, label_all
from pointer_tsp.problems.points.generators import GENERATORS
from tests.support import cities, length, optimum


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=8))
def test_small_labels_equal_brute_force_even_with_duplicates_and_lines(points):
    assert length(points, label(np.array(points, float))) == pytest.approx(optimum(points))


@pytest.mark.parametrize("kind", GENERATORS)
def test_labels_are_close_to_the_exact_solver(kind):
    rng, gaps = np.random.default_rng(1), []
    for _ in range(6):
        points = GENERATORS[kind](rng, 30)
        best, proven = prove(Circuit.planar(points), np.arange(30), 60)
        assert proven
        gaps.append(length(points, label(points)) / length(points, best) - 1)
    assert -1e-9 < np.mean(gaps) < 0.001


def test_threads_do_not_change_labels():
    points = cities(40, 25)
    assert np.array_equal(label_all(points, label), [label(row) for row in points])


@pytest.mark.parametrize("size", [200, 2100])
def test_large_labels_find_the_only_good_tour_of_a_circle(size):
    angles = np.random.default_rng(0).permutation(size) * 2 * np.pi / size
    points = np.stack([np.cos(angles), np.sin(angles)], -1)
    assert length(points, label(points)) == pytest.approx(2 * size * np.sin(np.pi / size))
