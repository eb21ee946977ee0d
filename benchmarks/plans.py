"""Measure `solve` with windows and vehicles, beside PyVRP called directly. Use one core.

taskset -c 0 python -m benchmarks.plans
"""

import csv
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyvrp
from pyvrp.stop import MaxRuntime

import pointer_tsp
from benchmarks.common import parser
from pointer_tsp.problem.arrays import Floats

# For each: its folder, the seconds for an instance, and how its distances are rounded.
SETS = {"tsptw": ("tsptw", 3, None), "cvrp": ("cvrp", 10, None), "solomon": ("vrptw", 10, "dimacs")}
MOST_STOPS = 200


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


def instances(folder: Path) -> Iterator[tuple[Path, float]]:
    for row in csv.DictReader((folder / "best_known.csv").read_text().splitlines()):
        large = row["name"].startswith("X-n") and int(row["name"].split("-")[1][1:]) > MOST_STOPS
        if not (large or row["file"].startswith("GH")):
            yield folder / row["file"], float(row["value"])


def summary(gaps: Floats) -> str:
    found = gaps[~np.isnan(gaps)]
    error = found.std(ddof=1) / len(found) ** 0.5
    return (
        f"{found.mean():z.3f} ± {error:.3f}%, worst {found.max():.2f}, {len(found)} of {len(gaps)}"
    )


def main() -> None:
    flags = parser(__doc__, SETS).parse_args()
    for name in flags.rows:
        (folder, seconds, rounding), rows = SETS[name], []
        for path, best in instances(flags.data / folder):
            try:
                ours = pointer_tsp.solve(path, time_limit=seconds, rounding=rounding).length
            except pointer_tsp.RunError:
                ours = np.nan
            rows.append(100 * (np.array([ours, directly(path, seconds, rounding)]) / best - 1))
            print(path.name, rows[-1].round(2), file=sys.stderr, flush=True)
        gaps = np.array(rows)
        print(f"{name}, {seconds} s: solve {summary(gaps[:, 0])}; PyVRP {summary(gaps[:, 1])}")
        print(f"  solve less PyVRP: {summary(gaps[:, 0] - gaps[:, 1])}", flush=True)


if __name__ == "__main__":
    main()
