"""Planning within a time limit: refuse what is impossible, search, and check every plan."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from pointer_tsp.classical.search.annealing import annealed, annealed_until
from pointer_tsp.planning import one_vehicle
from pointer_tsp.planning.check import Violation, driven
from pointer_tsp.planning.impossible import refuse_impossible
from pointer_tsp.planning.task import Routes, Task
from pointer_tsp.problem.plan import Plan
from pointer_tsp.problem.solution import Stage
from pointer_tsp.solving.pipeline import GIVEN, SolveConfig
from pointer_tsp.solving.progress import Watcher, ctrl_c_cancels, time_bar
from pointer_tsp.support.deadline import Deadline
from pointer_tsp.support.errors import InputError, RunError
from pointer_tsp.support.messages import listed
from pointer_tsp.support.threads import thread_map, usable_cores

FEW_STOPS = 10  # up to here, a few short runs find the best plan, and no more time is taken
SHORT_RUNS, SHORT_PATIENCE, SHORT_SECONDS = 6, 400, 0.01
SECONDS_PER_PAIR = 2e-5  # of stops, that one run of annealing gets, if there is time for several

Offer = Callable[[Routes], None]
Search = tuple[str, Callable[[Deadline, int, Offer], None]]  # a method, and one run of it


class BestPlan:
    """The cheapest plan that has passed the check. Threads may share it."""

    def __init__(self, task: Task, on_progress: Callable[[Plan], object] | None) -> None:
        self.task, self.on_progress = task, on_progress
        self.plan: Plan | None = None
        self.routes: Routes | None = None
        self.cost, self.fault = math.inf, ""  # the fault is that of the last plan that failed
        self.method = ""
        self.stages: tuple[Stage, ...] = ()  # those before it
        self.began = self.stage_began = time.monotonic()
        self._lock = threading.Lock()

    def begin(self, method: str) -> None:
        self.stages = self.result().stages if self.plan else ()
        self.method, self.stage_began = method, time.monotonic()

    def offer(self, routes: Routes) -> None:
        try:
            trips = tuple(driven(self.task, sorted(filter(None, routes))))
        except Violation as violation:
            self.fault = str(violation)
            return
        order = np.concatenate([trip.order for trip in trips])
        plan = Plan(self.task.instance, order, self.task.closed, (), 0.0, trips=trips)
        with self._lock:
            if (cost := plan.length + plan.penalty) < self.cost * (1 - 1e-12):
                self.plan, self.routes, self.cost = plan, routes, cost
                if self.on_progress:
                    self.on_progress(self.result())

    def result(self) -> Plan:
        assert self.plan
        now = time.monotonic()
        stage = Stage(self.method, self.plan.length, now - self.stage_began)
        return replace(self.plan, stages=(*self.stages, stage), seconds=now - self.began)

    def describe(self) -> str:
        return f"planning: {self.cost:,.8g}" if self.plan else "planning: none is in time yet"


def solve_plan(
    task: Task,
    config: SolveConfig,
    watcher: Watcher,
    given: Routes | None = None,
    network: Search | None = None,
) -> Plan:
    """The best plan found before the time limit or a stop. A `network` makes it alone."""
    if config.exact:
        raise InputError("--exact proves plain tours, and not plans: give --noconstraints")
    limit = config.limit(task.instance.size)
    notes = refuse_impossible(task)
    best = BestPlan(task, watcher.on_progress)
    if given is not None or not task.stops:
        best.begin(GIVEN if task.stops else "classical: every order")
        best.offer(given or [])
        if not (best.plan or config.polish or network):
            raise InputError(f"--tour: {best.fault}")
        if not best.plan:
            notes.append(f"The search began afresh, and not from the given tour: {best.fault}.")
    interrupted = False
    if task.stops and (config.polish or network):
        method, run = network or _classical(task, best)
        deadline = config.deadline(limit, watcher)
        clock = deadline.clock
        best.begin(method)
        few = len(task.stops) <= FEW_STOPS
        workers = 1 if few or network or config.work_limit else config.workers or usable_cores()

        def work(rng: np.random.Generator) -> None:
            runs = 0
            while not (
                runs and (deadline.passed or network or (few and runs >= SHORT_RUNS and best.plan))
            ):
                run(deadline, int(rng.integers(2**31)), best.offer)
                runs += 1

        generators = np.random.default_rng(config.random_seed).spawn(workers)
        with (
            time_bar(deadline, best.describe) if watcher.bar else nullcontext(),
            ctrl_c_cancels(clock),
        ):
            thread_map(workers, work, generators, on_error=clock.cancel)
        interrupted = clock.cancelled
    if not best.plan:
        raise RunError(
            "no plan was found, though none is proven impossible. Give a longer --time_limit, or "
            f"more --vehicles. The last try failed because {best.fault}"
        )
    plan = best.result()
    notes += _notes(task, plan) + ["Interrupted: this is the best plan found so far."] * interrupted
    return replace(plan, notes=(*task.instance.report.notes, *notes))


def _classical(task: Task, best: BestPlan) -> Search:
    few = len(task.stops) <= FEW_STOPS
    if not one_vehicle.suits(task):
        from pointer_tsp.planning import pyvrp_search  # which a plain tour need not wait for

        model, first = pyvrp_search.Model(task), best.routes
        patience = SHORT_PATIENCE if few else math.inf
        return pyvrp_search.METHOD, lambda until, seed, offer: model.search(
            until, seed, offer, first, patience
        )
    stops, order = one_vehicle.stops_of(task)
    annealed(stops, order, 1)  # compiles, before the clock starts
    seconds = max(SHORT_SECONDS, SECONDS_PER_PAIR * len(order) ** 2)

    def run(until: Deadline, seed: int, offer: Offer) -> None:
        part = until.part(until.left / max(1, until.left // seconds))
        offer([[task.stops[k - 1] for k in annealed_until(stops, order, part, seed)[1:]]])

    return one_vehicle.METHOD, run


def _notes(task: Task, plan: Plan) -> list[str]:
    notes = []
    if plan.skipped:
        notes.append(f"Skipped, at a cost of {plan.penalty:.9g}: {listed(plan.skipped, most=20)}.")
    if len(plan.trips) == 1 < task.wanted.vehicles < task.instance.size:
        notes.append(f"One vehicle of the {task.wanted.vehicles} is enough.")
    return notes
