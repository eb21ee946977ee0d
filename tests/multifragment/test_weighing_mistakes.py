from itertools import permutations

import numpy as np
import pytest

from pointer_tsp.classical.labels import label
from pointer_tsp.methods.multifragment.pool import Example
from pointer_tsp.problems.points import labeller, mistakes
from pointer_tsp.problems.points.generators import GENERATORS
from pointer_tsp.problems.points.state import PointsState
from pointer_tsp.support.errors import InputError
from tests.support import SHORT_TRACE, StopsAt, last_weights, train

CITIES = 9
TOURS = np.array([(0, *rest) for rest in permutations(range(1, CITIES))])
NEXT = np.roll(TOURS, -1, axis=1)


def tours_with(a, b):
    return (((a == TOURS) & (b == NEXT)) | ((b == TOURS) & (a == NEXT))).any(axis=1)


def test_regrets_are_those_of_brute_force_and_never_less():
    rng = np.random.default_rng(0)
    errors = []
    for _ in range(25):
        fixed = rng.permutation(CITIES)[: 2 * rng.integers(4)].reshape(-1, 2)
        state = PointsState.of(rng.random((CITIES, 2)), fixed)
        lengths = np.linalg.norm(state.points[TOURS] - state.points[NEXT], axis=2).sum(axis=1)
        for a, b in fixed:
            lengths[~tours_with(a, b)] = np.inf
        example = Example(state, TOURS[lengths.argmin()], 0.1)
        wrong = state.ends[example.graph.ends[~example.labels]]
        graph, numbers = labeller.graph_of_ends(state.points, state.partial.mate, example.tour)
        found = mistakes.regrets_of(graph, numbers[wrong])
        true = [lengths[tours_with(a, b)].min() - lengths.min() for a, b in wrong]
        errors += list((found - true) / lengths.min())
    assert min(errors) > -1e-9
    assert np.mean(np.abs(errors) < 1e-9) > 0.9


@pytest.mark.parametrize("kind", ["uniform", "repeated", "lattice"])
@pytest.mark.parametrize("most_in_matrix", [800, 20])
def test_only_likely_wrong_edges_are_weighed_and_the_label_stays(kind, most_in_matrix, monkeypatch):
    monkeypatch.setattr(labeller, "MOST_IN_MATRIX", most_in_matrix)
    rng = np.random.default_rng(1)
    points = GENERATORS[kind](rng, 60)
    example = Example(PointsState.of(points), label(points), 0.2)
    seen = []
    while not example.finished:
        logits = rng.normal(size=len(example.labels))
        tour = example.tour.copy()
        weights = example.loss_weights(logits)
        weighed = (logits > 0) & ~example.labels
        assert (weights[~weighed] == 1).all() and np.array_equal(example.tour, tour)
        seen += list(weights[weighed])
        example.advance(logits, own_states=True)
    assert 0.2 < min(seen) < 1 < max(seen) < 9


def test_a_mistake_that_costs_nothing_weighs_least_and_a_crossing_much_more():
    """On a grid of 4 by 4, every side of a cell is in some shortest tour, and no diagonal is."""
    points = np.array([(x, y) for x in range(4) for y in range(4)], float)
    example = Example(PointsState.of(points), label(points), 0.2)
    weights = example.loss_weights(np.ones(len(example.labels)))
    first, second = example.state.ends[example.graph.ends].T
    is_side = np.linalg.norm(points[first] - points[second], axis=1) == 1
    least = mistakes.LEAST_REGRET / mistakes.USUAL_REGRET
    assert np.median(weights[is_side & ~example.labels]) == pytest.approx(least, abs=1e-4)
    assert weights[~is_side].min() > 10 * least


def test_the_weights_change_what_is_learnt_alike_on_both_engines_and_across_a_break():
    train(**SHORT_TRACE, max_step=80, model_dir="start")  # an untrained one finds no edge likely
    settings = SHORT_TRACE | {"max_step": 4, "optimizer": "sgd", "lr_start": 1.0}
    settings["load_path"] = "start"
    train(**settings, model_dir="plain")
    settings["weigh_mistakes"] = True
    train(**settings, model_dir="tensorflow", engine="tensorflow")
    train([StopsAt(2)], **settings, pool_workers=2)
    train(**settings)
    assert last_weights() == pytest.approx(last_weights("tensorflow"), abs=1e-5)
    assert np.abs(last_weights() - last_weights("plain")).max() > 1e-3


def test_a_problem_that_cannot_weigh_mistakes_refuses_the_flag():
    with pytest.raises(InputError, match="--weigh_mistakes needs `mistake_weights`"):
        train(model="matrix", weigh_mistakes=True, max_step=1)
