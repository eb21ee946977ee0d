"""The classical part of a search, and how it divides the time."""

from contextlib import suppress

import numpy as np

from pointer_tsp.classical.bounds import bound, exact
from pointer_tsp.classical.bounds.one_tree import OneTree, minimum_one_tree
from pointer_tsp.classical.construction.constructions import (
    curve_tour,
    greedy_edge_tour,
    nearest_neighbour_tour,
)
from pointer_tsp.classical.incumbent import Incumbent
from pointer_tsp.classical.search.polish import polish
from pointer_tsp.classical.search.seeding import Guide
from pointer_tsp.solving.stage_log import SEEDED, StageLog
from pointer_tsp.support.deadline import Deadline, OutOfTime

GREEDY_SECONDS_PER_CITY = 4e-6
CLOSING_SECONDS_PER_NODE = 2e-7  # to measure and check the tour after local search
BOUND_SHARE = 0.3  # of the time, at most, where local search wants the rest
USUAL_BOUND_SHARE = 0.1  # if that is enough for a bound, and no proof is to follow
SECONDS_PER_NODE_BEFORE_EXACT = 0.004  # of local search, which then nearly always has the optimum
KICKS_BEFORE_BOUND = 300  # at most: the search that follows begins afresh
KICKS_PER_NODE_BEFORE_PROOF = 5
SECONDS_PER_NODE_BEFORE_PROOF = 0.001
PROOF_SHARE = 0.5  # of the time left, for a proof that nobody asked for
UNSEEDED = "The search did without the network, whose edges gave longer first tours than its own."


def construct(log: StageLog, deadline: Deadline) -> None:
    """Make a first tour: the best construction for which there is time, or else the cheapest."""
    route = log.route
    log.begin("construction")
    if route.plane is None:
        cycle = nearest_neighbour_tour(route.circuit.data)
        log.add("classical: nearest neighbour", route.cut(cycle))
        return
    half = deadline.part(deadline.left / 2)
    if half.left > GREEDY_SECONDS_PER_CITY * route.instance.size:
        with suppress(OutOfTime):
            fixed = np.array(route.instance.fixed_edges, np.int64).reshape(-1, 2)
            cycle = greedy_edge_tour(route.plane, half, fixed)
            log.add("classical: greedy edges", route.cut(cycle))
            return
    log.add("classical: Hilbert curve", route.cut(curve_tour(route.plane)))


class ClassicalStages:
    """What can follow the first tour. Each stage does nothing after the deadline or a proof."""

    def __init__(
        self, log: StageLog, deadline: Deadline, seed: int, workers: int, guide: Guide | None = None
    ) -> None:
        self._guide = guide
        self._log = log
        self._incumbent = log.incumbent
        self._deadline = deadline
        self._size = log.incumbent.circuit.size
        self._rng = np.random.default_rng(seed)
        self._workers = workers
        self._seconds = deadline.left  # the bound's share is of these, whatever runs before it
        self._tree: OneTree | None = None

    @property
    def _over(self) -> bool:
        return self._deadline.passed or self._incumbent.final

    def polish(self, seconds: float = np.inf, kicks: int | None = None) -> None:
        if not self._over:
            self._log.begin("local search")
            closing = CLOSING_SECONDS_PER_NODE * self._size
            part = self._deadline.part(min(seconds, self._deadline.left - closing))
            guide = self._guide
            polish(self._incumbent, part, self._rng, self._workers, kicks, self._tree, guide)
            method = "edge assembly" + SEEDED * bool(guide and guide.seeded)
            self._log.end(f"classical: {'Lin-Kernighan' if kicks else method}")
            if guide and guide.failed:
                self._log.notes.append(UNSEEDED)
                self._guide = None

    def bound(self, keep_tour: bool, for_proof: bool = False) -> None:
        """Find the lower bound, after a short local search for a tour's length to aim at.

        With `keep_tour` the search works on a copy, and the bound may take all the time left.
        """
        share = 1.0 if keep_tour else BOUND_SHARE
        if self._over or self._least_for_bound > min(share * self._seconds, self._deadline.left):
            return
        incumbent = self._incumbent
        seconds = self._deadline.left / 4
        kicks = min(self._size // 2, KICKS_BEFORE_BOUND)
        if keep_tour:
            incumbent = Incumbent(incumbent.circuit, incumbent.tour)
            polish(incumbent, self._deadline.part(seconds), self._rng, self._workers, kicks)
        else:
            self.polish(seconds, kicks)
        seconds = USUAL_BOUND_SHARE * self._seconds
        if keep_tour or for_proof:
            seconds = share * self._deadline.left
        self._find_bound(incumbent, self._deadline.part(max(seconds, self._least_for_bound)))

    def closing_bound(self, seconds: float) -> None:
        """After a search of so many `seconds` of work, whose tour no clock may affect."""
        if self._least_for_bound <= BOUND_SHARE * seconds:
            seconds = max(USUAL_BOUND_SHARE * seconds, 2 * self._least_for_bound, 0.1)
            self._find_bound(self._incumbent, self._deadline.clock.part(seconds))

    @property
    def _least_for_bound(self) -> float:
        return bound.seconds_needed(self._size)

    def _find_bound(self, incumbent: Incumbent, deadline: Deadline) -> None:
        self._log.begin("lower bound")
        self._tree = bound.held_karp(incumbent, deadline)
        self._incumbent.raise_bound(incumbent.bound)

    def try_proof(self, search_longer: bool) -> None:
        """Prove a small instance's optimum straight away, which is sooner than any bound."""
        self.polish(self._deadline.left / 4, KICKS_PER_NODE_BEFORE_PROOF * self._size)
        if search_longer:  # a proof comes sooner from the optimal tour
            self.polish(min(self._deadline.left / 4, SECONDS_PER_NODE_BEFORE_PROOF * self._size))
        if self._over:
            return
        self._log.begin("branch and cut")
        part = self._deadline.part(PROOF_SHARE * self._deadline.left)
        with suppress(OutOfTime):
            tree = minimum_one_tree(self._incumbent.circuit, np.zeros(self._size), part)
            exact.branch_and_cut(self._incumbent, tree, part)
        self._log.end("classical: branch and cut")

    def prove(self, polish_first: bool) -> None:
        if self._size > exact.MAX_NODES:
            return
        if polish_first:
            self.polish(min(self._deadline.left / 3, SECONDS_PER_NODE_BEFORE_EXACT * self._size))
        if self._tree is not None and not self._over:
            self._log.begin("branch and cut")
            exact.branch_and_cut(self._incumbent, self._tree, self._deadline)
            self._log.end("classical: branch and cut")
