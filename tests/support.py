"""Independent answers, and settings small enough to train in a test."""

import math
import os
import subprocess
import sys
import time
from dataclasses import replace
from itertools import pairwise, permutations
from pathlib import Path

import numpy as np

from pointer_tsp.checkpoints.archive import read_checkpoint
from pointer_tsp.classical.links import edges_of
from pointer_tsp.config import Config
from pointer_tsp.solver.check import checked_solution
from pointer_tsp.solver.reading.files import read_source
from pointer_tsp.solver.reading.options import ReadOptions
from pointer_tsp.solver.result import Solution, Trip
from pointer_tsp.solver.search.choosing import choose_stages
from pointer_tsp.solver.search.progress import Watcher
from pointer_tsp.solver.search.running import run_stages
from pointer_tsp.solver.search.stage_log import StageLog
from pointer_tsp.solver.settings import SolveSettings
from pointer_tsp.solver.task import Given, Task
from pointer_tsp.training.callbacks import Callback

ROOT = Path(__file__).resolve().parent.parent
TINY = {
    "hidden_dim": 16,
    "num_layers": 1,
    "min_data_length": 7,
    "max_data_length": 9,
    "batch_size": 16,
    "valid_num": 16,
    "test_num": 4,
    "model_dir": "run",
}
# TensorFlow traces the network once for each step of --unroll. Two are the fewest with a memory.
# The default is held to Numba's gradient in multifragment/test_learning.py.
SHORT_TRACE = {"unroll": 2}


def tiny_settings(**changes):
    """Of the default model, unless another is named."""
    model = changes.get("model")
    older = {"hidden_dim": 24} if model in ("stepwise", "cascade", "lstm", "attention") else {}
    return TINY | older | ({"window": 6} if model in ("stepwise", "cascade") else {}) | changes


def tiny(**changes):
    return Config(**tiny_settings(**changes))


def tiny_flags(**changes):
    settings = tiny_settings(**changes).items()
    return ["--is_train", *(f"--{name}={value}" for name, value in settings if value is not None)]


def train(callbacks=(), **changes):
    from pointer_tsp.trainer import Trainer

    return Trainer(tiny(**changes), callbacks=callbacks).train()


class StopsAt(Callback):
    def __init__(self, step):
        self.step = step

    def on_step_end(self, run):
        if run.step == self.step:
            run.stop()


def read_instance(source, options=ReadOptions()):
    return read_source(source, options).instance


def read_with(source, kind="auto", **options):
    return read_instance(source, ReadOptions(kind, **options))


def solution_of(instance, order, closed=True, stages=(), seconds=0.0, **fields):
    trip = Trip(instance, np.array(order), closed)
    return Solution(Task.tour_of(instance), (trip,), stages, seconds, **fields)


def solve_instance(
    instance,
    start=None,
    end=None,
    open_path=False,
    network=None,
    given=None,
    progress=False,
    greedy_suffices=False,
    **settings,
):
    """The middle three steps of `solve`, with any stand-in for the network."""
    given = None if given is None else Given([list(given)])
    task = Task.tour_of(instance, start=start, end=end, open_path=open_path, given=given)
    settings = SolveSettings.of(decode=None if greedy_suffices else "reconstruct", **settings)
    log = StageLog(replace(task, notes=instance.account.notes if instance.account else ()))
    run_stages(choose_stages(log, settings, network), log, settings, Watcher(bar=progress))
    return checked_solution(log)


def spawn(*arguments, log="log.txt", **environment):
    """Start main.py in a process of its own, with its standard error in the file `log`."""
    with Path(log).open("w") as errors:
        command = [sys.executable, ROOT / "main.py", *map(str, arguments)]
        return subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=errors, text=True, env=os.environ | environment
        )


def python_running(script, *arguments):
    """The command for a script that imports TensorFlow. Like main.py, it seldom collects."""
    prelude = "import atexit, gc; gc.set_threshold(100_000); atexit.register(gc.freeze)"
    return [sys.executable, "-c", f"{prelude}\n{script}", *arguments]


def wait_for(condition, *processes):
    while not condition():
        assert all(process.poll() is None for process in processes), "a process ended too soon"
        time.sleep(0.05)


def checkpoints(folder="run"):
    return sorted(Path(folder).glob("ckpt-*.npz"))


def as_if_it_had_died(folder="run"):
    """Take a run back to its last checkpoint but one. Returns the weights that it had reached."""
    weights = last_weights(folder)
    checkpoints(folder)[-1].unlink()
    return weights


def last_weights(folder="run"):
    weights = read_checkpoint(checkpoints(folder)[-1]).part("model")
    return np.concatenate([weights[name].ravel() for name in sorted(weights)])


def path_length(points, order):
    return sum(math.dist(points[a], points[b]) for a, b in pairwise(order))


def length(points, tour):
    assert sorted(tour) == list(range(len(points)))
    return path_length(points, [*tour, tour[0]])


def shortest_path(points, first, between, last):
    return min(path_length(points, [first, *middle, last]) for middle in permutations(between))


def optimum(points):
    return shortest_path(points, 0, range(1, len(points)), 0)


def cities(count, size, seed=0):
    return np.random.default_rng(seed).uniform(size=(count, size, 2))


def cost_of(costs, tour, closed=True):
    assert sorted(tour) == list(range(len(costs)))
    return sum(costs[a, b] for a, b in pairwise([*tour, tour[0]] if closed else tour))


def edge_set(tour):
    return set(map(frozenset, edges_of(np.array(tour)).tolist()))


def priorities(z, points, pairs, caution):
    """As in docs/how-it-works/decoding.md, for all of a step's edges `pairs`, with logits `z`."""
    ends = np.unique(pairs)
    radii = np.linalg.norm(points - points[ends].mean(axis=0), axis=1)
    o = np.minimum(radii / radii[ends].mean(), 1.2)
    d = np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1)
    w = d * np.exp(-0.75 * o[pairs].sum(axis=1))
    r = z.copy()
    likely = z > 0
    if likely.any():
        usual = np.exp(np.log(w[likely]).mean())
        r[likely] = np.log(1 + (np.exp(z[likely]) - 1) / (w[likely] / usual) ** caution)
    return r
