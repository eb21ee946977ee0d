"""Proving a tour optimal with HiGHS: choose two edges at each node, and forbid subtours as met.

Edges that cannot be in a shorter tour are dropped first, so what is proven of the remaining ones
holds for the complete graph. HiGHS computes in floating point, so its word that a solution is
optimal counts for nothing: only its bound does, less a margin for its tolerances.
"""

import math
from contextlib import suppress
from typing import Any

import highspy
import numpy as np

from pointer_tsp.classical.bounds.bound import held_karp
from pointer_tsp.classical.bounds.one_tree import ROUNDING, OneTree, alpha_values, penalised
from pointer_tsp.classical.bounds.subtours import subtours
from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.compiling import compile_kernels
from pointer_tsp.classical.incumbent import TOLERANCE, Incumbent
from pointer_tsp.classical.links import distinct, edges_of, links_of, walk
from pointer_tsp.classical.search.polish import polish_order
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.instance import MAX_EXACT
from pointer_tsp.support.deadline import Deadline, OutOfTime
from pointer_tsp.support.threads import thread_map

MAX_NODES = 2_500
MAX_EDGES = 30_000  # with more, HiGHS neither finishes nor keeps to its time limit
LIKELY_EDGES_PER_NODE = 3  # with 2, the best tour more often needs an edge that was left out
SCALED_LENGTH = 1e7  # what a tour measures in the model, whose tolerances are absolute
MAX_WHOLE_LENGTH = 1 / TOLERANCE  # below this, the margin is less than one unit
OPTIONS = {
    "threads": 1,  # its search for whole numbers uses no more
    "output_flag": False,
    "mip_rel_gap": 0.0,
    "mip_improving_solution_save": True,
    # The incumbent is nearly always optimal already, so looking for tours is time lost.
    "mip_heuristic_effort": 0.0,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_heuristic_run_feasibility_jump": False,
    "mip_allow_restart": False,
}


class _Model:
    """One variable for each edge, one equation for each node, and the subtour cuts so far."""

    def __init__(self, incumbent: Incumbent, edges: Ints, deadline: Deadline) -> None:
        self.incumbent = incumbent
        self.edges = edges
        self.deadline = deadline
        self.with_dropped_edge = math.inf  # no tour with an edge that was dropped here is shorter
        circuit = incumbent.circuit
        costs = incumbent.circuit.costs(*edges.T)
        lower = circuit.are_fixed(*edges.T)
        in_tour = self._in_incumbent()
        # a tour's length is offset + unit * its costs here
        self.offset = 0.0
        unit = 1.0
        exact = circuit.integral and incumbent.length < MAX_EXACT
        if incumbent.length >= MAX_WHOLE_LENGTH if circuit.integral else incumbent.blurred:
            unit, costs = _with_fewer_digits(circuit.size, edges, costs, lower)
            self.offset = incumbent.length - unit * costs[in_tour].sum()
            self.offset -= 0.0 if exact else ROUNDING * incumbent.length
            costs = np.minimum(costs, costs[in_tour].sum() + 1)  # no shorter tour has a dearer edge
        magnitude = np.abs(costs[in_tour]).sum() or 1.0
        self.whole = exact and magnitude < MAX_WHOLE_LENGTH  # HiGHS exploits these
        stretch = 1.0 if self.whole else SCALED_LENGTH / magnitude
        self.unit = unit
        self.stretch = stretch
        self.slack = TOLERANCE / 2 * magnitude
        highs: Any = highspy.Highs()  # its annotations refuse arrays that it takes
        self.highs = highs
        for name, value in OPTIONS.items():
            highs.setOptionValue(name, value)
        highs.cbMipInterrupt.subscribe(lambda event: event.interrupt(deadline.passed))
        twos = np.full(circuit.size, 2.0)
        highs.addRows(circuit.size, twos, twos, 0, [], [], [])
        costs = costs * stretch
        count = len(edges)
        starts = np.arange(0, 2 * count, 2)
        ones = np.ones(2 * count)
        highs.addCols(count, costs, lower, ones[:count], 2 * count, starts, edges.ravel(), ones)

    def relax(self) -> bool:
        """Cut the linear relaxation until it has no subtour. Returns whether HiGHS managed to."""
        # Presolve ignores the time limit, and on a large model takes far longer than the solving.
        self.highs.setOptionValue("presolve", "off")
        while self._run(self.highs.getRunTime()):  # a linear program's clock is never reset
            self.incumbent.raise_bound(self._bound(self.highs.getObjectiveValue()))
            if self.incumbent.proven or not self._cut(self.highs.getSolution().col_value):
                return True
        return False

    def drop_dear_edges(self, most: int | None) -> None:
        """Drop the edges whose reduced cost takes the relaxation past the incumbent.

        If more than `most` would remain, about so many of the cheapest do, and the incumbent's.
        """
        reduced_costs = np.array(self.highs.getSolution().col_dual)
        with_edge = self._in_units(self.highs.getObjectiveValue() + reduced_costs)
        limit = self.incumbent.length
        if most is not None and most < len(with_edge):
            limit = min(limit, np.sort(with_edge)[most])
        dear = (with_edge > limit) & ~self._in_incumbent()
        self.with_dropped_edge = float(with_edge[dear].min(initial=math.inf))
        self.highs.deleteCols(dear.sum(), np.flatnonzero(dear))
        self.edges = self.edges[~dear]

    def branch(self) -> bool:
        """Solve in whole numbers until the best solution is one cycle. Returns whether it is."""
        highs = self.highs
        count = len(self.edges)
        size = self.incumbent.circuit.size
        columns = np.arange(count)
        highs.setOptionValue("presolve", "choose")
        highs.changeColsIntegrality(count, columns, np.ones(count, np.uint8))
        while not self.incumbent.proven:
            highs.setSolution(count, columns, self._in_incumbent().astype(float))
            finished = self._run(0.0)
            self.incumbent.raise_bound(self._bound(highs.getInfo().mip_dual_bound))
            found = [*highs.getSavedMipSolutions(), highs.getSolution()]
            solutions = np.unique(np.round([solution.col_value for solution in found]), axis=0)
            cuts = 0
            for values in solutions[solutions.sum(axis=1) == size]:
                cycle = walk(links_of(size, self.edges[values == 1]), 0)
                if len(cycle) == size:
                    self.incumbent.offer(cycle)
                else:
                    cuts += self._cut(values)
            if not (finished and cuts):
                return finished
        return True

    def _run(self, clock: float) -> bool:
        self.deadline.check()
        self.highs.setOptionValue("time_limit", clock + self.deadline.left)
        self.highs.run()
        return self.highs.getModelStatus() == highspy.HighsModelStatus.kOptimal

    def _bound(self, objective: float) -> float:
        """The objective bounds only the tours of the model's edges.

        One with an edge that the model never had is no shorter than the incumbent.
        """
        in_model = float(self._in_units(objective))
        return min(in_model, self.with_dropped_edge, self.incumbent.length)

    def _in_units(self, objective: Any) -> Any:
        """The least length that a value of the objective can stand for."""
        costs = objective / self.stretch - self.slack
        return self.offset + self.unit * (np.ceil(costs) if self.whole else costs)

    def _cut(self, values: Floats | list[float]) -> int:
        """Add a constraint against each subtour in a solution, and return how many."""
        found = subtours(self.incumbent.circuit.size, self.edges, np.array(values), self.deadline)
        for inside in found:
            self.deadline.check()
            inside = ~inside if inside.mean() > 0.5 else inside
            within = np.flatnonzero(inside[self.edges[:, 0]] & inside[self.edges[:, 1]])
            self.highs.addRow(-np.inf, inside.sum() - 1, len(within), within, np.ones(len(within)))
        return len(found)

    def _in_incumbent(self) -> np.ndarray:
        links = links_of(self.incumbent.circuit.size, edges_of(self.incumbent.tour))
        return (links[self.edges[:, 0]] == self.edges[:, 1:]).any(axis=1)


def _with_fewer_digits(
    size: int, edges: Ints, costs: Floats, fixed: np.ndarray
) -> tuple[float, Floats]:
    """A unit, and smaller costs in that unit, none negative, that rank all tours alike.

    Every tour has the fixed edges, and as many other edges at a node as any tour. So the former
    can be made free, and any amount can be taken off all of a node's others.
    """
    whole = np.array_equal(costs, np.floor(costs))
    unit = max(1, int(np.gcd.reduce(costs.astype(np.int64)))) if whole else 1
    table = np.full((size, size), np.inf)
    ends, others = edges[~fixed].T
    table[ends, others] = table[others, ends] = costs[~fixed] / unit
    # First half of each node's cheapest edge, which leaves the other half to its other end. Free
    # edges, such as those that close an open path, would hide what the rest have in common.
    least = table.min(axis=1, where=table > 0, initial=np.inf)
    halves = np.where(least < np.inf, np.floor(least / 2), 0.0)
    table -= np.add.outer(halves, halves)
    for node in np.argsort(halves):  # then all that is left
        if (rest := table[node].min()) < np.inf:
            table[node] -= rest
            table[:, node] -= rest
    return unit, np.where(fixed, 0.0, table[edges[:, 0], edges[:, 1]])


def _solve(
    incumbent: Incumbent, tree: OneTree, deadline: Deadline, most_edges: int | None = None
) -> bool:
    """Solve the model of the edges that may be in a shorter tour, or of the likeliest of those.

    Returns whether it was solved.
    """
    circuit = incumbent.circuit
    weights = penalised(circuit.matrix(np.arange(circuit.size), deadline), tree.penalties)
    with_edge = tree.bound + alpha_values(weights, tree, circuit, deadline)
    promising = np.argwhere(np.triu(with_edge <= incumbent.length, 1))
    if len(promising) > 10 * MAX_EDGES:
        return False
    model = _Model(incumbent, distinct(np.vstack([promising, edges_of(incumbent.tour)])), deadline)
    if not model.relax() or incumbent.proven:
        return False
    model.drop_dear_edges(most_edges)
    return len(model.edges) <= MAX_EDGES and model.branch()


def branch_and_cut(
    incumbent: Incumbent, tree: OneTree, deadline: Deadline, rough: bool = False
) -> None:
    """Improve the tour and the bound until they meet, time is up, or the model is too big.

    A `rough` tour, which no search has shortened, rules out few edges. So a better one is first
    sought among the likeliest edges alone. That is mostly the optimum, and often comes with proof.
    """

    def work() -> None:
        with suppress(OutOfTime):
            if rough:
                _solve(incumbent, tree, part, LIKELY_EDGES_PER_NODE * incumbent.circuit.size)
            while not incumbent.final:
                length = incumbent.length  # sets the margin, so a shorter tour earns a finer one
                if not _solve(incumbent, tree, part):
                    return
                incumbent.settled = incumbent.length == length and not incumbent.proven

    # HiGHS fixes its number of threads for good in the thread that first calls it.
    part = deadline.part(deadline.left)
    thread_map(2, lambda _: work(), [None], on_error=part.cancel)


def prove(circuit: Circuit, tour: Ints, time_limit: float) -> tuple[Ints, bool]:
    """The shortest tour found from a `tour` of cities, and whether it is optimal."""
    if (size := circuit.size) <= 3:
        return np.array(tour), True
    compile_kernels()
    deadline = Deadline(time_limit)
    polished = polish_order(circuit, tour, time_limit / 4, 10 * size)
    incumbent = Incumbent(circuit, circuit.tour_of(polished))
    tree = held_karp(incumbent, deadline.part(deadline.left / 3)) if size <= MAX_NODES else None
    if tree is not None and not incumbent.proven:
        branch_and_cut(incumbent, tree, deadline)
    return circuit.order_of(incumbent.tour), incumbent.proven
