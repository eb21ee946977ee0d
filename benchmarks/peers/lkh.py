"""Solve instances with LKH, through elkai: `python lkh.py IN.npz OUT.npz`.

IN holds `matrices` (count, n, n) of integers or `points` (count, n, 2), and `seconds` for each
instance, where 0 means one run. An optional `scale` multiplies the points before distances are
rounded, and `popmusic` chooses those candidates in place of the default ones.
OUT holds `tours` (count, n) and the total `seconds`.
"""

import sys
import time

import numpy as np
from elkai import _elkai  # elkai's public classes take no time limit

EXTENT = 1e6  # LKH multiplies distances by 100, and holds them in 32 bits
LARGE = 5_000  # from here on, LKH's default preparation takes longer than the search


def matrix_problem(matrix: np.ndarray) -> list[str]:
    return [
        f"TYPE: {'TSP' if np.array_equal(matrix, matrix.T) else 'ATSP'}",
        f"DIMENSION: {len(matrix)}",
        "EDGE_WEIGHT_TYPE: EXPLICIT",
        "EDGE_WEIGHT_FORMAT: FULL_MATRIX",
        "EDGE_WEIGHT_SECTION",
        *(" ".join(map(str, row)) for row in matrix.tolist()),
    ]


def planar_problem(points: np.ndarray, scale: float | None) -> list[str]:
    shifted = points.astype(np.float64) - points.min(axis=0)
    scaled = shifted * (scale or EXTENT / (shifted.max() or 1.0))
    return [
        "TYPE: TSP",
        f"DIMENSION: {len(points)}",
        "EDGE_WEIGHT_TYPE: EUC_2D",
        "NODE_COORD_SECTION",
        *(f"{city} {x} {y}" for city, (x, y) in enumerate(scaled.tolist(), start=1)),
    ]


def run(problem: list[str], popmusic: bool, limits: list[str]) -> tuple[np.ndarray, float]:
    quick = ["CANDIDATE_SET_TYPE = POPMUSIC", "INITIAL_PERIOD = 100"] if popmusic else []
    parameters = [*limits, *quick, "PROBLEM_FILE = :stdin:"]
    began = time.perf_counter()
    tour = _elkai.solve_problem("\n".join(parameters) + "\n", "\n".join(problem) + "\n")
    return np.array(tour) - 1, time.perf_counter() - began


def solve(problem: list[str], popmusic: bool, seconds: float) -> tuple[np.ndarray, float]:
    """A tour and its time. Where preparing uses up the limit, LKH is allowed one trial anyway."""
    limits = ["RUNS = 1000000", f"TOTAL_TIME_LIMIT = {seconds}"] if seconds else ["RUNS = 1"]
    tour, taken = run(problem, popmusic, limits)
    return (tour, taken) if len(tour) else run(problem, popmusic, ["RUNS = 1", "MAX_TRIALS = 1"])


def main(source: str, target: str) -> None:
    job = dict(np.load(source))
    tours, seconds = [], 0.0
    for data in job["matrices" if "matrices" in job else "points"]:
        if "matrices" in job:
            problem = matrix_problem(data)
        else:
            problem = planar_problem(data, job.get("scale"))
        popmusic = bool(job.get("popmusic", len(data) >= LARGE))
        tour, taken = solve(problem, popmusic, float(job["seconds"]))
        tours.append(tour)
        seconds += taken
    np.savez(target, tours=tours, seconds=seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
