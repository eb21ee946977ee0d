"""Measure how soon `solve` refuses a file that is too large, and answers in a warm process.

python -m benchmarks.at_once
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import pointer_tsp
from benchmarks.common import ROOT, parser, print_rows
from pointer_tsp.problem.instance import MAX_CITIES

CALLS = 200

Line = tuple[str, str, str]  # what, target, measured


def run_solve(file: Path, cache: Path) -> tuple[float, str]:
    """The seconds that the whole process takes, and its standard error."""
    command = [sys.executable, str(ROOT / "main.py"), "solve", str(file)]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    began = time.perf_counter()
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    seconds = time.perf_counter() - began
    if done.returncode not in (0, 2):
        raise SystemExit(done.stderr)
    return seconds, done.stderr


def process_rows(scratch: Path) -> Iterator[Line]:
    large = scratch / "large.csv"
    large.write_text("x,y\n" + "1234.567891,9876.543219\n" * (MAX_CITIES + 1))
    seconds, said = run_solve(large, scratch)
    measured = f"{seconds:.2f} s" if f"{MAX_CITIES:,}" in said else "not refused"
    yield f"refusing {MAX_CITIES + 1:,} rows, whole process", "", measured


def call_rows() -> Iterator[Line]:
    rng = np.random.default_rng(0)
    points = rng.uniform(size=(CALLS, 20, 2))
    straight = np.linalg.norm(points[:, None] - points[:, :, None], axis=-1)
    kinds = {
        "uniform points": points,
        "points of a 7 by 7 grid": rng.integers(7, size=points.shape),
        "stops with one-way detours": straight * rng.uniform(1, 1.3, straight.shape),
    }
    pointer_tsp.solve(points[0])
    for kind, instances in kinds.items():
        times, proven = [], 0
        for instance in instances:
            began = time.perf_counter()
            proven += pointer_tsp.solve(instance).optimal
            times.append(1000 * (time.perf_counter() - began))
        median, most, worst = np.percentile(times, [50, 95, 100])
        measured = f"median {median:.0f} ms, 95% within {most:.0f} ms, worst {worst:.0f} ms"
        yield f"`solve()` on 20 {kind}", "50 ms, proven", f"{measured}; {proven} of {CALLS} proven"


def main() -> None:
    parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print_rows([*process_rows(Path(scratch)), *call_rows()])


if __name__ == "__main__":
    main()
