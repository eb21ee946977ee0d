"""The classical stages of a tour's search, and how each divides its time."""

import math
from contextlib import suppress
from itertools import permutations

import numpy as np

from pointer_tsp.classical.bounds import bound, exact
from pointer_tsp.classical.bounds.one_tree import OneTree, minimum_one_tree
from pointer_tsp.classical.compiling import compile_kernels
from pointer_tsp.classical.construction.constructions import (
    curve_tour,
    greedy_edge_tour,
    nearest_neighbour_tour,
)
from pointer_tsp.classical.incumbent import Incumbent
from pointer_tsp.classical.search.polish import polish
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.solver.result import Trip
from pointer_tsp.solver.search.guide import EdgeScorer, can_seed, guide_for
from pointer_tsp.solver.search.route import Route
from pointer_tsp.solver.search.stage_log import EVERY_ORDER, GIVEN, SEEDED, StageLog
from pointer_tsp.solver.settings import SolveSettings
from pointer_tsp.support.deadline import Deadline, OutOfTime
from pointer_tsp.support.threads import usable_cores

MAX_TINY = 30  # cities, up to which a proof takes milliseconds
GREEDY_SECONDS_PER_CITY = 4e-6
CLOSING_SECONDS_PER_NODE = 2e-7  # to measure and check the tour after local search
BOUND_SHARE = 0.3  # of the time, at most, where local search wants the rest
USUAL_BOUND_SHARE = 0.1  # if that is enough for a bound, and no proof is to follow
SECONDS_PER_NODE_BEFORE_EXACT = 0.004  # of local search, which then nearly always has the optimum
KICKS_BEFORE_BOUND = 300  # at most: the search that follows begins afresh
KICKS_PER_NODE_BEFORE_PROOF = 5
SECONDS_PER_NODE_BEFORE_PROOF = 0.001
PROOF_SHARE = 0.5  # of the time, for a proof that nobody asked for
MAX_PROOF_SHARE = 0.75  # of the time that is left by then
QUICK_PROOF_SHARE = 1 / 3  # of the time, for a proof from the first tour
MAX_QUICK_PROOF_SECONDS = 1.0  # a harder proof comes sooner after local search
QUICK_PROOF_SECONDS_PER_PAIR = 2e-5  # of nodes: what a usual one takes
TOO_MANY_DIGITS = "Not proven optimal: the distances have more digits than a proof can rely on."
TOO_LARGE = "Not proven optimal: the instance is too large for a proof in this time."
UNSEEDED = "The search did without the network, whose edges gave longer first tours than its own."


class TourSearch:
    """The stages work on the `incumbent`, a cycle of the route's circuit, and log it as an order.

    Those that improve it do nothing after the deadline or a proof.
    """

    incumbent: Incumbent  # from the first order on

    def __init__(
        self, route: Route, log: StageLog, settings: SolveSettings, scorer: EdgeScorer | None = None
    ) -> None:
        self.route = route
        self.log = log
        self.settings = settings
        self.scorer = scorer  # the network, if it is to seed the search
        self._guide = None
        if scorer and can_seed(route.circuit):
            self._guide = guide_for(route.circuit, scorer)
        self._size = route.circuit.size
        self._rng = np.random.default_rng(settings.config.random_seed)
        self._workers = settings.threads or usable_cores()
        self._seconds = 0.0  # what was left after the first tour; the bound gets a share of that
        self._tree: OneTree | None = None

    def _trips(self, tour: Ints) -> tuple[Trip]:
        return (Trip(self.route.instance, self.route.order_of(tour), self.route.closed),)

    def tell(self, method: str, tour: Ints) -> None:
        """Offer a tour to the log alone, for `on_progress`."""
        self.log.offer(method, self._trips(tour))

    def add(self, method: str, order: Ints) -> None:
        """Search on from an order if it is the shortest so far, and end its method's stage."""
        tour = self.route.tour_of(order)
        if self.log.on_progress:
            self.tell(method, tour)
        if self.log.stages:
            self.incumbent.offer(tour)
        else:
            self.incumbent = Incumbent(self.route.circuit, tour)
            self.log.latest_cost = lambda: self.incumbent.length
            if self.log.on_progress:
                self.incumbent.listener = lambda x: self.tell(f"classical: {self.log.activity}", x)
        self._end(method)

    def _end(self, method: str) -> None:
        self.log.end(method, self._trips(self.incumbent.tour))

    def is_over(self, deadline: Deadline) -> bool:
        return deadline.passed or self.incumbent.final

    def take_given(self, deadline: Deadline, order: Ints) -> None:
        self.add(GIVEN, order)
        if self.settings.keeps_first_tour and self.route.start is None:
            # A tour that is only scored begins where it began.
            self.log.end(GIVEN, (Trip(self.route.instance, order, self.route.closed),))
        self._seconds = deadline.left

    def construct(self, deadline: Deadline) -> None:
        """Make a first tour, unless the network has."""
        if not self.log.stages:
            self.log.begin("construction")
            method, cycle = _constructed(self.route, deadline)
            self.add(method, self.route.cut(cycle))
        self._seconds = deadline.left

    def try_every_order(self, deadline: Deadline) -> None:
        route = self.route
        orders = filter(route.allows, map(np.array, permutations(range(route.instance.size))))
        best = min(orders, key=lambda order: route.instance.length(order, route.closed))
        if not (self.log.stages and self.settings.keeps_first_tour):
            self.add(EVERY_ORDER, best)
        self.incumbent.raise_bound(route.circuit.length(route.tour_of(best)))

    def polish(self, deadline: Deadline, seconds: float = np.inf, kicks: int | None = None) -> None:
        if self.is_over(deadline):
            return
        self.log.begin("local search")
        closing = CLOSING_SECONDS_PER_NODE * self._size
        part = deadline.part(min(seconds, deadline.left - closing))
        guide = self._guide
        polish(self.incumbent, part, self._rng, self._workers, kicks, self._tree, guide)
        method = "edge assembly"
        if guide and guide.seeded:
            method += SEEDED
        self._end(f"classical: {'Lin-Kernighan' if kicks else method}")
        if guide and guide.failed:
            self.log.notes.append(UNSEEDED)
            self._guide = None

    def bound(self, deadline: Deadline) -> None:
        """Find the lower bound, after a short local search for a tour's length to aim at.

        If the first tour is to be kept, that search works on a copy, and the bound may take all
        the time left.
        """
        keep_tour = self.settings.keeps_first_tour
        share = 1.0 if keep_tour else BOUND_SHARE
        least = bound.seconds_needed(self._size)
        if self.is_over(deadline) or least > min(share * self._seconds, deadline.left):
            return
        incumbent = self.incumbent
        seconds = deadline.left / 4
        kicks = min(self._size // 2, KICKS_BEFORE_BOUND)
        if keep_tour:
            incumbent = Incumbent(incumbent.circuit, incumbent.tour)
            polish(incumbent, deadline.part(seconds), self._rng, self._workers, kicks)
        else:
            self.polish(deadline, seconds, kicks)
        seconds = USUAL_BOUND_SHARE * self._seconds
        if keep_tour or self.settings.exact:
            seconds = share * deadline.left
        self._find_bound(incumbent, deadline.part(max(seconds, least)))

    def closing_bound(self, deadline: Deadline, work: float) -> None:
        """After a search of so many seconds of `work`, whose tour no clock may affect."""
        least = bound.seconds_needed(self._size)
        if least <= BOUND_SHARE * work:
            seconds = max(USUAL_BOUND_SHARE * work, 2 * least, 0.1)
            self._find_bound(self.incumbent, deadline.clock.part(seconds))

    def _find_bound(self, incumbent: Incumbent, deadline: Deadline) -> None:
        self.log.begin("lower bound")
        self._tree = bound.held_karp(incumbent, deadline)
        self.incumbent.raise_bound(incumbent.bound)

    def try_quick_proof(self, deadline: Deadline) -> None:
        """Let HiGHS find and prove the optimum alone, so that no search need be compiled.

        With too little time for that, the time is better spent on local search.
        """
        seconds = min(QUICK_PROOF_SHARE * deadline.left, MAX_QUICK_PROOF_SECONDS)
        if seconds >= QUICK_PROOF_SECONDS_PER_PAIR * self._size**2:
            self._branch_and_cut(deadline.part(seconds), rough=True)

    def compile_search(self, deadline: Deadline) -> None:
        """Compile the stages that follow a quick proof, if they have anything left to do."""
        if self.is_over(deadline):
            return
        self.log.begin("compiling")
        try:
            compile_kernels()
        except KeyboardInterrupt:
            deadline.clock.cancel()

    def try_proof(self, deadline: Deadline) -> None:
        """Prove a small instance's optimum after a short search, which is sooner than any bound."""
        self.polish(deadline, deadline.left / 4, KICKS_PER_NODE_BEFORE_PROOF * self._size)
        if len(self.route.instance.ids) > MAX_TINY:  # a proof comes sooner from the optimal tour
            seconds = SECONDS_PER_NODE_BEFORE_PROOF * self._size
            self.polish(deadline, min(deadline.left / 4, seconds))
        seconds = min(PROOF_SHARE * self._seconds, MAX_PROOF_SHARE * deadline.left)
        self._branch_and_cut(deadline.part(seconds))

    def _branch_and_cut(self, deadline: Deadline, rough: bool = False) -> None:
        if self.is_over(deadline):
            return
        self.log.begin("branch and cut")
        with suppress(OutOfTime):
            tree = minimum_one_tree(self.incumbent.circuit, np.zeros(self._size), deadline)
            exact.branch_and_cut(self.incumbent, tree, deadline, rough)
        self._end("classical: branch and cut")

    def prove(self, deadline: Deadline) -> None:
        if self._size > exact.MAX_NODES:
            return
        if self.settings.polish:
            seconds = SECONDS_PER_NODE_BEFORE_EXACT * self._size
            self.polish(deadline, min(deadline.left / 3, seconds))
        if self._tree is not None and not self.is_over(deadline):
            self.log.begin("branch and cut")
            exact.branch_and_cut(self.incumbent, self._tree, deadline)
            self._end("classical: branch and cut")

    def conclude(self, deadline: Deadline, why_no_network: str | None = None) -> None:
        """Log what is proven, and why no more is."""
        log = self.log
        incumbent = self.incumbent
        if why_no_network and not (log.seeded or UNSEEDED in log.notes):
            log.notes.append(
                f"The network was not used: {why_no_network}. The tour is classical work."
            )
        log.optimal = incumbent.proven
        if self.route.instance.lacks_roads and incumbent.bound >= self.route.forbidden:
            log.lower_bound = math.inf
        elif incumbent.bound > -math.inf:
            whole = self.route.instance.integral
            log.lower_bound = int(incumbent.bound) if whole else incumbent.bound / self.route.scale
        if incumbent.proven or deadline.clock.cancelled:
            return
        if incumbent.settled:
            log.shortfalls.append(TOO_MANY_DIGITS)
            return
        if log.lower_bound is None:
            log.shortfalls.append("There was no time for a lower bound.")
        if self.settings.exact:
            log.shortfalls.append(TOO_LARGE)


def _constructed(route: Route, deadline: Deadline) -> tuple[str, Ints]:
    """The best construction for which there is time, or else the cheapest; and its round trip."""
    if route.plane is None:
        return "classical: nearest neighbour", nearest_neighbour_tour(route.circuit.data)
    half = deadline.part(deadline.left / 2)
    if half.left > GREEDY_SECONDS_PER_CITY * route.instance.size:
        with suppress(OutOfTime):
            fixed = np.array(route.instance.fixed_edges, np.int64).reshape(-1, 2)
            return "classical: greedy edges", greedy_edge_tour(route.plane, half, fixed)
    return "classical: Hilbert curve", curve_tour(route.plane)
