"""`Model` and `load`, on the default network."""

import logging

import numpy as np
import pytest

import pointer_tsp
from pointer_tsp import InputError
from pointer_tsp.classical.labels import label
from tests.support import cities, length


def test_samples_are_all_given_and_width_one_is_a_sample(shipped):
    points, hot = cities(6, 60), {"temperature": 6.0, "fix_share": 0.5}
    tours, lengths = shipped.sample(points, 5, **hot)
    assert tours.shape == (6, 5, 60)
    for instance, some, measured in zip(points, tours, lengths, strict=True):
        assert measured == pytest.approx([length(instance, tour) for tour in some])
    assert shipped.decode(points, decode="sample", width=5, **hot).lengths == pytest.approx(
        lengths.min(1)
    )
    greedy = shipped.decode(points, fix_share=0.5).lengths
    assert (lengths > greedy[:, None]).all()
    assert (shipped.decode(points, decode="sample", width=1, **hot).lengths > greedy).all()
    assert not np.array_equal(shipped.sample(points, 5, random_seed=1, **hot).tours, tours)


@pytest.mark.parametrize("setting", [{"caution": 4}, {"careful_below": 1}])
def test_sample_takes_the_settings_of_a_step(shipped, setting):
    points = cities(6, 60)
    given = shipped.sample(points, 4, **setting).tours
    assert np.array_equal(given, pointer_tsp.load(**setting).sample(points, 4).tours)
    assert not np.array_equal(given, shipped.sample(points, 4).tours)


def test_solve_takes_a_sample_too():
    points, settings = cities(1, 30)[0], {"polish": False, "fix_share": 0.5}
    sampling = settings | {"decode": "sample", "width": 1, "temperature": 6}
    samples = [pointer_tsp.solve(points, random_seed=seed, **sampling) for seed in range(12)]
    assert {sample.method for sample in samples} == {"network: one sample"}
    greedy = pointer_tsp.solve(points, decode="greedy", **settings)
    assert np.mean([sample.length for sample in samples]) > 1.01 * greedy.length


def test_decode_takes_mixed_sizes_and_a_share_for_that_call_alone(shipped):
    instances = [cities(1, size, size)[0] for size in (70, 3, 70, 1, 12)]
    tours, lengths = shipped.decode(instances)
    for points, tour, measured in zip(instances, tours, lengths, strict=True):
        assert tour.tolist() == [*shipped.decode([points]).tours[0], *[-1] * (70 - len(points))]
        assert measured == pytest.approx(length(points, tour[: len(points)]))
    hasty = shipped.decode(instances, fix_share=1)
    assert np.array_equal(hasty.tours, pointer_tsp.load(fix_share=1).decode(instances).tours)
    assert hasty.lengths.sum() > lengths.sum() == shipped.decode(instances).lengths.sum()


def test_the_heatmap_leaves_out_next_to_no_edge_of_a_good_tour(shipped):
    points = cities(30, 100, seed=11)
    heat, tours = shipped.heatmap(points), [label(instance, 3) for instance in points]
    on_tours = np.array(
        [one[tour, np.roll(tour, 1)] for one, tour in zip(heat, tours, strict=True)]
    )
    assert np.count_nonzero(on_tours == 0) <= 3 and on_tours.mean() > 0.7
    assert np.count_nonzero(heat) < 0.25 * heat.size and heat.sum(2).mean() == pytest.approx(
        2, abs=0.5
    )
    assert np.array_equal(heat[3], shipped.heatmap(points[3], sparse=True).toarray())


def test_the_heatmap_of_a_partial_tour(shipped):
    points = cities(2, 12)
    heat = shipped.heatmap(points[0], visited=[4, 9, 2], fixed_edges=[(0, 1)])
    assert heat[4, 9] == heat[2, 9] == heat[1, 0] == 1
    assert heat[9].sum() == 2 and heat[4, 2] == 0  # it is full; and that would close a loop
    batch = shipped.heatmap(points, fixed_edges=[[(4, 9), (9, 2), (0, 1)], []])
    assert np.array_equal(batch, [heat, shipped.heatmap(points[1])])
    sides = np.roll(np.eye(12), 1, 1)
    assert np.array_equal(shipped.heatmap(points[0], visited=range(12)), sides + sides.T)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda model, p: model.heatmap(p, visited=[0, 6]), "from 0 to 5"),
        (lambda model, p: model.heatmap(p, visited=[0, 1, 0]), "twice"),
        (lambda model, p: model.heatmap(p, fixed_edges=[(0, 1), (1, 2), (2, 0)]), "closes a loop"),
        (lambda model, p: model.heatmap(p, fixed_edges=[0.5, 1]), "whole numbers"),
        (lambda model, p: model.heatmap(cities(1, 5001)[0]), "sparse=True"),
        (lambda model, p: model(p[None], [[0, -1]]), "from 0 to 5"),
        (lambda model, p: model.sample(p[None], 0), "--width"),
        (lambda model, p: model.decode([p, p[:2, :1]]), "shape"),
        (lambda model, p: model.decode(p[None], both_ends=False), "--model=stepwise"),
        (lambda model, p: pointer_tsp.load(polish=True), "network alone"),
    ],
)
def test_bad_arguments_are_refused(shipped, call, cause):
    with pytest.raises(InputError, match=cause):
        call(shipped, cities(1, 6)[0])


def test_a_setting_that_a_call_does_not_use_is_warned_of(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("pointer_tsp"), "propagate", True)
    pointer_tsp.load(max_step=3)
    assert "max_step has no effect" in caplog.text


def test_one_call_of_solve_does_not_change_the_next():
    points, settings = cities(1, 60)[0], {"polish": False, "decode": "greedy"}
    with pytest.raises(InputError, match="--model=stepwise or cascade"):
        pointer_tsp.solve(points, both_ends=True, **settings)
    pointer_tsp.solve(points, fix_share=1, **settings)
    expected = pointer_tsp.load().decode(points[None]).lengths[0]
    assert pointer_tsp.solve(points, **settings).length == pytest.approx(expected)
