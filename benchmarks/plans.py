"""Measure `solve` with windows and vehicles, beside PyVRP called directly. Use one core.

    taskset -c 0 python -m benchmarks.plans

With --checkout, the rival is another version of this project. Both then run at the same moment on
the one core, so that whatever else keeps the machine busy slows them alike.

    taskset -c 0 python -m benchmarks.plans --checkout ../released --every 5
"""

import argparse
import csv
import json
import subprocess
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pyvrp
from pyvrp.stop import MaxRuntime

from benchmarks.common import ROOT, parser
from pointer_tsp.problem.arrays import Floats

# For each: its folder, the seconds for an instance, and how its distances are rounded.
SETS = {"tsptw": ("tsptw", 3, None), "cvrp": ("cvrp", 10, None), "solomon": ("vrptw", 10, "dimacs")}
MOST_STOPS = 200
# Runs in a checkout, and answers each line of settings with a length. It needs only the public API.
SOLVER = """
import json, sys, pointer_tsp
for line in sys.stdin:
    try:
        print(pointer_tsp.solve(**json.loads(line)).length, flush=True)
    except pointer_tsp.RunError:
        print("nan", flush=True)
"""


def one_vehicle(costs: Any, windows: Any) -> pyvrp.ProblemData:
    """Of whole numbers. Time is cost."""
    clients = [pyvrp.Client(k, tw_early=a, tw_late=b) for k, (a, b) in enumerate(windows.tolist())]
    vehicle = pyvrp.VehicleType(tw_early=clients[0].tw_early, tw_late=clients[0].tw_late)
    places = [pyvrp.Location(0, 0) for _ in clients]
    return pyvrp.ProblemData(places, clients[1:], [pyvrp.Depot(0)], [vehicle], [costs], [costs])


def pyvrp_length(data: pyvrp.ProblemData, seconds: float, seed: int = 0) -> float:
    """With its own defaults. NaN if it finds no plan."""
    with warnings.catch_warnings(action="ignore"):
        best = pyvrp.solve(data, MaxRuntime(seconds), seed, collect_stats=False).best
    return best.distance() if best.is_feasible() else np.nan


def directly(path: Path, seconds: float, rounding: str | None) -> float:
    if path.suffix == ".vrp":
        return pyvrp_length(pyvrp.read(path, rounding or "round"), seconds) / (
            10 if rounding else 1
        )
    lines = [line for line in path.read_text().splitlines() if not line.startswith("#")]
    size, *numbers = map(int, " ".join(lines).split())
    costs = np.reshape(numbers[: size * size], (size, size)) * (1 - np.eye(size, dtype=int))
    return pyvrp_length(one_vehicle(costs, np.reshape(numbers[size * size :], (size, 2))), seconds)


def best_known(folder: Path) -> dict[Path, float]:
    """The best known length for each file of a folder of public data."""
    rows = csv.DictReader((folder / "best_known.csv").read_text().splitlines())
    return {folder / row["file"]: float(row["value"]) for row in rows}


def nodes_in(x_file: Path) -> int:
    """An X instance's name says how many it has, with the depot, as in X-n101-k25."""
    return int(x_file.stem.split("-")[1].removeprefix("n"))


def instances(folder: Path) -> Iterator[tuple[Path, float]]:
    for path, length in best_known(folder).items():
        large = path.stem.startswith("X-n") and nodes_in(path) > MOST_STOPS
        if not (large or path.relative_to(folder).parts[0].startswith("GH")):
            yield path, length


def summary(gaps: Floats) -> str:
    found = gaps[~np.isnan(gaps)]
    error = found.std(ddof=1) / len(found) ** 0.5
    return (
        f"{found.mean():z.3f} ± {error:.3f}%, worst {found.max():.2f}, {len(found)} of {len(gaps)}"
    )


def solver_in(checkout: Path) -> subprocess.Popen[str]:
    command = [sys.executable, "-c", SOLVER]  # which imports from its working folder first
    pipe = subprocess.PIPE
    return subprocess.Popen(command, cwd=checkout, stdin=pipe, stdout=pipe, text=True)


def lengths_from(solvers: list[subprocess.Popen[str]], path: Path, **settings: Any) -> list[float]:
    """All of them work at once."""
    request = json.dumps({"points_or_path": str(path.resolve()), **settings})
    for solver in solvers:
        print(request, file=solver.stdin, flush=True)
    return [float(solver.stdout.readline()) for solver in solvers if solver.stdout]


def measure(name: str, solvers: list[subprocess.Popen[str]], flags: argparse.Namespace) -> None:
    folder, seconds, rounding = SETS[name]
    seconds = flags.seconds or seconds
    chosen = list(instances(flags.data / folder))[:: flags.every]
    lengths_from(solvers, chosen[0][0], time_limit=0.01, rounding=rounding)  # loads and compiles
    rows = []
    for path, best in chosen:
        lengths = lengths_from(solvers, path, time_limit=seconds, rounding=rounding)
        if not flags.checkout:
            lengths.append(directly(path, seconds, rounding))
        rows.append(100 * (np.array(lengths) / best - 1))
        print(path.name, rows[-1].round(2), file=sys.stderr, flush=True)
    ours, theirs = np.transpose(rows)
    rival = flags.checkout or "PyVRP"
    print(f"{name}, {seconds} s: solve {summary(ours)}; {rival} {summary(theirs)}")
    print(f"  solve less {rival}: {summary(ours - theirs)}", flush=True)


def main() -> None:
    arguments = parser(__doc__, SETS)
    add = arguments.add_argument
    add("--checkout", type=Path, help="the folder of another version, in place of PyVRP")
    add("--every", type=int, default=1, help="take only one instance in so many")
    add("--seconds", type=float, help="for each instance, in place of its set's own")
    flags = arguments.parse_args()
    if flags.checkout and not (flags.checkout / "pointer_tsp").is_dir():
        arguments.error(f"{flags.checkout} is no checkout of this project")
    with ExitStack() as stack:
        checkouts = [ROOT, flags.checkout] if flags.checkout else [ROOT]
        solvers = [stack.enter_context(solver_in(checkout)) for checkout in checkouts]
        for name in flags.rows:
            measure(name, solvers, flags)


if __name__ == "__main__":
    main()
