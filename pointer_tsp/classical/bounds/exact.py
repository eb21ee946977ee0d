"""Proving a tour optimal with HiGHS: choose two edges at each node, and forbid subtours as met.

Edges that cannot be in a shorter tour are dropped first, so what is proven of the remaining ones
holds for the complete graph.
"""

from contextlib import suppress
from typing import Any

import highspy
import numpy as np

from pointer_tsp.classical.bounds.bound import held_karp
from pointer_tsp.classical.bounds.one_tree import OneTree, alpha_values, penalised
from pointer_tsp.classical.bounds.subtours import subtours
from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.compiling import compile_kernels
from pointer_tsp.classical.links import distinct, edges_of, links_of, walk
from pointer_tsp.classical.record import TOLERANCE, Record
from pointer_tsp.classical.search.polish import polish_points
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.deadline import Deadline, OutOfTime

MAX_NODES = 2_500
MAX_EDGES = 30_000  # with more, HiGHS neither finishes nor keeps to its time limit
SCALED_LENGTH = 1e7  # what a tour measures in the model, whose tolerances are absolute
OPTIONS = {
    "output_flag": False,
    "mip_rel_gap": 0.0,
    "mip_improving_solution_save": True,
    # The record is nearly always optimal already, so looking for tours is time lost.
    "mip_heuristic_effort": 0.0,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_heuristic_run_feasibility_jump": False,
    "mip_allow_restart": False,
}


class _Model:
    """One variable for each edge, one equation for each node, and the subtour cuts so far."""

    def __init__(self, record: Record, edges: Ints, deadline: Deadline) -> None:
        self.record, self.edges, self.deadline = record, edges, deadline
        circuit, count = record.circuit, len(edges)
        magnitude = np.abs(circuit.costs(*edges_of(record.tour).T)).sum() or 1.0
        whole = circuit.integral and magnitude < 100 * SCALED_LENGTH  # HiGHS exploits these
        self.scale = 1.0 if whole else SCALED_LENGTH / magnitude
        self.slack = TOLERANCE / 2 * magnitude
        highs: Any = highspy.Highs()  # its annotations refuse arrays that it takes
        self.highs = highs
        for name, value in OPTIONS.items():
            highs.setOptionValue(name, value)
        highs.cbMipInterrupt.subscribe(lambda event: event.interrupt(deadline.passed))
        twos = np.full(circuit.size, 2.0)
        highs.addRows(circuit.size, twos, twos, 0, [], [], [])
        costs, lower = circuit.costs(*edges.T) * self.scale, circuit.are_fixed(*edges.T)
        starts, ones = np.arange(0, 2 * count, 2), np.ones(2 * count)
        highs.addCols(count, costs, lower, ones[:count], 2 * count, starts, edges.ravel(), ones)

    def relax(self) -> bool:
        """Cut the linear relaxation until it has no subtour. Returns whether HiGHS managed to."""
        while self._run(self.highs.getRunTime()):  # a linear program's clock is never reset
            self.record.raise_bound(self._bound(self.highs.getObjectiveValue()))
            if self.record.proven or not self._cut(self.highs.getSolution().col_value):
                return True
        return False

    def drop_dear_edges(self) -> None:
        """Drop the edges whose reduced cost takes the relaxation past the record."""
        with_edge = self.highs.getObjectiveValue() + np.array(self.highs.getSolution().col_dual)
        dear = (with_edge / self.scale - self.slack > self.record.length) & ~self._in_record()
        self.highs.deleteCols(dear.sum(), np.flatnonzero(dear))
        self.edges = self.edges[~dear]

    def branch(self) -> None:
        """Solve in whole numbers, again and again, until the best solution is one cycle."""
        highs, count, size = self.highs, len(self.edges), self.record.circuit.size
        columns = np.arange(count)
        highs.changeColsIntegrality(count, columns, np.ones(count, np.uint8))
        while not self.record.proven:
            highs.setSolution(count, columns, self._in_record().astype(float))
            finished = self._run(0.0)
            self.record.raise_bound(self._bound(highs.getInfo().mip_dual_bound))
            found = [*highs.getSavedMipSolutions(), highs.getSolution()]
            solutions = np.unique(np.round([solution.col_value for solution in found]), axis=0)
            cuts = 0
            for values in solutions[solutions.sum(axis=1) == size]:
                cycle = walk(links_of(size, self.edges[values == 1]), 0)
                if len(cycle) == size:
                    self.record.offer(cycle)
                else:
                    cuts += self._cut(values)
            if not finished:
                return
            if not cuts:
                self.record.raise_bound(self.record.length)

    def _run(self, clock: float) -> bool:
        self.deadline.check()
        self.highs.setOptionValue("time_limit", clock + self.deadline.left)
        self.highs.run()
        return self.highs.getModelStatus() == highspy.HighsModelStatus.kOptimal

    def _bound(self, objective: float) -> float:
        """A tour with a dropped edge is no shorter than the record, nor any other than this."""
        return min(objective / self.scale - self.slack, self.record.length)

    def _cut(self, values: Floats | list[float]) -> int:
        """Add a constraint against each subtour in a solution, and return how many."""
        found = subtours(self.record.circuit.size, self.edges, np.array(values), self.deadline)
        for inside in found:
            self.deadline.check()
            inside = ~inside if inside.mean() > 0.5 else inside
            within = np.flatnonzero(inside[self.edges[:, 0]] & inside[self.edges[:, 1]])
            self.highs.addRow(-np.inf, inside.sum() - 1, len(within), within, np.ones(len(within)))
        return len(found)

    def _in_record(self) -> np.ndarray:
        links = links_of(self.record.circuit.size, edges_of(self.record.tour))
        return (links[self.edges[:, 0]] == self.edges[:, 1:]).any(axis=1)


def branch_and_cut(record: Record, tree: OneTree, deadline: Deadline) -> None:
    """Improve the record's tour and bound until they meet, time is up, or the model is too big."""
    circuit = record.circuit
    with suppress(OutOfTime):
        weights = penalised(circuit.matrix(np.arange(circuit.size), deadline), tree.penalties)
        with_edge = tree.bound + alpha_values(weights, tree, circuit)
        promising = np.argwhere(np.triu(with_edge <= record.length, 1))
        if len(promising) > 10 * MAX_EDGES:
            return
        model = _Model(record, distinct(np.vstack([promising, edges_of(record.tour)])), deadline)
        if model.relax() and not record.proven:
            model.drop_dear_edges()
            if len(model.edges) <= MAX_EDGES:
                model.branch()


def prove(points: Floats, tour: Ints, time_limit: float) -> tuple[Ints, bool]:
    """The shortest tour found from `tour` in the plane, and whether it is proven optimal."""
    size = len(points)
    if size <= 3:
        return np.array(tour), True
    compile_kernels()
    deadline = Deadline(time_limit)
    record = Record(Circuit.planar(points), polish_points(points, tour, time_limit / 4, 10 * size))
    tree = held_karp(record, deadline.part(deadline.left / 3)) if size <= MAX_NODES else None
    if tree is not None and not record.proven:
        branch_and_cut(record, tree, deadline)
    return record.tour, record.proven
