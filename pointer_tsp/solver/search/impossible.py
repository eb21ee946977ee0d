"""Proofs that there is no plan, each with the stops or the vehicle that are at fault."""

import math

import numpy as np
from scipy.sparse.csgraph import csgraph_from_dense, floyd_warshall

from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.distances import Metric
from pointer_tsp.solver.search.driving import beyond
from pointer_tsp.solver.task import Task
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import listed, quoted

MAX_NAMED = 50  # stops
MAX_COMPARED = 300  # stops, up to which one vehicle's are tried in pairs
_NO_SHORTCUTS = (Metric.EUCLIDEAN, Metric.GREAT_CIRCLE, Metric.MANHATTAN, Metric.CHEBYSHEV)


def refuse_impossible(task: Task) -> dict[int, str]:
    """Returns the optional stops that cannot be served, each with its name and the reason."""
    wanted = task.wanted
    _refuse_empty_shifts(task)
    reasons = _unservable(task)
    told = {stop: f"{quoted(task.instance.ids[stop])} {why}" for stop, why in reasons.items()}
    if faults := [text for stop, text in told.items() if wanted.prize[stop] == np.inf]:
        raise InputError(f"no plan can serve these stops: {listed(faults, str, MAX_NAMED)}")
    _refuse_overload(task)
    if len(task.vehicles) == 1 and wanted.has_windows and task.instance.size <= MAX_COMPARED:
        _refuse_clashes(task)
    return told


def _refuse_empty_shifts(task: Task) -> None:
    wanted = task.wanted
    for vehicle in task.vehicles if wanted.fleet else ():
        start = wanted.first_moment(vehicle)
        end_opens = start if vehicle.end is None else wanted.opens[vehicle.end]
        if start > wanted.closes[vehicle.start] or max(start, end_opens) > vehicle.closes:
            raise InputError(
                f"--fleet: the shift of {quoted(vehicle.name)} is outside the hours of its depot"
            )


def _refuse_overload(task: Task) -> None:
    wanted = task.wanted
    required = [stop for stop in task.singles if wanted.prize[stop] == np.inf]
    for kind, name in enumerate(wanted.load_kinds):
        demand = wanted.demand[required, kind]
        total = max(demand.clip(min=0).sum(), -demand.clip(max=0).sum())
        room = math.fsum(vehicle.capacity[kind] for vehicle in task.vehicles)
        if not beyond(total, room):
            continue
        loads = f"the loads come to {total:g} {name}".rstrip()
        if wanted.fleet:
            raise InputError(f"{loads}, but the fleet carries only {room:g}")
        raise InputError(
            f"{loads}, but {wanted.vehicles} vehicle(s) of {wanted.capacity:g} carry less: "
            f"give --vehicles {math.ceil(total / wanted.capacity)} or more"
        )


def _quickest(task: Task, costs: Floats, direct: Floats, most: float = np.inf) -> Floats:
    """The time to each stop by way of any others, by Dijkstra's method, as far as `most`."""
    pace = task.wanted.time_per_cost
    least = direct.copy()
    done = np.full(len(direct), task.instance.metric in _NO_SHORTCUTS)
    while True:
        unsettled = np.where(done, np.inf, least)
        nearest = unsettled.argmin()
        if unsettled[nearest] >= most / pace:
            return least * pace
        done[nearest] = True
        np.minimum(least, least[nearest] + costs[nearest], out=least)


def _unservable(task: Task) -> dict[int, str]:
    """Those that not even a vehicle with the best of each one's depots and limits could serve."""
    wanted = task.wanted
    costs = task.costs
    builds = task.builds
    starts = list({vehicle.start for vehicle in builds})
    ends = {vehicle.end for vehicle in builds}
    there = _quickest(task, costs, costs[starts].min(axis=0))
    back = _quickest(task, costs.T, np.min([task.costs_to(end) for end in ends], axis=0))
    start = min(map(wanted.first_moment, builds))
    due = max(vehicle.closes for vehicle in builds)
    longest = max(vehicle.longest for vehicle in builds)
    capacity = np.max([vehicle.capacity for vehicle in builds], axis=0)

    begins = np.maximum(start + wanted.service[starts].min() + there, wanted.opens)
    done = begins + wanted.service
    loads = np.abs(wanted.demand)
    overloads = beyond(loads, capacity)
    unit = " minutes" if wanted.clock else ""
    reasons = {}
    for stop in task.stops:
        away = f"{there[stop]:.4g}{unit} away"
        if there[stop] + back[stop] == np.inf:
            reasons[stop] = "has no road there and on"
        elif beyond(begins[stop], wanted.closes[stop], start):
            reasons[stop] = f"closes at {wanted.show(wanted.closes[stop])} and is {away}"
        elif beyond(done[stop] + back[stop], due, start):
            reasons[stop] = f"is {away}, and would end the route after {wanted.show(due)}"
        elif beyond(there[stop] + wanted.service[stop] + back[stop], longest, start):
            reasons[stop] = f"is {away}, and a route may take only {longest:g}{unit}"
        elif overloads[stop].any():
            kind = overloads[stop].argmax()
            load = f"{loads[stop, kind]:g} {wanted.load_kinds[kind]}".rstrip()
            reasons[stop] = f"has a load of {load}, over the capacity"

    for pickup, stop in task.pairs.items():
        closes = wanted.closes[stop]
        direct = done[pickup] + costs[pickup, stop] * wanted.time_per_cost
        if stop not in reasons and beyond(direct, closes, start):
            drives = _quickest(task, costs, costs[pickup], most=closes - done[pickup])
            if beyond(done[pickup] + drives[stop], closes, start):
                reasons[stop] = f"closes at {wanted.show(closes)}, too soon after its pickup"

    if not wanted.fleet and not task.closed and (end := task.end) is not None:
        if there[end] == np.inf:
            reasons[end] = "has no road there and on"
        elif beyond(begins[end], due, start):
            reasons[end] = f"must be reached by {wanted.show(due)}, which is too soon"
    return reasons


def _refuse_clashes(task: Task) -> None:
    wanted = task.wanted
    (vehicle,) = task.vehicles
    # Given a dense matrix, SciPy would take a cost of 0 for a missing road.
    costs = floyd_warshall(csgraph_from_dense(task.costs, null_value=np.inf))
    times = costs * wanted.time_per_cost
    start = wanted.first_moment(vehicle)
    ready = np.maximum(start + times[vehicle.start], wanted.opens) + wanted.service
    late = beyond(ready[:, None] + times, wanted.closes, start)
    required = np.isin(np.arange(len(costs)), task.stops) & (wanted.prize == np.inf)
    if len(pairs := np.argwhere(np.triu(late & late.T & required & required[:, None], 1))):
        names = [" with ".join(quoted(task.instance.ids[k]) for k in pair) for pair in pairs]
        raise InputError(
            f"one vehicle cannot keep the windows of {listed(names, str, MAX_NAMED)}, in either "
            f"order: give more {'vehicles' if wanted.fleet else '--vehicles'}"
        )
