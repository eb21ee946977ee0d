"""Solving one instance within a time limit: a first tour, a lower bound, and local search."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from pointer_tsp.classical.compiling import compile_kernels
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.problem.solution import Solution
from pointer_tsp.solving.classical_stages import UNSEEDED, ClassicalStages, construct
from pointer_tsp.solving.diagnostics import diagnostics
from pointer_tsp.solving.duplicates import merge_duplicates
from pointer_tsp.solving.guide import EdgeScorer, can_seed, guide_for
from pointer_tsp.solving.missing_roads import REVISIT, check_roads, missing_legs
from pointer_tsp.solving.network_stage import Network, lack_of_time, reason_against, run_network
from pointer_tsp.solving.progress import Watcher, ctrl_c_cancels, time_bar
from pointer_tsp.solving.route import Route
from pointer_tsp.solving.stage_log import SEEDED, StageLog
from pointer_tsp.support.deadline import Deadline, Stoppable, WorkLimit
from pointer_tsp.support.errors import InputError, RunError
from pointer_tsp.support.threads import usable_cores

MAX_ENUMERATED = 4  # cities
MAX_PROVEN = 100  # cities, up to which a proof is tried without being asked for
MAX_TINY = 30  # cities, up to which that takes milliseconds
MERGED_SHARE = 0.85  # of the time, for the places without their duplicates
GIVEN, MERGED = "given: tour", "classical: duplicates merged"


def default_time_limit(size: int, exact: bool = False) -> float:
    """5 s for 1,000 cities and ten times that for 100,000; at least 3 s, or 60 s for a proof."""
    return max(60.0 if exact else 3.0, 5 * math.sqrt(size / 1000))


@dataclass(frozen=True)
class SolveConfig:
    """The flags of these names, and two things that follow from others."""

    time_limit: float | None = None
    work_limit: float | None = None  # takes its place, and makes the tour repeatable
    polish: bool = True
    exact: bool = False
    random_seed: int = 0
    workers: int | None = None  # threads of local search; by default one for each core
    # Before a search, the network then gives only its first tour, and none if that would delay it.
    greedy_suffices: bool = False

    @property
    def keeps_first_tour(self) -> bool:
        return not (self.polish or self.exact)

    def limit(self, size: int) -> float:
        limit = self.work_limit or self.time_limit
        limit = default_time_limit(size, self.exact) if limit is None else limit
        if not 0 < limit < math.inf:
            raise InputError(f"--time_limit: found {limit}; wanted a positive number of seconds")
        return limit

    def deadline(self, limit: float, watcher: Watcher) -> Deadline:
        """Starts now. The watcher's event cancels its `clock`."""
        clock = Stoppable(math.inf if self.work_limit else limit, watcher.stop)
        return WorkLimit(limit, clock) if self.work_limit else clock


def solve_route(
    route: Route,
    config: SolveConfig,
    network: Network | None = None,
    given: Ints | None = None,
    watcher: Watcher = Watcher(),  # noqa: B008
) -> Solution:
    """The best tour found before the time limit, a proof that it is optimal, or a stop.

    The first tour is the `given` one, else the network's, else a classical construction. Either
    way, the network may seed the search.
    """
    instance, keep_tour = route.instance, config.keeps_first_tour
    limit = config.limit(instance.size)
    check_roads(route)
    if given is not None:
        given = _checked(route, np.asarray(given), keep_tour)
    scored = given if keep_tour else None
    if instance.size <= MAX_ENUMERATED:
        return _answer(
            _enumerated(StageLog(route, watcher.on_progress), given, keep_tour), scored, []
        )

    compile_kernels()
    instance.length(np.arange(2))  # compiles the metric
    first_only = config.greedy_suffices and not keep_tour
    reason = network and reason_against(network, instance)
    seeds = network and network.scores_edges and config.polish and can_seed(route.circuit)
    scorer = network if seeds and not reason else None
    if given is not None:
        network = reason = None
    elif network and not reason:
        reason = lack_of_time(network, instance.size, limit, keep_tour, first_only)
        if reason and scorer:  # seeding needs much less, but how much depends on the search
            reason = f"for {instance.size:,} cities it needs a longer --time_limit"
    if needed := scorer or (not reason and network):
        needed.prepare(instance.size)

    deadline = config.deadline(limit, watcher)
    log = StageLog(route, watcher.on_progress)
    with time_bar(deadline, log.describe) if watcher.bar else nullcontext():
        if network and not reason:
            run_network(network, log, deadline, keep_tour, first_only)
        with ctrl_c_cancels(deadline.clock):
            if given is not None:
                log.add(GIVEN, given)
            elif not log.stages:
                construct(log, deadline)
            _classical_stages(log, deadline, config, scorer)
            if reason and not (log.seeded or UNSEEDED in log.notes):
                log.notes.append(f"The network was not used: {reason}. The tour is classical work.")
            return _answer(log, scored, _shortfalls(log, deadline.clock, config.exact))


def _classical_stages(
    log: StageLog, deadline: Deadline, config: SolveConfig, scorer: EdgeScorer | None
) -> None:
    def stages_of(log: StageLog, deadline: Deadline) -> ClassicalStages:
        circuit = log.route.circuit
        guide = guide_for(circuit, scorer) if scorer and can_seed(circuit) else None
        workers = config.workers or usable_cores()
        return ClassicalStages(log, deadline, config.random_seed, workers, guide)

    stages = stages_of(log, deadline)
    if config.polish:
        share = 0.5 if config.exact else MERGED_SHARE
        _search_merged(log, deadline.part(share * deadline.left), stages_of)
    if config.work_limit:
        if config.polish:
            stages.polish()
        stages.closing_bound(config.work_limit)
    else:
        _search(stages, len(log.route.instance.ids), config.polish, config.exact)


def _search(stages: ClassicalStages, size: int, polish: bool, exact: bool) -> None:
    if polish and size <= (MAX_TINY if exact else MAX_PROVEN):
        stages.try_proof(search_longer=size > MAX_TINY)
    stages.bound(keep_tour=not (polish or exact), for_proof=exact)
    if exact:
        stages.prove(polish_first=polish)
    if polish:
        stages.polish()


def _search_merged(
    log: StageLog, deadline: Deadline, stages_of: Callable[[StageLog, Deadline], ClassicalStages]
) -> None:
    """Offer the tour that takes all duplicates of a city in one visit.

    Its bound is not kept: where a detour can be shorter than the direct road, two visits may pay.
    """
    log.begin("merging duplicates")
    if deadline.passed or not (merged := merge_duplicates(log.route, deadline)):
        return
    route = Route(merged.instance, merged.start, merged.end, merged.open_path)

    def tell(found: Solution) -> None:
        log.tell(MERGED, log.route.order_of(log.route.tour_of(merged.expand(found.order))))

    places = StageLog(route, log.on_progress and tell)
    if merged.instance.size <= MAX_ENUMERATED:
        _enumerated(places, None, keep_tour=False)
    else:
        construct(places, deadline)
        stages = stages_of(places, deadline)
        if merged.instance.size <= MAX_PROVEN and not isinstance(deadline, WorkLimit):
            stages.try_proof(search_longer=merged.instance.size > MAX_TINY)
        stages.polish()
    log.add(
        MERGED + SEEDED * places.seeded,
        merged.expand(places.solution().order),
    )


def _answer(log: StageLog, scored: Ints | None, shortfalls: list[str]) -> Solution:
    """The solution with all its notes. A `scored` tour begins where it began, but for --start."""
    route = log.route
    solution = log.solution()
    if missing := missing_legs(route, solution.order):
        if log.incumbent.proven or log.incumbent.bound >= route.forbidden:
            raise InputError(
                f"every tour takes a missing road; the best lacks the way {missing}{REVISIT}"
            )
        raise RunError(
            f"no tour without a missing road was found; the best lacks the way {missing}. "
            "Search for longer with --time_limit, and without --nopolish" + REVISIT
        )
    order = solution.order if scored is None or route.start is not None else scored
    filled_in = route.instance.account.notes if route.instance.account else ()
    notes = (*filled_in, *log.notes, *diagnostics(route.instance, order, route.closed), *shortfalls)
    return replace(solution, order=order, notes=notes)


def _checked(route: Route, given: Ints, keep_tour: bool) -> Ints:
    size = route.instance.size
    if given.shape != (size,) or not np.array_equal(np.sort(given), np.arange(size)):
        raise InputError(f"--tour: the tour must list each of the {size:,} cities once")
    given = given.astype(np.int64)
    if keep_tour and (missing := missing_legs(route, given)):
        raise InputError(f"--tour: there is no road {missing}")
    if route.allows(given):
        return given
    if keep_tour:
        raise InputError(
            "--tour: the tour lacks a fixed edge, or the ends that --start or --end name"
        )
    return route.cut(given)


def _enumerated(log: StageLog, given: Ints | None, keep_tour: bool) -> StageLog:
    """Try every order."""
    route = log.route
    orders = map(np.array, permutations(range(route.instance.size)))
    if given is not None:
        log.add(GIVEN, given)
    best = min(filter(route.allows, orders), key=lambda o: route.instance.length(o, route.closed))
    if given is None or not keep_tour:
        log.add("classical: every order", best)
    log.incumbent.raise_bound(route.circuit.length(route.tour_of(best)))
    return log


def _shortfalls(log: StageLog, deadline: Deadline, exact: bool) -> list[str]:
    if log.incumbent.proven:
        return []
    if deadline.cancelled:
        return ["Interrupted: this is the best tour found so far."]
    if log.incumbent.settled:
        return ["Not proven optimal: the distances have more digits than a proof can rely on."]
    notes = []
    if log.incumbent.bound == -math.inf:
        notes.append("There was no time for a lower bound.")
    if exact:
        notes.append("Not proven optimal: the instance is too large for a proof in this time.")
    return notes
