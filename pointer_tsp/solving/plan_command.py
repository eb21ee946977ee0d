"""`solve` for an instance that has requirements: its task, its start, and who searches."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pointer_tsp.config import Config
from pointer_tsp.planning import one_vehicle
from pointer_tsp.planning.task import Routes, Task
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import Instance
from pointer_tsp.problem.kinds import PROBLEMS
from pointer_tsp.problem.plan import Plan
from pointer_tsp.problem.requirements import NO_STOP
from pointer_tsp.solving.network import NetworkSolver
from pointer_tsp.solving.planner import Offer, Search
from pointer_tsp.solving.route import Route
from pointer_tsp.solving.warm_start import repaired
from pointer_tsp.support.deadline import Deadline
from pointer_tsp.support.errors import InputError

WINDOWS = PROBLEMS["windows"]
_OF_NETWORK = {"model", "load_path", "decode", "augment", "fix_share", "engine"}


def task_of(instance: Instance, end: int | None, open_path: bool) -> Task:
    wanted = instance.requirements
    assert wanted
    if end not in (None, wanted.depot):
        paired = wanted.after[end] != NO_STOP or end in wanted.after
        if paired or wanted.demand[end] or wanted.prize[end] < np.inf:
            raise InputError("--end is where every vehicle ends, so it has no load, pair or prize")
    return Task(instance, wanted, wanted.depot if end is None and not open_path else end)


def routes_given(task: Task, order: Ints | None, earlier: Any) -> tuple[Routes | None, list[str]]:
    """From a tour file's order, a list of ids or a `Solution`; with notes on what was mended."""
    instance, depot = task.instance, task.wanted.depot
    notes: list[str] = []
    if isinstance(earlier, Plan) and (len(earlier.trips) > 1 or earlier.skipped):
        rows = {instance.ids[stop]: stop for stop in task.stops}
        return [[rows[id_] for id_ in trip.tour if id_ in rows] for trip in earlier.trips], []
    if order is None and earlier is None:
        return None, []
    route = Route(instance, depot, task.end, not task.closed)
    if earlier is not None:
        order, notes = repaired(earlier, route)
    assert order is not None
    return [[stop for stop in route.cut(order).tolist() if stop not in (depot, task.end)]], notes


def network_search(task: Task, config: Config, has_start: bool) -> Search | None:
    """The network alone, if it is asked for. At equal time, the classical searches do better."""
    if has_start or not (config.polish is False or config.given & _OF_NETWORK):
        return None
    instance, wanted = task.instance, task.wanted
    plain = instance.metric == Metric.EUCLIDEAN and instance.data.shape[1] == 2 and task.closed
    if not (config.network and plain and one_vehicle.suits(task) and not wanted.service.any()):
        raise InputError(
            "the network plans one vehicle's round trip in a plane, with windows and no service "
            "times: drop --nopolish and the network's flags"
        )
    if instance.size < WINDOWS.fewest_cities:
        raise InputError(f"the network takes {WINDOWS.fewest_cities} stops or more")
    rows: Sequence[int] = [wanted.depot, *task.stops]
    points = np.column_stack([instance.data[rows], one_vehicle.stops_of(task)[0].timings[:, :2]])
    network = NetworkSolver(config.suited_to(WINDOWS).replace(polish=False), closed=True)
    if network.config.spec.problem is not WINDOWS:
        raise InputError(f"time windows need --model=windows, not {network.config.model}")
    network.prepare(instance.size)

    def run(until: Deadline, seed: int, offer: Offer) -> None:
        for _, order in network.paths(points, True, until.clock.part(until.left)):
            offer([[rows[k] for k in order[1:]]])

    return f"network: {network.decoder.method}", run
