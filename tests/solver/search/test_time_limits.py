"""Long steps stop at a deadline, or are not begun. No test here depends on the machine's speed."""

import time
from types import SimpleNamespace

import highspy
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from pointer_tsp.classical.bounds.exact import branch_and_cut
from pointer_tsp.classical.bounds.one_tree import alpha_values, minimum_one_tree
from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.incumbent import Incumbent
from pointer_tsp.classical.search import assignment, polish
from pointer_tsp.classical.search.assignment import assign, assignment_graph, seconds_to_assign
from pointer_tsp.classical.search.candidates import nearest_graph
from pointer_tsp.solver.search.duplicates import merge_duplicates
from pointer_tsp.solver.search.progress import Watcher
from pointer_tsp.solver.search.route import Route
from pointer_tsp.solver.search.running import Step, run_stages
from pointer_tsp.solver.search.stage_log import StageLog
from pointer_tsp.solver.settings import SolveSettings
from pointer_tsp.solver.task import Task
from pointer_tsp.support.deadline import Deadline, OutOfTime
from tests.support import read_instance


def random_costs(size):
    return np.random.default_rng(0).integers(1, 1000, (size, size)) * (1 - np.eye(size))


@pytest.mark.parametrize("step", ["nearest", "assignment", "alpha"])
def test_steps_of_quadratic_time_stop_at_the_deadline(step):
    circuit = Circuit.one_way(random_costs(10))
    nodes = np.arange(circuit.size)
    matrix = circuit.block(nodes, nodes)
    tree = minimum_one_tree(circuit, np.zeros(circuit.size), Deadline())
    function, *arguments = {
        "nearest": (nearest_graph, circuit, nodes, matrix, circuit.fixed),
        "assignment": (assignment_graph, matrix, circuit.fixed, circuit.are_free(nodes)),
        "alpha": (alpha_values, matrix, tree, circuit),
    }[step]
    with pytest.raises(OutOfTime):
        function(*arguments, Deadline(0))


def test_the_search_for_duplicates_stops_at_the_deadline():
    stops = np.arange(12) % 6
    route = Route(read_instance(random_costs(6)[np.ix_(stops, stops)]), None, None, False)
    assert merge_duplicates(route, Deadline()).task.instance.size == 6
    assert merge_duplicates(route, Deadline(0)) is None


def test_no_relaxation_is_presolved_as_that_ignores_the_time_limit(monkeypatch):
    presolved = []

    class Watched(highspy.Highs):
        def run(self):
            if not len(self.getLp().integrality_):
                presolved.append(self.getOptions().presolve != "off")
            return super().run()

    monkeypatch.setattr(highspy, "Highs", Watched)
    circuit = Circuit.one_way(random_costs(12))
    incumbent = Incumbent(circuit, circuit.tour_of(np.arange(12)))
    branch_and_cut(incumbent, minimum_one_tree(circuit, np.zeros(24), Deadline()), Deadline())
    assert incumbent.proven
    assert set(presolved) == {False}


@pytest.mark.parametrize("hardness", [1, 40])
def test_an_assignments_time_is_foreseen_from_a_small_even_sample(monkeypatch, hardness):
    """On this clock, SciPy's solver takes the cube of the size, times the mean of the costs."""
    spent = []

    def solve(costs):
        spent.append(len(costs) ** 3 * costs[np.isfinite(costs)].mean())
        return linear_sum_assignment(costs)

    monkeypatch.setattr(assignment, "linear_sum_assignment", solve)
    monkeypatch.setattr(assignment, "time", SimpleNamespace(thread_time=lambda: sum(spent)))
    rising = np.linspace(0, 1, 240)  # so that the first cities would be no fair sample
    costs = hardness * np.outer(rising, rising)
    foreseen = seconds_to_assign(costs)
    assign(costs + np.diag(np.full(240, np.inf)))
    on_the_sample, on_the_whole = spent
    assert foreseen == pytest.approx(on_the_whole, rel=0.05)
    assert on_the_sample < on_the_whole / 20


@pytest.mark.parametrize(("seconds", "assigned"), [(1, True), (900, False)])
def test_an_assignment_is_begun_only_if_it_will_end_in_time(monkeypatch, seconds, assigned):
    calls = []
    monkeypatch.setattr(polish, "seconds_to_assign", lambda _: seconds)
    monkeypatch.setattr(
        polish, "assignment_graph", lambda *given: calls.append(1) or assignment_graph(*given)
    )
    tour = polish.polish_order(Circuit.one_way(random_costs(12)), np.arange(12), 600, kicks=5)
    assert sorted(tour) == list(range(12))
    assert bool(calls) == assigned


def test_preparing_a_plan_counts_towards_the_limit():
    log = StageLog(Task.tour_of(read_instance(np.eye(2))))
    with log.preparing():
        time.sleep(0.02)
    passed = []
    step = Step(lambda deadline: passed.append(deadline.passed))
    for settings in {"time_limit": 0.01}, {"work_limit": 0.01}:
        run_stages([step], log, SolveSettings.of(**settings), Watcher())
    assert passed == [True, False]
