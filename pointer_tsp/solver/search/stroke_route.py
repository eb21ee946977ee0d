"""A route through pen strokes. Each is two cities, its ends, with a fixed edge between them."""

import numpy as np

from pointer_tsp.problem.arrays import Ints
from pointer_tsp.problem.instance import Instance
from pointer_tsp.solver.search.route import Route, beginning_at
from pointer_tsp.solver.task import Task


class StrokeRoute(Route):
    """An order holds the end at which each stroke begins, and then at once its other end.

    `start` and `end` are strokes, which are drawn forwards.
    """

    def __init__(
        self, instance: Instance, start: int | None, end: int | None, open_path: bool
    ) -> None:
        if open_path and instance.size == 2 and start == end:  # a lone stroke is first and last
            end = None
        first = None if start is None else 2 * start
        last = None
        if end is not None:
            last = 2 * end if end == start else 2 * end + 1
        super().__init__(instance, first, last, open_path)

    def allows(self, order: Ints) -> bool:
        whole = np.array_equal(order[::2] ^ 1, order[1::2])
        return whole and self.start in (None, order[0]) and self.end in (None, order[-1])

    def cut(self, cycle: Ints) -> Ints:
        """Each stroke is drawn from the end that the cycle meets first."""
        order = _from_stroke(cycle, int(cycle[0]) if self.start is None else self.start)
        beginnings = order[np.sort(np.unique(order // 2, return_index=True)[1])]
        if self.end is not None:
            beginnings = np.append(beginnings[beginnings // 2 != self.end // 2], self.end ^ 1)
        return np.column_stack([beginnings, beginnings ^ 1]).ravel()

    def tour_of(self, order: Ints) -> Ints:
        return self._joined(order if self.allows(order) else self.cut(order))

    def order_of(self, tour: Ints) -> Ints:
        order = super().order_of(tour)
        return _from_stroke(order, int(order[0])) if self.closed else order

    def _find_chains(self) -> list[Ints]:
        return []  # strokes share no ends, so they cannot clash


def route_for(task: Task) -> Route:
    kind = StrokeRoute if task.instance.strokes else Route
    return kind(task.instance, task.start, task.end, task.open_path)


def _from_stroke(cycle: Ints, first: int) -> Ints:
    """The cycle from `first`, and turned round if the other end of that stroke would come last."""
    order = beginning_at(cycle, first)
    return np.roll(order[::-1], 1) if order[-1] == first ^ 1 else order
