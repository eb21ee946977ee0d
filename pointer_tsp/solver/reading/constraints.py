"""What a plan must keep to, from the file's constraints and the flags together."""

import logging
from dataclasses import replace

import numpy as np

from pointer_tsp.problem.instance import MAX_MATRIX_CITIES, Instance
from pointer_tsp.solver.reading.constraint_cells import ConstraintCells
from pointer_tsp.solver.reading.constraint_headings import Heading
from pointer_tsp.solver.reading.durations import MINUTES_IN, unit_of_costs
from pointer_tsp.solver.reading.fleet import Fleet
from pointer_tsp.solver.reading.headings import is_requirement, named
from pointer_tsp.solver.reading.options import ReadOptions
from pointer_tsp.solver.reading.windows import Units
from pointer_tsp.solver.requirements import NO_STOP, Requirements
from pointer_tsp.solver.settings import SolveSettings
from pointer_tsp.solver.task import Task
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import listed, quoted

log = logging.getLogger(__name__)


def with_requirements(task: Task, settings: SolveSettings) -> Task:
    """They are empty where a plain tour keeps them all."""
    instance = task.instance
    plain = replace(task, wanted=Requirements.none(instance.size))
    if not settings.constraints:
        return plain
    _check_flags(task, settings)
    wanted = task.wanted
    units = Units(settings.time_unit, "minutes" if settings.speed else unit_of_costs(instance))
    cells = ConstraintCells(instance, units) if instance.table and instance.table.roles else None
    if settings.fleet:
        fleet = Fleet(task, settings)
        wanted = fleet.requirements(cells, units)
        lines = cells.account(wanted) if cells else ()
        task = replace(task, start=wanted.depot, columns_read=(*lines, *fleet.account()))
    elif cells:
        wanted = cells.requirements(task.start or 0)
        task = replace(task, columns_read=cells.account(wanted))
        wanted = _with_empty_depot(task, wanted)
    wanted = replace(
        wanted,
        depot=wanted.depot if task.start is None else task.start,
        vehicles=settings.vehicles or wanted.vehicles,
        capacity=settings.capacity or wanted.capacity,
        time_per_cost=_time_per_cost(instance, wanted, settings.speed),
    )
    if not wanted.binds:
        return plain
    if instance.strokes or instance.fixed_edges or instance.size > MAX_MATRIX_CITIES:
        raise InputError(
            f"a plan takes up to {MAX_MATRIX_CITIES:,} stops, and no strokes or fixed edges; "
            "--noconstraints solves the plain tour"
        )
    return replace(task, wanted=_with_pairs_settled(instance, wanted))


def _check_flags(task: Task, settings: SolveSettings) -> None:
    """Each needs a column to apply to."""
    table = task.instance.table
    roles = table.roles if table else {}
    if not table and any(map(is_requirement, settings.part(ReadOptions).chosen)):
        raise InputError(
            "--columns: requirements need a table or a matrix with a row for each stop"
        )
    has_loads = task.wanted.demand.any() or any(role.startswith("demand") for role in roles)
    if settings.capacity and not has_loads:
        raise InputError("--capacity: no column has the loads; name it with --columns demand=NAME")
    if settings.time_unit and not (roles.keys() & {"open", "close"} or settings.fleet):
        raise InputError("--time_unit applies only to a table with time windows")
    unread = [name for name in task.instance.report.ignored if Heading(name).has("load")]
    if unread and settings.vehicles and not (has_loads or settings.ignore):
        log.warning("without --capacity, the loads in %s are not read", listed(unread))


def _with_empty_depot(task: Task, wanted: Requirements) -> Requirements:
    """A first row with a load or a prize is likely an order, in a table that lacks its depot."""
    depot = wanted.depot
    demand = wanted.demand.copy()
    prize = wanted.prize.copy()
    if demand[depot].any() or 0 < prize[depot] < np.inf:
        name = quoted(task.instance.ids[depot])
        what = "a load" if demand[depot].any() else "a prize"
        if task.start is None:
            raise InputError(
                f"the first stop, {name}, has {what}, so it may not be the depot: name the depot "
                "with --start, after adding a row for it if there is none"
            )
        log.warning("the depot %s has %s, which no vehicle needs to serve", name, what)
    demand[depot] = 0.0
    prize[depot] = np.inf
    return replace(wanted, demand=demand, prize=prize)


def _time_per_cost(instance: Instance, wanted: Requirements, speed: float | None) -> float:
    unit = unit_of_costs(instance)
    if speed and not wanted.has_times:
        raise InputError("--speed applies only to time windows, and the file has none")
    if speed and unit and not np.isclose(60 / speed, MINUTES_IN[unit]):
        raise InputError(f"--speed does not apply, as the costs are times, in {unit}")
    if speed:
        return 60 / speed
    if unit:
        return MINUTES_IN[unit] if wanted.clock else 1.0
    are_lengths = instance.unit or named([instance.report.cost_label], "distance")
    advice = f"give --speed in {instance.unit or 'units of cost'} an hour"
    if wanted.clock:
        raise InputError(
            f"the windows are clock times, so travel needs a time: {advice} (60 if costs are "
            "minutes, 3600 if seconds), or --noconstraints"
        )
    if wanted.has_times and instance.table and are_lengths:
        raise InputError(
            f"the windows are times, but the costs are lengths: {advice} (60 if the windows are "
            "meant in that unit), or --noconstraints"
        )
    return 1.0


def _with_pairs_settled(instance: Instance, wanted: Requirements) -> Requirements:
    """Both stops of a pair get its load. Its prize is at the delivery, and 0 at the pickup."""
    demand = wanted.demand.copy()
    prize = wanted.prize.copy()
    after = wanted.after.copy()
    after[after == wanted.depot] = NO_STOP  # every stop comes after the depot
    if after[wanted.depot] != NO_STOP:
        raise InputError("the depot cannot come after another stop")
    for delivery in np.flatnonzero(after != NO_STOP).tolist():
        pair = [int(after[delivery]), delivery]
        amounts = np.abs(demand[pair])
        if ((amounts != 0) & (amounts != amounts.max(axis=0))).any():
            names = " and ".join(quoted(instance.ids[stop]) for stop in pair)
            raise InputError(f"{names} are a pickup and its delivery, but their demands differ")
        demand[pair] = amounts.max(axis=0)
        if len(prizes := prize[pair][np.isfinite(prize[pair])]):
            prize[pair] = 0, prizes.sum()
    return replace(wanted, demand=demand, prize=prize, after=after)
