"""Lin-Kernighan local search, whose chains are made of 3-opt moves (Or-opt moves among them).

The names t1 to t6 are the literature's: a move removes t1-t2, t3-t4 and t5-t6, and adds t2-t3,
t4-t5 and t6-t1. If no move shortens the tour, the most promising one is made all the same, and
the next move starts by removing its closing edge t6-t1. A chain that never gains is undone.
"""

from typing import NamedTuple

import numpy as np

from pointer_tsp.classical.search.cycle import (
    JOURNAL_SIZE,
    Cycle,
    beside,
    between,
    exchange,
    undo,
)
from pointer_tsp.classical.search.graph import Graph, cost, is_fixed
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.support.kernels import inner_loop, kernel

MAX_DEPTH = 6  # 3-opt moves in one chain
ROUNDING = 1e-12  # a gain below this share of the removed length is no gain


class DontLookQueue(NamedTuple):
    """The cities whose don't-look bit is off: the tour has changed near them (Bentley, 1992)."""

    stack: Ints
    waiting: np.ndarray  # city -> whether it is on the stack
    size: Ints  # (1,)
    chain: Ints  # (up to MAX_DEPTH, 5): t2 to t6 of each move in the chain being tried


@kernel
def new_queue(n: int) -> DontLookQueue:
    chain = np.empty((MAX_DEPTH, 5), np.int64)
    return DontLookQueue(np.empty(n, np.int64), np.zeros(n, np.bool_), np.zeros(1, np.int64), chain)


@inner_loop
def wake(queue: DontLookQueue, city: int) -> None:
    if not queue.waiting[city]:
        queue.waiting[city] = True
        queue.stack[queue.size[0]] = city
        queue.size[0] += 1


@inner_loop
def _was_added(chain: Ints, depth: int, a: int, b: int) -> bool:
    for move in range(depth):
        for k in (0, 2):
            u, v = chain[move, k], chain[move, k + 1]
            if (u == a and v == b) or (u == b and v == a):
                return True
    return False


@inner_loop
def _find_move(
    graph: Graph,
    cycle: Cycle,
    chain: Ints,
    depth: int,
    t1: int,
    t2: int,
    credit: float,
    scale: float,
) -> tuple[float, bool]:
    """Write the next move to chain[depth]. `credit` is the length removed so far, less that added.

    Returns the gain and True for a move that shortens the tour; else the credit after the most
    promising move, or 0 where there is none, and False.

    Rounding errors grow with `scale`, the sum of the chain's credits. Judged by the last credit
    alone, which can be as small as they are, a tour with duplicate cities would gain for ever.
    """
    step = 1 if beside(cycle, t1, 1) == t2 else -1
    best = 0.0
    move = chain[depth]
    for i in range(graph.near.shape[1]):
        t3 = graph.near[t2, i]
        g1 = credit - graph.near_cost[t2, i]
        if g1 <= 0:
            break
        if t3 == t1 or t3 == beside(cycle, t2, step):
            continue
        for side in (-step, step):
            t4 = beside(cycle, t3, side)
            if is_fixed(graph, t3, t4):
                continue
            g2 = g1 + cost(graph, t3, t4)
            closes = side != step  # otherwise t2..t3 is now a loop, which t5-t6 must open
            if closes and g2 - cost(graph, t4, t1) > ROUNDING * (scale + g2):
                move[0], move[1], move[2], move[3], move[4] = t2, t3, t4, t4, t4
                return g2 - cost(graph, t4, t1), True
            for j in range(graph.near.shape[1]):
                t5 = graph.near[t4, j]
                g3 = g2 - graph.near_cost[t4, j]
                if g3 <= 0:
                    break
                if t5 == t1 or t5 == beside(cycle, t4, 1) or t5 == beside(cycle, t4, -1):
                    continue
                inside = between(cycle, t2, t5, t3, step)
                for turn in (step, -step):
                    if closes:
                        allowed = inside == (turn == step)
                    else:
                        allowed = inside and (turn == step or t5 != t2)
                    if not allowed:
                        continue
                    t6 = beside(cycle, t5, turn)
                    if is_fixed(graph, t5, t6):
                        continue
                    g4 = g3 + cost(graph, t5, t6)
                    gain = g4 - cost(graph, t6, t1)
                    if gain > ROUNDING * (scale + g2 + g4):
                        move[0], move[1], move[2], move[3], move[4] = t2, t3, t4, t5, t6
                        return gain, True
                    if (
                        g4 > best
                        and g4 > graph.near_cost[t6, 0]
                        and not _was_added(chain, depth, t5, t6)
                        and not _was_added(chain, depth, t3, t4)
                    ):
                        move[0], move[1], move[2], move[3], move[4] = t2, t3, t4, t5, t6
                        best = g4
    return best, False


@inner_loop
def _make_move(cycle: Cycle, t1: int, move: Ints) -> None:
    t2, t3, t4, t5, t6 = move[0], move[1], move[2], move[3], move[4]
    step = 1 if beside(cycle, t1, 1) == t2 else -1
    if t4 != beside(cycle, t3, step):  # one 2-opt move, or two
        exchange(cycle, t1, t2, t4, t3)
        if t5 != t4:
            exchange(cycle, t1, t4, t6, t5)
    elif t6 != beside(cycle, t5, step):  # t2..t6 and t5..t3 each turn round where they are
        exchange(cycle, t1, t2, t6, t5)
        exchange(cycle, t2, t5, t3, t4)
    else:  # t2..t5 and t6..t3 change places
        exchange(cycle, t1, t2, t3, t4)
        exchange(cycle, t1, t3, t6, t5)
        exchange(cycle, t3, t5, t2, t4)


@inner_loop
def _try_chain(graph: Graph, cycle: Cycle, queue: DontLookQueue, t1: int, t2: int) -> float:
    """Shorten the tour by a chain that starts by removing t1-t2, and return the gain, or 0."""
    if is_fixed(graph, t1, t2):
        return 0.0
    entries = cycle.entries[0]
    credit = cost(graph, t1, t2)
    scale = 0.0
    for depth in range(len(queue.chain)):
        scale += credit
        credit, shorter = _find_move(graph, cycle, queue.chain, depth, t1, t2, credit, scale)
        if not shorter and (credit <= 0 or depth == len(queue.chain) - 1):
            break
        _make_move(cycle, t1, queue.chain[depth])
        if shorter:
            wake(queue, t1)
            for move in range(depth + 1):
                for k in range(5):
                    wake(queue, queue.chain[move, k])
            return credit
        t2 = queue.chain[depth, 4]
    undo(cycle, entries)
    return 0.0


@inner_loop
def descend(graph: Graph, cycle: Cycle, queue: DontLookQueue) -> float:
    """Work through the queue and return the total gain. Stops early if the journal is full."""
    gain = 0.0
    while queue.size[0] > 0 and cycle.entries[0] < JOURNAL_SIZE - 6 * MAX_DEPTH:
        queue.size[0] -= 1
        t1 = queue.stack[queue.size[0]]
        queue.waiting[t1] = False
        for step in (1, -1):
            gain += _try_chain(graph, cycle, queue, t1, beside(cycle, t1, step))
    return gain


@inner_loop
def settle(graph: Graph, cycle: Cycle, queue: DontLookQueue) -> float:
    """Descend until the queue is empty, with no way back. Returns the gain."""
    gain = 0.0
    cycle.entries[0] = 0
    while queue.size[0] > 0:
        gain += descend(graph, cycle, queue)
        cycle.entries[0] = 0
    return gain
