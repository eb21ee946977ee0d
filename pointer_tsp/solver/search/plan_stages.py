"""The stages of a plan: the given one, then the network, every plan, annealing or PyVRP."""

import math
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np

from pointer_tsp.classical.search.annealing import annealed, annealed_until
from pointer_tsp.problem.windows import by_middles
from pointer_tsp.solver.search import every_plan, first_plan, network_plans, one_vehicle
from pointer_tsp.solver.search.driving import PastLimit, Violation, driven
from pointer_tsp.solver.search.impossible import refuse_impossible
from pointer_tsp.solver.search.network import NetworkSolver
from pointer_tsp.solver.search.running import Step
from pointer_tsp.solver.search.stage_log import EVERY_ORDER, GIVEN, StageLog
from pointer_tsp.solver.search.stroke_route import route_for
from pointer_tsp.solver.search.warm_start import completed
from pointer_tsp.solver.settings import SolveSettings
from pointer_tsp.solver.task import Routes, Task
from pointer_tsp.support.deadline import Deadline, OutOfTime
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import listed
from pointer_tsp.support.threads import thread_map, usable_cores

PYVRP = "classical: PyVRP"
FEW_STOPS = 10  # up to here, a few short runs find the best plan, and no more time is taken
SHORT_RUNS = 6
SHORT_PATIENCE = 400  # iterations of PyVRP without a better plan
SHORT_SECONDS = 0.01  # for a run of annealing
SECONDS_PER_PAIR = 2e-5  # of stops, that one run of annealing gets, if there is time for several
MANY_STOPS = 300  # beyond, one call into PyVRP may take too long to wait for

Run = Callable[[Deadline, int], None]  # one run of a search, with its seed


def plan_stages(
    log: StageLog, settings: SolveSettings, network: NetworkSolver | None
) -> list[Step]:
    """A `network` makes the plan alone, or with `polish` the first plan for PyVRP."""
    task = log.task
    provable = len(task.stops) <= every_plan.MAX_STOPS
    if settings.exact and (network or not provable):
        raise InputError(
            f"--exact proves plain tours, and plans of up to {every_plan.MAX_STOPS} stops: "
            "drop it, or give --noconstraints"
        )
    task.instance.length(np.arange(1))  # compiles the metric
    with log.preparing():
        unservable = refuse_impossible(task)
    if unservable:
        log.notes.append(f"These cannot be served: {listed(list(unservable.values()), str)}.")
    if network:
        network.prepare(task.instance.size)
        steps = [Step(partial(_run_network, network, log))]
        if network.config.polish:
            steps.append(_pyvrp(log, settings, unservable))
        return steps
    steps = []
    if task.given:
        steps.append(Step(lambda _: _take_given(log, settings), instant=True))
    if settings.keeps_first_tour:
        return steps
    if provable:
        return [*steps, Step(partial(_try_every_plan, log), instant=True)]
    if one_vehicle.suits(task):
        return [*steps, _annealing(log, settings)]
    return [*steps, _pyvrp(log, settings, unservable)]


def offer(log: StageLog, method: str, routes: Routes) -> Violation | None:
    """The only way for a plan into the log: it is driven stop by stop first."""
    try:
        log.offer(method, driven(log.task, _in_order(log.task, routes)))
    except Violation as violation:
        log.fault = str(violation)
        return violation
    return None


def _in_order(task: Task, routes: Routes) -> Routes:
    """Of vehicles that are alike, the first ones drive, whichever a search has picked."""
    result: Routes = {}
    for places in task.builds.values():
        own = [_stops_of(task, routes[place]) for place in places if place in routes]
        result |= zip(places, sorted(filter(None, own)), strict=False)
    return result


def _stops_of(task: Task, order: Iterable[int]) -> list[int]:
    return [int(stop) for stop in order if stop not in task.depots]


def _best_routes(log: StageLog) -> Routes | None:
    if not log.best:
        return None
    task = log.task
    places = {vehicle.name: place for place, vehicle in enumerate(task.vehicles)}
    routes = {places[trip.vehicle]: _stops_of(task, trip.order) for trip in log.best.trips}
    return {place: stops for place, stops in routes.items() if stops}


def _given_routes(task: Task) -> Routes:
    """In a fleet, each route stays with its vehicle."""
    given = task.given
    assert given
    if given.vehicles is None:
        route = route_for(replace(task, open_path=not task.closed))
        served = [_stops_of(task, route.cut(completed(given, route)))]  # from the depot on
    elif task.wanted.fleet:
        return {k: stops for k, stops in zip(given.vehicles, given.routes, strict=True) if stops}
    else:
        served = given.routes
    return dict(enumerate(filter(None, served)))


def _take_given(log: StageLog, settings: SolveSettings) -> None:
    try:
        log.end(GIVEN, driven(log.task, _given_routes(log.task)))
    except Violation as violation:
        if settings.keeps_first_tour:
            raise InputError(f"--tour: {violation}") from None
        log.notes.append(f"The search began afresh, and not from the given tour: {violation}.")


def _try_every_plan(log: StageLog, deadline: Deadline) -> None:
    log.begin("trying every plan")
    routes, complete = every_plan.best_plan(log.task, deadline)
    if complete:
        log.end(EVERY_ORDER, driven(log.task, _in_order(log.task, routes)))
        log.optimal = True
    else:
        offer(log, EVERY_ORDER, routes)
        log.end(EVERY_ORDER)
        log.shortfalls.append("The time ran out before every vehicle was tried.")


def _run_network(network: NetworkSolver, log: StageLog, deadline: Deadline) -> None:
    task = log.task
    points = network_plans.points_of(task, network.config.spec.problem)
    method = f"network: {network.decoder.method}"
    log.begin("network")
    for _, tour in network.paths(points, True, deadline.clock.part(deadline.left)):
        routes = network_plans.routes_of(task, tour)
        if len(routes) <= len(task.vehicles):
            offer(log, method, routes)
        else:
            log.fault = f"it took {len(routes)} vehicles. The network knows no limit on them"
    log.end(method)
    if log.fault and not log.best:
        log.notes.append(f"The network's plan was not used: {log.fault}.")


def _generators(task: Task, settings: SolveSettings) -> list[np.random.Generator]:
    """One for each thread that searches."""
    alone = len(task.stops) <= FEW_STOPS or settings.work_limit
    threads = 1 if alone else settings.threads or usable_cores()
    return np.random.default_rng(settings.config.random_seed).spawn(threads)


def _repeat(log: StageLog, settings: SolveSettings, run: Run, deadline: Deadline) -> None:
    """Each thread runs the search again and again, and at least once."""
    few = len(log.task.stops) <= FEW_STOPS

    def work(rng: np.random.Generator) -> None:
        for runs in count(1):
            run(deadline, int(rng.integers(2**31)))
            if deadline.passed or (few and runs >= SHORT_RUNS and log.best):
                return

    generators = _generators(log.task, settings)
    thread_map(len(generators), work, generators, on_error=deadline.clock.cancel)


def _annealing(log: StageLog, settings: SolveSettings) -> Step:
    rows = one_vehicle.rows_of(log.task)
    with log.preparing():
        stops = one_vehicle.stops_of(log.task)
    order = by_middles(stops.timings)
    annealed(stops, order, 1)  # compiles, before the clock starts
    seconds = max(SHORT_SECONDS, SECONDS_PER_PAIR * len(order) ** 2)

    def run(deadline: Deadline, seed: int) -> None:
        part = deadline.part(deadline.left / max(1, deadline.left // seconds))
        found = annealed_until(stops, order, part, seed)
        offer(log, one_vehicle.METHOD, {0: [rows[k] for k in found]})

    def search(deadline: Deadline) -> None:
        log.begin("planning")
        _repeat(log, settings, run, deadline)
        log.end(one_vehicle.METHOD)

    return Step(search)


def _pyvrp(log: StageLog, settings: SolveSettings, unservable: Collection[int]) -> Step:
    # A plain tour need not wait for these imports.
    from pointer_tsp.solver.search.pyvrp_model import Model
    from pointer_tsp.solver.search.pyvrp_process import Job, run_job, search_process
    from pointer_tsp.solver.search.pyvrp_search import Search

    task = log.task
    patience = SHORT_PATIENCE if len(task.stops) <= FEW_STOPS else math.inf

    def attempt(deadline: Deadline, strict: bool) -> None:
        """A lenient attempt ends as soon as its rounding lets a plan pass that breaks a limit."""
        search = Search(Model(task, unservable, strict).problem(Deadline()))

        def found(routes: Routes) -> None:
            if isinstance(offer(log, PYVRP, routes), PastLimit) and not strict:
                deadline.cancel()

        def run(deadline: Deadline, seed: int) -> None:
            first = _best_routes(log) if log.stages or strict else None
            offer(log, PYVRP, search.run(deadline, seed, found, first, patience))

        _repeat(log, settings, run, deadline)

    def search_here(deadline: Deadline) -> None:
        log.begin("planning")
        lenient = deadline.part(deadline.left)
        attempt(lenient, strict=False)
        if lenient.cancelled:
            attempt(deadline, strict=True)
        log.end(PYVRP)

    def search_apart(deadline: Deadline) -> None:
        with search_process() as process, suppress(OutOfTime):
            log.begin("planning")
            if not (first := _best_routes(log)):
                first = first_plan.first_plan(task, deadline)
                offer(log, first_plan.METHOD, first)
                log.end(first_plan.METHOD)
            problem = Model(task, unservable, strict=True).problem(deadline)
            seeds = [int(rng.integers(2**31)) for rng in _generators(task, settings)]
            run_job(process, Job(problem, seeds, first), deadline, partial(offer, log, PYVRP))
            log.end(PYVRP)

    return Step(search_here if len(task.stops) <= MANY_STOPS else search_apart)
