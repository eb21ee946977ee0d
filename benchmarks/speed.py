"""Measure the speed targets: labels, decoding beside rl4co, scaling, and use of the processor.

python -m benchmarks.speed --peer_python PEERS/bin/python --rl4co_python RL4CO/bin/python
python -m benchmarks.speed --rows other_commit --checkout FOLDER
"""

import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common import ROOT, parser, print_rows, run_peer, run_python, test_set
from benchmarks.results import network
from pointer_tsp.checkpoints.finding import find_checkpoint
from pointer_tsp.classical.labels import label
from pointer_tsp.config import Config
from pointer_tsp.methods.multifragment.cpu.numba_backend import NumbaBackend
from pointer_tsp.methods.multifragment.settings import FAST_SHARE
from pointer_tsp.problems.points.state import PointsState

Lines = Iterator[tuple[str, str, str]]
ROUNDS = 3
GREEDY = """
import sys, time, numpy as np
from pointer_tsp.config import Config
from pointer_tsp.solver.search.network import NetworkSolver
solver = NetworkSolver(Config(), closed=True)
points = np.random.default_rng(0).random((int(sys.argv[1]), 2))
solver.prepare(len(points))
began = time.perf_counter()
solver.decoder.first(points[None])
print(time.perf_counter() - began)
"""
GAP_AND_TIME = """
import sys, pathlib
from benchmarks.common import test_set
from benchmarks.results import network
test = test_set(sys.argv[1], pathlib.Path(sys.argv[2]))
gaps, seconds = network(test, **{"fix_share": float(x) for x in sys.argv[3:]})
print(gaps.mean(), seconds)
"""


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
    """They take turns, since a shared machine's speed changes from minute to minute."""
    for name, targets in ("100", ("2.5", "0.33")), ("1000", ("0.5", "0.1")):
        test, shares = test_set(name, flags.data).first(256), (None, FAST_SHARE)
        ours, peer = [], []
        for _ in range(ROUNDS):
            ours.append([network(test, fix_share=share)[1] for share in shares])
            if flags.rl4co_python:
                answer = run_peer(
                    flags.rl4co_python, "rl4co_models.py", points=test.points, model="am", minutes=0
                )
                peer.append(answer["seconds"] / len(test.points))
        for what, target, times in zip(
            ("default", "fast"), targets, np.transpose(ours), strict=True
        ):
            measured = f"{1000 * np.median(times):.1f} ms"
            if peer:
                least, middle, most = np.percentile(times / peer, [0, 50, 100])
                measured += f" against {1000 * np.median(peer):.1f} ms: {middle:.2f} of its time"
                measured += f" ({least:.2f} to {most:.2f})"
            yield f"{what} greedy at n={name}, beside rl4co's Attention Model", target, measured


def other_commit(flags: Namespace) -> Lines:
    """Each commit decodes with its own engine and weights, and they take turns."""
    if not flags.checkout:
        yield "greedy beside another commit", "", "not measured: it needs --checkout"
        return
    runs = [(flags.checkout, []), (ROOT, []), (ROOT, [0.25]), (ROOT, [0.3])]
    for name in "100", "1000":
        arguments = ["-c", GAP_AND_TIME, name, flags.data.absolute()]
        printed = [run_python([*arguments, *share], folder)[0] for folder, share in runs * ROUNDS]
        gaps, times = np.loadtxt(printed).T.reshape(2, ROUNDS, len(runs))
        shares = np.percentile(times / times[:, :1], [0, 50, 100], axis=0).T
        for number, (_, share) in enumerate(runs[1:], 1):
            gap, (least, middle, most) = gaps[0, number], shares[number]
            what = f"`--fix_share={share[0]}`" if share else "default"
            measured = f"{gap:.3f}% against {gaps[0, 0]:.3f}%, in {middle:.2f} of its time"
            yield (
                f"{what} greedy at n={name}, beside the other commit's default",
                "its gap in 0.33" if share else "0.5",
                f"{measured} ({least:.2f} to {most:.2f})",
            )


def scaling(_: Namespace) -> Lines:
    small = run_python(["-c", GREEDY, 10_000], ROOT)[0]
    large, peak = run_python(["-c", GREEDY, 100_000], ROOT)
    times = f"{float(large):.1f} s against {float(small):.2f} s: {float(large) / float(small):.1f}"
    yield "greedy on 100,000 cities, against 10,000", "12 times; 2 GB", f"{times}; {peak:.2f} GB"


def utilisation(_: Namespace) -> Lines:
    """Counts the matrix products alone, so gathering, gates and features are overhead."""
    square = np.ones((2048, 2048), np.float32)
    with threadpool_limits(1):  # as the engine is timed; two virtual cores may share one real one
        peak = 2 * 2048**3 / seconds_of(lambda: square @ square, 5)
    yield "NumPy's float32 matrix-multiply rate, on one thread", "", f"{peak / 1e9:.0f} GFLOP/s"
    weights = find_checkpoint(Config()).part("model")
    backend, state = (
        NumbaBackend(weights),
        PointsState.of(np.random.default_rng(0).random((500, 2))),
    )
    graph = state.observe()
    flops = sum(
        2 * array.size * len(graph.edges if "edge" in name or "point/" in name else graph.nodes)
        for name, array in weights.items()
        if name.endswith("kernel")
    )
    for what, work in (
        ("the network's forward pass", lambda: backend.logits([graph])),
        ("with neighbours and features", lambda: backend.logits([state.observe()])),
    ):
        seconds = seconds_of(work, 200)
        share = (
            f"{1e6 * seconds / 500:.1f} µs for an open end, {flops / seconds / peak:.0%} of that"
        )
        yield f"Numba engine: {what}", "", share


ROWS = {row.__name__: row for row in (labels, attention_model, other_commit, scaling, utilisation)}

if __name__ == "__main__":
    options = parser(__doc__, ROWS)
    options.add_argument("--checkout", type=Path, help="a folder with another commit's files")
    arguments = options.parse_args()
    print_rows(line for name in arguments.rows for line in ROWS[name](arguments))
