"""Giving an instance the requirements that its file and the flags state."""

from dataclasses import dataclass, replace

import numpy as np

from pointer_tsp.formats.columns import are_numbers
from pointer_tsp.formats.headings import REQUIREMENTS, names_a_total
from pointer_tsp.formats.options import ReadOptions
from pointer_tsp.formats.sheet import column
from pointer_tsp.planning.columns import RequirementColumns, minutes_in, role_of
from pointer_tsp.problem.instance import MAX_MATRIX_CITIES, Instance
from pointer_tsp.problem.requirements import NO_STOP, Requirements
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import listed, quoted


@dataclass(frozen=True)
class FleetConfig:
    """The flags of these names."""

    constraints: bool = True
    vehicles: int | None = None
    capacity: float | None = None
    speed: float | None = None


def with_requirements(
    instance: Instance, options: ReadOptions, fleet: FleetConfig, start: int | None
) -> Instance:
    """They stay None where a plain tour keeps them all."""
    _refuse_rowless(instance, options)
    if not fleet.constraints:
        return replace(instance, requirements=None)
    wanted, roles = instance.requirements, {}
    if instance.table and not instance.strokes:
        columns = RequirementColumns(instance, options.chosen, fleet.capacity is not None)
        roles = {role: instance.table.header[k] for role, k in columns.roles.items()}
        wanted = columns.requirements(start or 0) if roles else None
    elif options.chosen.keys() & set(REQUIREMENTS):
        raise InputError(
            "--columns: requirements need a table or a matrix with a row for each stop"
        )
    elif windows := [
        h for h in instance.report.ignored if role_of(h)[0] in ("open", "close", "window")
    ]:
        raise InputError(
            f"{listed(windows)} may be time windows, which {instance.report.kind} cannot have: "
            "give --noconstraints"
        )
    if not (wanted or fleet.vehicles or fleet.capacity or fleet.speed):
        return instance
    wanted = wanted or Requirements.none(instance.size)
    if fleet.capacity and not ("demand" in roles or wanted.demand.any()):
        raise InputError("--capacity: no column has the loads; name it with --columns demand=NAME")
    wanted = replace(
        wanted,
        depot=wanted.depot if start is None else start,
        vehicles=fleet.vehicles or wanted.vehicles,
        capacity=fleet.capacity or wanted.capacity,
        time_per_cost=_time_per_cost(instance, wanted, fleet.speed),
    )
    if not wanted.binds:
        return replace(instance, requirements=None)
    if instance.strokes or instance.fixed_edges or instance.size > MAX_MATRIX_CITIES:
        raise InputError(
            f"a plan takes up to {MAX_MATRIX_CITIES:,} stops, and no strokes or fixed edges; "
            "--noconstraints solves the plain tour"
        )
    report = instance.report
    ignored = [heading for heading in report.ignored if heading not in roles.values()]
    instance = instance.reporting(columns={**report.columns, **roles}, ignored=ignored)
    return replace(instance, requirements=_with_pairs_settled(instance, wanted))


def _refuse_rowless(instance: Instance, options: ReadOptions) -> None:
    """Beside a matrix, a column of numbers that is no requirement may be a stop's without a row."""
    if not (table := instance.table) or instance.report.kind != "matrix":
        return
    chosen = {name.casefold() for name in options.chosen.values()}
    others = [k for k, name in enumerate(table.header) if name.casefold() not in chosen]
    numeric = [table.header[k] for k in others if are_numbers(column(table.rows, k))]
    if rowless := [name for name in numeric if not (names_a_total(name) or role_of(name)[0])]:
        raise InputError(
            f"the matrix has a column of numbers, but no row, for {listed(rowless)}: "
            "add the row, or delete the column"
        )


def _time_per_cost(instance: Instance, wanted: Requirements, speed: float | None) -> float:
    times = np.r_[wanted.opens, wanted.closes]
    if speed and not wanted.has_windows:
        raise InputError("--speed applies only to time windows, and the file has none")
    in_hours = wanted.has_windows and not wanted.clock and times[np.isfinite(times)].max() <= 24
    if in_hours and (speed or instance.places is not None):
        raise InputError("the windows may be hours or minutes: write them as clock times, as 08:00")
    if speed or not wanted.clock:
        return 60 / speed if speed else 1.0
    stated = f"{instance.report.cost_label} {instance.stated_unit}"
    if minutes := minutes_in(stated):
        return minutes
    raise InputError(
        "the windows are clock times, so travel needs a time: give --speed in "
        f"{instance.unit or 'units of cost'} an hour (60 if costs are minutes, 3600 if seconds), "
        "or --noconstraints"
    )


def _with_pairs_settled(instance: Instance, wanted: Requirements) -> Requirements:
    """Both stops of a pair get its load. Its prize is at the delivery, and 0 at the pickup."""
    demand, prize, after = wanted.demand.copy(), wanted.prize.copy(), wanted.after.copy()
    after[after == wanted.depot] = NO_STOP  # every stop comes after the depot
    if after[wanted.depot] != NO_STOP:
        raise InputError("the depot cannot come after another stop")
    for delivery in np.flatnonzero(after != NO_STOP).tolist():
        pair = [int(after[delivery]), delivery]
        if len(amounts := set(np.abs(demand[pair])) - {0}) > 1:
            names = " and ".join(quoted(instance.ids[stop]) for stop in pair)
            raise InputError(f"{names} are a pickup and its delivery, but their demands differ")
        demand[pair] = max(amounts, default=0)
        if len(prizes := prize[pair][np.isfinite(prize[pair])]):
            prize[pair] = 0, prizes.sum()
    return replace(wanted, demand=demand, prize=prize, after=after)
