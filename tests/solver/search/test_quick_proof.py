"""A small instance is proven by HiGHS alone, and waits for no compiling that it does not need."""

import subprocess
import sys
import time

import numpy as np
import pytest

import pointer_tsp
from pointer_tsp.solver.result import Trip
from pointer_tsp.solver.search import tour_search
from pointer_tsp.solver.search.progress import Watcher
from pointer_tsp.solver.search.running import Step, run_stages
from pointer_tsp.solver.search.stage_log import StageLog
from pointer_tsp.solver.settings import SolveSettings
from pointer_tsp.solver.task import Task
from tests.support import ROOT, cities, length, optimum, read_instance

AMPLE = 120  # seconds

# Prints the module of each kernel that was compiled, or loaded from the cache.
KERNELS_USED = """
import gc, numpy as np, pointer_tsp
from numba.core.dispatcher import Dispatcher
from pointer_tsp.solver.search import tour_search

tour_search.MAX_QUICK_PROOF_SECONDS = 120  # however busy the machine is
points = np.random.default_rng(0).uniform(size=(20, 2))
for source, settings in [
    ("data/example.csv", {}),
    (points, {"input_kind": "latlon", "start": 3, "end": 4}),
    (np.vstack([points, points[:3]]), {"exact": True}),
    (np.random.default_rng(0).integers(1, 99, (12, 12)) * (1 - np.eye(12)), {}),
]:
    assert pointer_tsp.solve(source, time_limit=120, **settings).optimal
for item in gc.get_objects():
    if type(item) in Dispatcher.__subclasses__() and item.signatures:
        print(item.py_func.__module__)
"""


def test_small_instances_use_no_kernel_of_the_search_or_the_network():
    command = [sys.executable, "-c", KERNELS_USED]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    modules = {name.rpartition(".")[2] for name in done.stdout.split() if "pointer_tsp" in name}
    assert modules == {"circuit", "constructions", "distances", "links", "one_tree"}


@pytest.mark.parametrize(
    ("settings", "first"),
    [
        ({}, "classical: greedy edges"),
        ({"decode": "greedy"}, "network: greedy"),
        ({"network": True}, "network: greedy"),
        ({"load_path": "shipped"}, "network: greedy"),
        ({"model": "multifragment"}, "network: greedy"),
    ],
)
def test_the_network_runs_if_it_is_asked_for_and_a_note_says_if_not(settings, first):
    points = cities(1, 8)[0]
    solution = pointer_tsp.solve(points, time_limit=AMPLE, **settings)
    assert solution.stages[0].method == first
    assert solution.optimal
    assert solution.length == pytest.approx(optimum(points))
    assert any("network was not used" in note for note in solution.notes) == (not settings)


def test_the_search_follows_a_quick_proof_that_runs_out_of_time(monkeypatch):
    monkeypatch.setattr(tour_search, "MAX_QUICK_PROOF_SECONDS", 0)
    monkeypatch.setattr(tour_search, "QUICK_PROOF_SECONDS_PER_PAIR", 0)
    points = cities(1, 8)[0]
    solution = pointer_tsp.solve(points, time_limit=AMPLE)
    assert "Lin-Kernighan" in solution.method
    assert solution.optimal
    assert solution.length == pytest.approx(optimum(points))


def test_ctrl_c_while_the_search_compiles_returns_the_tour_so_far(monkeypatch):
    def interrupted():
        raise KeyboardInterrupt

    monkeypatch.setattr(tour_search, "MAX_QUICK_PROOF_SECONDS", 0)
    monkeypatch.setattr(tour_search, "compile_kernels", interrupted)
    points = cities(1, 30)[0]
    solution = pointer_tsp.solve(points, time_limit=AMPLE)
    assert solution.method == "classical: greedy edges"
    assert solution.length == pytest.approx(length(points, solution.tour))
    assert solution.notes[-1].startswith("Interrupted")


@pytest.mark.parametrize(("compiles", "left", "spent"), [(True, 60, 0), (False, 15, 45)])
def test_compiling_takes_nothing_from_the_time_limit(monkeypatch, compiles, left, spent):
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    instance = read_instance(np.eye(2))
    log = StageLog(Task.tour_of(instance))
    seen = []

    def wait(deadline):
        now[0] += 45
        seen.append(deadline.left)

    def finish(deadline):
        seen.append(deadline.left)
        log.end("given", (Trip(instance, np.arange(2), True),))

    steps = [Step(wait, compiles=compiles), Step(finish)]
    run_stages(steps, log, SolveSettings.of(time_limit=60), Watcher())
    assert seen == [left, left]
    assert log.solution().seconds == spent
