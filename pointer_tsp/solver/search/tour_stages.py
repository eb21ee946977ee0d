"""Choosing the stages of a tour: a first tour, then a proof, a lower bound and local search."""

from functools import partial

import numpy as np

from pointer_tsp.classical.compiling import compile_first_kernels, compile_kernels
from pointer_tsp.methods.multifragment.settings import STEP_SETTINGS
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.solver.result import Solution, Trip
from pointer_tsp.solver.search.duplicates import merge_duplicates
from pointer_tsp.solver.search.guide import can_seed
from pointer_tsp.solver.search.missing_roads import check_roads, missing_legs
from pointer_tsp.solver.search.network_stage import (
    Network,
    lack_of_time,
    reason_against,
    run_network,
)
from pointer_tsp.solver.search.route import Route
from pointer_tsp.solver.search.running import Step
from pointer_tsp.solver.search.stage_log import SEEDED, StageLog
from pointer_tsp.solver.search.stroke_route import route_for
from pointer_tsp.solver.search.tour_search import MAX_TINY, TourSearch
from pointer_tsp.solver.search.warm_start import completed
from pointer_tsp.solver.settings import SolveSettings
from pointer_tsp.support.deadline import Deadline
from pointer_tsp.support.errors import InputError

MAX_ENUMERATED = 4  # cities
MAX_PROVEN = 100  # cities, up to which a proof is tried without being asked for
MERGED_SHARE = 0.85  # of the time, for the places without their duplicates
MERGED = "classical: duplicates merged"
# Any of these flags shows that the user wants the network to run.
ASK_FOR_NETWORK = {"model", "load_path", "decode", "augment", "engine", *STEP_SETTINGS}
NOT_ASKED_FOR = f"up to {MAX_PROVEN} cities it runs only if asked, as by --network"


def tour_stages(log: StageLog, settings: SolveSettings, network: Network | None) -> list[Step]:
    """The first tour is the given one, else the network's, else a classical construction.

    Whichever it is, the network may seed the search.
    """
    task = log.task
    instance = task.instance
    route = route_for(task)
    check_roads(route)
    given = None
    if task.given:
        given = _checked(route, completed(task.given, route), settings.keeps_first_tour)
    if instance.size <= MAX_ENUMERATED:
        search = TourSearch(route, log, settings)
        runs = [search.try_every_order, search.conclude]
        if given is not None:
            runs.insert(0, partial(search.take_given, order=given))
        return [Step(run, instant=True) for run in runs]

    # Compiling the search and the network takes far longer than most small instances do.
    proof_first = settings.polish and not settings.work_limit and len(instance.ids) <= MAX_PROVEN
    if proof_first:
        compile_first_kernels()
    else:
        compile_kernels()
    instance.length(np.arange(2))  # compiles the metric
    why_not = reason_against(network, instance) if network else None
    asked = settings.network_asked_for or settings.config.given & ASK_FOR_NETWORK
    if network and not why_not and proof_first and not asked:
        why_not = NOT_ASKED_FOR
    if why_not:
        network = None
    seeds = network and network.scores_edges and settings.polish and can_seed(route.circuit)
    search = TourSearch(route, log, settings, network if seeds else None)
    steps = []
    if given is not None:
        why_not = None
        steps.append(Step(partial(search.take_given, order=given)))
    else:
        if network and not (why_not := lack_of_time(network, instance.size, settings, bool(seeds))):
            steps.append(Step(partial(run_network, network, search), catches_ctrl_c=True))
        steps.append(Step(search.construct))
    if network and (seeds or (given is None and not why_not)):
        network.prepare(instance.size)
    if proof_first:
        steps.append(Step(search.try_quick_proof))
        steps.append(Step(search.compile_search, catches_ctrl_c=True, compiles=True))
    return [*steps, *_improving(search), Step(partial(search.conclude, why_no_network=why_not))]


def _improving(search: TourSearch) -> list[Step]:
    """What follows the first tour."""
    settings = search.settings
    steps = []
    if settings.polish:
        steps.append(Step(partial(_search_merged, search)))
    if settings.work_limit:  # how far a bound or a proof gets depends on the clock
        if settings.polish:
            steps.append(Step(search.polish))
        return [*steps, Step(partial(search.closing_bound, work=settings.work_limit))]
    provable = MAX_TINY if settings.exact else MAX_PROVEN
    if settings.polish and len(search.route.instance.ids) <= provable:
        steps.append(Step(search.try_proof))
    steps.append(Step(search.bound))
    if settings.exact:
        steps.append(Step(search.prove))
    if settings.polish:
        steps.append(Step(search.polish))
    return steps


def _search_merged(whole: TourSearch, deadline: Deadline) -> None:
    """Offer the tour that takes all duplicates of a city in one visit.

    Its bound is not kept: where a detour can be shorter than the direct road, two visits may pay.
    """
    settings = whole.settings
    deadline = deadline.part((0.5 if settings.exact else MERGED_SHARE) * deadline.left)
    whole.log.begin("merging duplicates")
    if whole.is_over(deadline) or not (merged := merge_duplicates(whole.route, deadline)):
        return

    def tell(found: Solution) -> None:
        whole.tell(MERGED, whole.route.tour_of(merged.expand(found.order)))

    task = merged.task
    log = StageLog(task, tell if whole.log.on_progress else None)
    places = TourSearch(route_for(task), log, settings, whole.scorer)
    if task.instance.size <= MAX_ENUMERATED:
        places.try_every_order(deadline)
    else:
        places.construct(deadline)
        if task.instance.size <= MAX_PROVEN and not settings.work_limit:
            places.try_proof(deadline)
        places.polish(deadline)
    whole.add(MERGED + SEEDED * log.seeded, merged.expand(log.solution().order))


def _checked(route: Route, given: Ints, keep_tour: bool) -> Ints:
    size = route.instance.size
    if given.shape != (size,) or not np.array_equal(np.sort(given), np.arange(size)):
        raise InputError(f"--tour: the tour must list each of the {size:,} cities once")
    if keep_tour and (missing := missing_legs(Trip(route.instance, given, route.closed))):
        raise InputError(f"--tour: there is no road {missing}")
    if route.allows(given):
        return given
    if keep_tour:
        raise InputError(
            "--tour: the tour lacks a fixed edge, or the ends that --start or --end name"
        )
    return route.cut(given)
