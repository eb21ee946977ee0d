"""Measure the speed targets: labels, decoding beside rl4co, scaling, and use of the processor.

python -m benchmarks.speed --peer_python PEERS/bin/python --rl4co_python RL4CO/bin/python
"""

import tempfile
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import parser, print_rows, run_main, run_peer, test_set
from benchmarks.results import network
from pointer_tsp.checkpoints.finding import find_checkpoint
from pointer_tsp.checkpoints.variables import to_arrays
from pointer_tsp.classical.labels import label
from pointer_tsp.config import Config
from pointer_tsp.data_loader import TSPDataLoader
from pointer_tsp.decoding.engine import Search
from pointer_tsp.decoding.rollouts.rollout_engine import RolloutEngine
from pointer_tsp.model import Model
from pointer_tsp.problem.slots import as_problems
from pointer_tsp.training.devices import Devices
from pointer_tsp.training.trajectories.dagger import DAgger
from pointer_tsp.training.update import Update

Lines = Iterator[tuple[str, str, str]]
ROUNDS = 5


def seconds_of(work: Callable[[], object], repeats: int) -> float:
    work()
    began = time.perf_counter()
    for _ in range(repeats):
        work()
    return (time.perf_counter() - began) / repeats


def labels(flags: Namespace) -> Lines:
    for name, target in (("20", "0.005%"), ("100", "0.03%")):
        test = test_set(name, flags.data)
        label(test.points[0])
        began = time.perf_counter()
        tours = np.stack([label(points) for points in test.points])
        rate = len(tours) / (time.perf_counter() - began)
        measured = f"{test.gaps(tours).mean():.4f}%, {rate:.0f} a second"
        if flags.peer_python:
            few = test.points[: len(tours) // 16]
            peer = (
                len(few) / run_peer(flags.peer_python, "lkh.py", points=few, seconds=0)["seconds"]
            )
            measured += f", {rate / peer:.1f} times LKH's {peer:.0f}"
        yield f"labels at n={name}, on one core", f"{target}, 3 times LKH's rate", measured


def attention_model(flags: Namespace) -> Lines:
    """The two take turns, since a shared machine's speed changes from minute to minute."""
    for name, target in (("100", "no slower"), ("1000", "3 times faster")):
        test, ours, peer = test_set(name, flags.data).first(512), [], []
        for _ in range(ROUNDS):
            ours.append(network(test)[1])
            if flags.rl4co_python:
                answer = run_peer(
                    flags.rl4co_python, "rl4co_models.py", points=test.points, model="am", minutes=0
                )
                peer.append(answer["seconds"] / len(test.points))
        measured = f"{1000 * np.median(ours):.1f} ms"
        if peer:
            least, middle, most = np.percentile(np.divide(peer, ours), [0, 50, 100])
            measured += f" against {1000 * np.median(peer):.1f} ms: {middle:.2f} times as fast"
            measured += f" ({least:.2f} to {most:.2f})"
        yield f"greedy at n={name}, against rl4co's Attention Model", target, measured


def evaluated(count: int, size: int) -> tuple[float, float]:
    """The seconds that a fresh process reports, and its peak gigabytes."""
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "test.data.npy"), np.random.default_rng(0).random((count, size, 2)))
        text, peak = run_main(["--noreferences", "--log_level=ERROR"], folder)
    return float(text.split()[3]), peak


def scaling(_: Namespace) -> Lines:
    for what, target, small, large in (
        (
            "20,000 instances of 20 cities, against 2,000",
            "11 times; flat",
            (2000, 20),
            (20_000, 20),
        ),
        (
            "one instance of 10,000 cities, against 1,000",
            "15 times; 1.5 GB",
            (1, 1000),
            (1, 10_000),
        ),
    ):
        (seconds, peak), (more, higher) = evaluated(*small), evaluated(*large)
        times = f"{more:.2f} s against {seconds:.2f} s: {more / seconds:.1f} times"
        yield what, target, f"{times}; {higher:.2f} GB against {peak:.2f} GB"


def flops_of(network: Any) -> int:
    """In the matrix products of one step of a step-wise network."""
    tokens, width = network.roles.shape
    flops = len(network.blocks) * 4 * tokens**2 * width
    for name, array in to_arrays(network).items():
        flops += 2 * array.size * (1 if "surround" in name else tokens) * name.endswith("kernel")
    return flops


def utilisation(flags: Namespace) -> Lines:
    """Counts the matrix products alone, so features, softmax and the optimiser are overhead."""
    square = np.ones((2048, 2048), np.float32)
    peak = 2 * 2048**3 / seconds_of(lambda: square @ square, 5)
    yield "matrix-multiply rate, float32, NumPy", "", f"{peak / 1e9:.0f} GFLOP/s"

    def share(seconds: float, work: float) -> str:
        return f"{1e6 * seconds:.0f} µs a state, {work / seconds / peak:.0%} of that rate"

    with tempfile.TemporaryDirectory() as folder:
        config = Config(data_dir=folder)
        stepwise = Model.load(find_checkpoint(Config(model="stepwise"))).network
        objective = DAgger(config, RolloutEngine(stepwise, 100), TSPDataLoader(config))
        update, batch = Update(config, objective, Devices(config)), objective.batch(0)
    cascade = Model.load(find_checkpoint(config)).network
    problems = as_problems(test_set("500", flags.data).points[:32])  # so most windows are full
    for name, part in ("step-wise", stepwise), ("glance", cascade.glance), ("wide", cascade.wide):
        seconds = seconds_of(partial(RolloutEngine(part, 500).rollout, problems, Search()), 2)
        yield f"decoding, {name} network", "", share(seconds / 32 / 499, flops_of(part))
    trained = seconds_of(lambda: update(batch, 0.0), 30) / config.batch_size
    yield "the default run's update", "", share(trained, 3 * flops_of(stepwise))


ROWS = {row.__name__: row for row in (labels, attention_model, scaling, utilisation)}

if __name__ == "__main__":
    arguments = parser(__doc__, ROWS).parse_args()
    print_rows(line for name in arguments.rows for line in ROWS[name](arguments))
