"""Independent answers, and settings small enough to train in a test."""

import math
import os
import subprocess
import sys
import time
from itertools import pairwise, permutations
from pathlib import Path

import numpy as np

from pointer_tsp.checkpoints.archive import read_checkpoint
from pointer_tsp.classical.links import edges_of
from pointer_tsp.config import Config
from pointer_tsp.formats.options import ReadOptions
from pointer_tsp.formats.reading import read_instance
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


def read_with(source, kind="auto", **options):
    return read_instance(source, ReadOptions(kind, **options))


def solve_instance(
    instance,
    start=None,
    end=None,
    open_path=False,
    network=None,
    given=None,
    progress=False,
    **settings,
):
    from pointer_tsp.solving.pipeline import SolveConfig, solve_route
    from pointer_tsp.solving.progress import Watcher
    from pointer_tsp.solving.stroke_route import route_for

    route = route_for(instance, start, end, open_path)
    return solve_route(route, SolveConfig(**settings), network, given, Watcher(bar=progress))


def spawn(*arguments, log="log.txt", **environment):
    """Start main.py in a process of its own, with its standard error in the file `log`."""
    with Path(log).open("w") as errors:
        command = [sys.executable, ROOT / "main.py", *map(str, arguments)]
        return subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=errors, text=True, env=os.environ | environment
        )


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
