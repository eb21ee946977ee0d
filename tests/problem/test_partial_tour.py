from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pointer_tsp.problem.partial_tour import NONE, PartialTour, cut


def paths_after(size, edges):
    """The same rule, with lists: which edges are taken, and the paths that they make."""
    paths, taken = [[city] for city in range(size)], []
    for a, b in edges:
        first, second = (next(path for path in paths if city in path) for city in (a, b))
        taken.append(
            first is not second and a in (first[0], first[-1]) and b in (second[0], second[-1])
        )
        if taken[-1]:
            paths = [path for path in paths if path not in (first, second)]
            paths.append(
                first[:: 1 if first[-1] == a else -1] + second[:: 1 if second[0] == b else -1]
            )
    return taken, paths


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), max_size=40))
def test_an_edge_is_fixed_unless_it_overfills_a_city_or_closes_a_loop(edges):
    partial = PartialTour.of(8)
    taken, paths = paths_after(8, edges)
    assert partial.fix(np.array(edges).reshape(-1, 2)).tolist() == taken
    for path in paths:
        assert (partial.mate[path[0]], partial.mate[path[-1]]) == (path[-1], path[0])
        assert (partial.mate[path[1:-1]] == NONE).all()


@given(st.permutations(range(9)), st.integers(1, 9))
def test_a_whole_path_closes_into_its_tour(order, size):
    order = [city for city in order if city < size]
    tour = PartialTour.of(size, np.array(list(pairwise(order))).reshape(-1, 2)).tour().tolist()
    forwards = order[order.index(0) :] + order[: order.index(0)]
    assert tour == min(forwards, [0, *forwards[:0:-1]])


def test_cutting_leaves_the_ends_of_each_stretch_as_mates():
    ends, partial = cut(np.array([5, 3, 0, 6, 1, 4, 2]), np.array([1, 2, 5]))
    mates = dict(zip(ends.tolist(), ends[partial.mate].tolist(), strict=True))
    assert mates == {0: 0, 6: 4, 4: 6, 2: 3, 3: 2}  # the stretches 0, 6-1-4 and 2-5-3
