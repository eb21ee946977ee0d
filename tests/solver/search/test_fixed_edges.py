"""FIXED_EDGES_SECTION from the file to the result, with the shipped network."""

from itertools import pairwise, permutations
from pathlib import Path

import numpy as np
import pytest

import pointer_tsp
from tests.support import cost_of

POINTS = np.array([(64, 12), (11, 65), (85, 20), (21, 71), (47, 41), (34, 6), (45, 30)])
COSTS = np.round(np.linalg.norm(POINTS[:, None] - POINTS, axis=-1))


def edges(tour):
    return set(map(frozenset, pairwise([*tour, tour[0]])))


@pytest.mark.parametrize(
    ("settings", "by_network"),
    [
        ({}, False),
        ({"decode": "greedy"}, True),
        ({"network": False}, False),
        ({"polish": False, "exact": True}, True),
    ],
)
def test_the_tour_is_the_shortest_that_has_the_fixed_edges(settings, by_network):
    nodes = "".join(f"{k} {x} {y}\n" for k, (x, y) in enumerate(POINTS, 1))
    Path("in.tsp").write_text(
        f"EDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n{nodes}FIXED_EDGES_SECTION\n5 6\n1 3\n-1"
    )
    fixed = {frozenset((4, 5)), frozenset((0, 2))}
    best = min(cost_of(COSTS, tour) for tour in permutations(range(7)) if fixed <= edges(tour))
    solution = pointer_tsp.solve("in.tsp", time_limit=120, **settings)
    assert fixed <= edges(solution.order.tolist())
    assert solution.length == cost_of(COSTS, solution.order) == best == 232
    assert solution.optimal
    assert ("network" in solution.method) == by_network


def test_linhp318_has_its_published_optimum(public_data):
    """TSPLIB gives 41345, for the path. The fixed edge that closes it measures 3869."""
    solution = pointer_tsp.solve(public_data / "tsplib" / "linhp318.tsp", work_limit=2)
    assert solution.method.startswith("network: ")
    assert frozenset((1, 214)) in edges(solution.tour)
    assert (solution.lower_bound or 0) <= solution.length == 45214


def test_a_fixed_edge_with_no_road_is_refused_by_name():
    Path("in.tsp").write_text(
        "DIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: UPPER_ROW\n"
        "EDGE_WEIGHT_SECTION\n1 inf 1 1 1 1\nFIXED_EDGES_SECTION\n1 3\n-1"
    )
    with pytest.raises(pointer_tsp.InputError, match="fixed edge between '1' and '3' has no road"):
        pointer_tsp.solve("in.tsp", network=False)
