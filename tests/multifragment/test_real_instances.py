"""Repeated places, the globe, and metrics that are not the plane's."""

import numpy as np
import pytest

import pointer_tsp
from pointer_tsp.methods.decoder import Decoder
from pointer_tsp.methods.protocols import GREEDY, Constraints, DecoderConfig
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.globe import stereographic
from pointer_tsp.problem.instance import Instance
from pointer_tsp.problem.projection import plane_of
from tests.support import cities, edge_set, length


def world(size, seed=0):
    rng = np.random.default_rng(seed)
    places = np.c_[np.degrees(np.arcsin(rng.uniform(-1, 1, size))), rng.uniform(-180, 180, size)]
    return Instance(Metric.GREAT_CIRCLE, places, range(size))


@pytest.mark.parametrize("decode", ["greedy", "sample", "beam", "reconstruct"])
@pytest.mark.parametrize("places", [1, 2, 3, 40])
def test_repeated_cities_are_visited_together_and_lengthen_no_tour(shipped, decode, places):
    distinct = cities(1, places)[0]
    repeats = np.random.default_rng(0).integers(places, size=60)
    points = np.concatenate([distinct, distinct[repeats]])
    settings = {"decode": decode} | ({"time_limit": 0.05} if decode == "reconstruct" else {})
    (tour,) = shipped.decode(points[None], **settings).tours
    moves = np.any(points[tour] != points[np.roll(tour, 1)], axis=1).sum()
    assert moves == (places if places > 1 else 0)
    assert length(points, tour) <= shipped.decode(distinct[None]).lengths[0] + 1e-9


def test_a_repeated_city_keeps_its_fixed_edges_and_may_end_a_path(shipped):
    points, fixed = cities(1, 10)[0][np.arange(30) % 10], [(13, 5), (23, 8)]
    engine = shipped.engine(30).constrained(Constraints(fixed_edges=fixed))
    ((path,),) = engine.construct(points[None], False, GREEDY)
    assert sorted(path) == list(range(30)) and (path[0], path[-1]) == (0, 29)
    assert set(map(frozenset, fixed)) <= edge_set(path)


def test_the_scales_of_the_map_give_the_straight_line_through_the_globe():
    instance = world(50)
    seen = stereographic(plane_of(instance))
    latitude, longitude = np.radians(instance.data.T)
    ring = np.cos(latitude)
    space = np.c_[ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)]
    on_map = np.linalg.norm(seen[:, None, :2] - seen[:, :2], axis=-1) * np.outer(*[seen[:, 2]] * 2)
    assert on_map == pytest.approx(np.linalg.norm(space[:, None] - space, axis=-1))


def test_a_greedy_tour_of_the_whole_globe_is_nearly_as_short_as_the_proven_one():
    gaps = []
    for seed in range(4):
        places = world(60, seed).data
        greedy = pointer_tsp.solve(places, input_kind="latlon", polish=False, decode="greedy")
        best = pointer_tsp.solve(places, input_kind="latlon", exact=True, network=False)
        gaps.append(greedy.length / best.length - 1)
    assert best.optimal and np.mean(gaps) < 0.01


def test_views_are_compared_in_the_instances_own_metric():
    """Here the longest tour in the plane is the best, which the network is not told."""
    points = cities(1, 150)

    def lengths(first, second):
        return 2 - np.linalg.norm(points[0, first] - points[0, second], axis=1)

    engine = pointer_tsp.load(fix_share=1).engine(150).constrained(Constraints(lengths))
    views = [engine.view(points, True, number, 6).points for number in range(6)]
    in_plane = [length(points[0], engine.construct(view, True, GREEDY)[0, 0]) for view in views]
    ((found,),) = Decoder(engine, DecoderConfig(augment=6)).decode(points)
    assert length(points[0], found) == pytest.approx(max(in_plane)) != min(in_plane)
