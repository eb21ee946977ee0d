import math
from itertools import permutations

import numpy as np
import pytest

from pointer_tsp import Model
from pointer_tsp.methods.multifragment.reinforce import score_function
from pointer_tsp.problems import POINTS
from pointer_tsp.problems.points import state
from tests.support import SHORT_TRACE, as_if_it_had_died, cities, last_weights, optimum, train

NINE = {"min_data_length": 9, "distribution": "uniform", "num_layers": 2, "lr_start": 0.01}


@pytest.mark.parametrize("objective", ["self_improve", "reinforce"])
def test_it_learns_with_no_classical_search_and_resumes_exactly(objective, monkeypatch):
    points = cities(30, 8)
    best = np.mean([*map(optimum, points)])
    monkeypatch.setattr(POINTS, "labeller", None)
    monkeypatch.setattr(state, "complete", None)
    settings = NINE | {"objective": objective, "references": False, "max_step": 120}
    whole = train(**settings, checkpoint_steps=110)
    assert list(whole.report.metrics) == ["length"]
    assert whole.model.decode(points).lengths.mean() < 1.03 * best
    assert Model(whole.config).decode(points).lengths.mean() > 1.1 * best  # untrained
    unbroken = as_if_it_had_died()
    train(**settings)
    assert np.array_equal(last_weights(), unbroken)


@pytest.mark.parametrize("objective", ["self_improve", "reinforce"])
def test_references_only_show_the_gap_and_it_works_on_matrices_in_tensorflow(objective):
    settings = SHORT_TRACE | {"distribution": "roads", "engine": "tensorflow", "max_step": 2}
    run = train(**settings, objective=objective)
    assert run.config.model == "matrix"
    assert run.report.metrics["gap"] > 0 and run.report.score == run.report.metrics["length"]


def test_the_score_function_is_the_gradient_of_a_steps_log_probability():
    def log_probability(logits, drawn):
        left, total = set(range(len(logits))), 0.0
        for edge in drawn:
            total += logits[edge] - math.log(sum(math.exp(logits[k]) for k in left))
            left.remove(edge)
        return total

    logits = np.random.default_rng(0).normal(size=4) * 3
    for drawn in (*permutations(range(4), 2), (2,), (3, 1, 0, 2)):
        slopes = [
            (log_probability(logits + step, drawn) - log_probability(logits - step, drawn)) / 2e-6
            for step in 1e-6 * np.eye(4)
        ]
        assert score_function(logits, np.array(drawn)) == pytest.approx(slopes, abs=1e-6)
