"""Solving one instance within a time limit: a first tour, a lower bound, and local search."""

import math
from contextlib import nullcontext
from dataclasses import replace
from itertools import permutations

import numpy as np

from pointer_tsp.classical.compiling import compile_kernels
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.problem.instance import Instance
from pointer_tsp.problem.solution import Solution
from pointer_tsp.solving.classical_stages import ClassicalStages, construct
from pointer_tsp.solving.logbook import Logbook
from pointer_tsp.solving.network_stage import Network, obstacle, run_network
from pointer_tsp.solving.route import Route
from pointer_tsp.solving.terminal import ctrl_c_cancels, time_bar
from pointer_tsp.support.deadline import Deadline
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.threads import usable_cores

__all__ = ["Network", "default_time_limit", "solve_instance"]

MAX_ENUMERATED = 4  # cities
GIVEN = "given: tour"


def default_time_limit(size: int, exact: bool = False) -> float:
    """5 s for 1,000 cities and ten times that for 100,000; at least 3 s, or 60 s for a proof."""
    return max(60.0 if exact else 3.0, 5 * math.sqrt(size / 1000))


def solve_instance(
    instance: Instance,
    *,
    network: Network | None = None,
    time_limit: float | None = None,
    polish: bool = True,
    exact: bool = False,
    start: int | None = None,
    end: int | None = None,
    open_path: bool = False,
    given: Ints | None = None,
    seed: int = 0,
    progress: bool = False,
    workers: int | None = None,
) -> Solution:
    """The best tour found before the time limit, a proof that it is optimal, or Ctrl-C.

    `start` and `end` are row numbers. The first tour is the `given` one, else the network's, else
    a classical construction; without `polish` and `exact` it is also the last. Local search uses
    `workers` threads, by default one for each core.
    """
    limit = default_time_limit(instance.size, exact) if time_limit is None else time_limit
    if not 0 < limit < math.inf:
        raise InputError(f"--time_limit: found {limit}; wanted a positive number of seconds")
    route, keep_tour = Route(instance, start, end, open_path), not (polish or exact)
    if given is not None:
        given, network = _checked(route, np.asarray(given), keep_tour), None
    if instance.size <= MAX_ENUMERATED:
        return _enumerated(route, given, keep_tour)

    compile_kernels()
    instance.length(np.arange(2))  # compiles the metric
    reason = None if network is None else obstacle(network, instance, limit, alone=keep_tour)
    if network is not None and not reason:
        network.prepare(instance.size)

    deadline, log = Deadline(limit), Logbook(route)
    with time_bar(deadline, log.describe) if progress else nullcontext():
        if reason:
            log.notes.append(f"The network was not used: {reason}. The tour is classical work.")
        elif network is not None:
            run_network(network, log, deadline, alone=keep_tour)
        with ctrl_c_cancels(deadline):
            if given is not None:
                log.add(GIVEN, given)
            elif not log.stages:
                construct(log, deadline)
            stages = ClassicalStages(log, deadline, seed, workers or usable_cores())
            stages.bound(keep_tour)
            if exact:
                stages.prove(polish_first=polish)
            if polish:
                stages.polish()
            log.notes += _shortfalls(log, deadline, exact)
            solution = log.solution()
    return _as_given(solution, route, given) if keep_tour else solution


def _checked(route: Route, given: Ints, keep_tour: bool) -> Ints:
    size = route.instance.size
    if given.shape != (size,) or not np.array_equal(np.sort(given), np.arange(size)):
        raise InputError(f"--tour: the tour must list each of the {size:,} cities once")
    given = given.astype(np.int64)
    if route.allows(given):
        return given
    if keep_tour:
        raise InputError(
            "--tour: the tour lacks a fixed edge, or the ends that --start or --end name"
        )
    return route.cut(given)


def _as_given(solution: Solution, route: Route, given: Ints | None) -> Solution:
    """A tour that was only scored begins where it began, unless --start says otherwise."""
    return solution if given is None or route.start is not None else replace(solution, order=given)


def _enumerated(route: Route, given: Ints | None, keep_tour: bool) -> Solution:
    """Try every order."""
    log, orders = Logbook(route), map(np.array, permutations(range(route.instance.size)))
    if given is not None:
        log.add(GIVEN, given)
    best = min(filter(route.allows, orders), key=lambda o: route.instance.length(o, route.closed))
    if given is None or not keep_tour:
        log.add("classical: every order", best)
    log.record.raise_bound(route.instance.length(best, route.closed))
    return _as_given(log.solution(), route, given) if keep_tour else log.solution()


def _shortfalls(log: Logbook, deadline: Deadline, exact: bool) -> list[str]:
    if log.record.proven:
        return []
    if deadline.cancelled:
        return ["Interrupted: this is the best tour found so far."]
    notes = []
    if log.record.bound == -math.inf:
        notes.append("There was no time for a lower bound.")
    if exact:
        notes.append("Not proven optimal: the instance is too large for a proof in this time.")
    return notes
