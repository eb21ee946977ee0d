"""After the search: refuse a result that is none, and add notes on one that is odd."""

import math
from dataclasses import replace

from pointer_tsp.problem.tours import check_tours
from pointer_tsp.solver.diagnostics import diagnostics
from pointer_tsp.solver.result import Solution
from pointer_tsp.solver.search.missing_roads import REVISIT, missing_legs
from pointer_tsp.solver.search.stage_log import StageLog
from pointer_tsp.support.errors import InputError, RunError
from pointer_tsp.support.messages import listed


def checked_solution(log: StageLog) -> Solution:
    """Each plan was driven in floats before it entered the log; see `search/driving.py`."""
    if not log.best:
        why = f". The last try failed because {log.fault}" if log.fault else ""
        raise RunError(
            "no plan was found, though none is proven impossible. Give a longer --time_limit, or "
            f"more vehicles{why}"
        )
    solution = log.solution()
    if log.task.is_plan:
        kind = "plan"
        notes = _plan_notes(solution)
    else:
        kind = "tour"
        _check_tour(solution)
        notes = diagnostics(solution.instance, solution.order, solution.closed)
    if log.interrupted and not solution.optimal:
        notes.append(f"Interrupted: this is the best {kind} found so far.")
    return replace(solution, notes=(*solution.notes, *notes, *log.shortfalls))


def _check_tour(solution: Solution) -> None:
    check_tours(solution.order[None])
    missing = missing_legs(solution.trips[0])
    if not missing:
        return
    if solution.lower_bound == math.inf:
        raise InputError(
            f"every tour takes a missing road; the best lacks the way {missing}{REVISIT}"
        )
    raise RunError(
        f"no tour without a missing road was found; the best lacks the way {missing}. "
        "Search for longer with --time_limit, and without --nopolish" + REVISIT
    )


def _plan_notes(plan: Solution) -> list[str]:
    vehicles = plan.task.wanted.vehicles
    notes = []
    if plan.skipped:
        notes.append(f"Skipped, at a cost of {plan.penalty:.9g}: {listed(plan.skipped, most=20)}.")
    if plan.task.wanted.fleet:
        used = {trip.vehicle for trip in plan.trips if len(trip.order) > 1}
        if idle := [vehicle.name for vehicle in plan.task.vehicles if vehicle.name not in used]:
            notes.append(f"Not needed: {listed(idle, most=20)}.")
    elif len(plan.trips) == 1 and 1 < vehicles < plan.instance.size:
        notes.append(f"One vehicle of the {vehicles} is enough.")
    return notes
