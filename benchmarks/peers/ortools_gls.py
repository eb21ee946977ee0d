"""Solve instances with OR-Tools' guided local search: `python ortools_gls.py IN.npz OUT.npz`.

IN holds `matrices` (count, n, n) of integers or `points` (count, n, 2), and `seconds` for each
instance, where 0 means the first local optimum. OUT holds `tours` (count, n) and the total
`seconds`.
"""

import sys
import time

import numpy as np
from ortools.constraint_solver import pywrapcp, routing_enums_pb2

EXTENT = 1e6  # OR-Tools takes whole distances only


def whole_distances(points: np.ndarray) -> np.ndarray:
    offsets = points[:, None].astype(np.float64) - points
    scale = EXTENT / (np.ptp(points, axis=0).max() or 1.0)
    return np.rint(np.linalg.norm(offsets, axis=-1) * scale).astype(np.int64)


def solve(matrix: list[list[int]], seconds: float) -> list[int]:
    manager = pywrapcp.RoutingIndexManager(len(matrix), 1, 0)
    model = pywrapcp.RoutingModel(manager)
    model.SetArcCostEvaluatorOfAllVehicles(model.RegisterTransitMatrix(matrix))
    search = pywrapcp.DefaultRoutingSearchParameters()
    search.first_solution_strategy = routing_enums_pb2.FirstSolutionStrategy.PATH_CHEAPEST_ARC
    if seconds:
        guided = routing_enums_pb2.LocalSearchMetaheuristic.GUIDED_LOCAL_SEARCH
        search.local_search_metaheuristic = guided
        search.time_limit.FromMilliseconds(round(1000 * seconds))
    solution = model.SolveWithParameters(search)
    if solution is None:
        sys.exit(f"OR-Tools found no tour in {seconds} s")
    tour, index = [], model.Start(0)
    while not model.IsEnd(index):
        tour.append(manager.IndexToNode(index))
        index = solution.Value(model.NextVar(index))
    return tour


def main(source: str, target: str) -> None:
    job = dict(np.load(source))
    tours, seconds = [], 0.0
    for matrix in job["matrices"] if "matrices" in job else map(whole_distances, job["points"]):
        rows = matrix.tolist()
        began = time.perf_counter()
        tours.append(solve(rows, float(job["seconds"])))
        seconds += time.perf_counter() - began
    np.savez(target, tours=tours, seconds=seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
