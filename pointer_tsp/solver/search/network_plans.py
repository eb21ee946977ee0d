"""The plans that a network can make: one vehicle with windows, or many with a capacity."""

import numpy as np

from pointer_tsp.methods.protocols import Constraints
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.base import Problem
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.projection import plane_of
from pointer_tsp.problems import CVRP, WINDOWS
from pointer_tsp.solver.search import one_vehicle
from pointer_tsp.solver.task import Routes, Task


def problem_for(task: Task) -> Problem | None:
    """The network's problem that this plan is an instance of, if there is one."""
    instance = task.instance
    if not task.closed or instance.metric == Metric.MATRIX or instance.data.shape[1] != 2:
        return None
    if instance.metric == Metric.EUCLIDEAN and one_vehicle.suits(task):
        return None if task.wanted.service.any() else WINDOWS
    return CVRP if _has_capacities_alone(task) else None


def _has_capacities_alone(task: Task) -> bool:
    wanted = task.wanted
    if wanted.has_times or wanted.has_pairs_or_prizes or len(task.builds) > 1:
        return False
    capacity = task.vehicles[0].capacity
    return len(capacity) == 1 and 0 < capacity[0] < np.inf and bool((wanted.demand >= 0).all())


def points_of(task: Task, problem: Problem) -> Floats:
    """The task as the network takes it. Its rows are `one_vehicle.rows_of`: the depot is first."""
    rows = one_vehicle.rows_of(task)
    if problem is WINDOWS:
        windows = one_vehicle.timings_of(task, one_vehicle.costs_of(task))[:, :2]
        return np.column_stack([task.instance.data[rows], windows])
    plane = plane_of(task.instance)
    assert plane is not None
    demands = [task.vehicles[0].capacity[0], *task.wanted.demand[task.stops, 0]]
    return np.column_stack([plane[rows], demands])


def constraints_of(task: Task, problem: Problem) -> Constraints:
    """Routes are compared in the task's own metric. With windows, that is the plain one."""
    if problem is WINDOWS:
        return Constraints()
    rows = np.array(one_vehicle.rows_of(task))
    return Constraints(lambda first, second: task.instance.between(rows[first], rows[second]))


def routes_of(task: Task, tour: Ints) -> Routes:
    """Each visit to the depot begins a route. There may be more of them than there are vehicles."""
    rows = np.array(one_vehicle.rows_of(task))
    trips = np.split(rows[tour], np.flatnonzero(tour == 0))
    return dict(enumerate(trip[1:].tolist() for trip in trips if len(trip) > 1))
