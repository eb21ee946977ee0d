"""Sets of instances in memory: one group for each size."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.base import Problem


@dataclass(frozen=True)
class Group:
    """The instances of a set that have one size."""

    problem: Problem
    rows: Ints  # (count,) their row numbers in the set, from 0
    points: Floats  # (count, n, ...), float32 or float64
    tours: Ints | None = None  # (count, problem.steps(n)), cities counted from 0

    @classmethod
    def of(cls, problem: Problem, points: Floats, tours: Ints | None = None) -> "Group":
        """A whole set."""
        return cls(problem, np.arange(len(points)), points, tours)

    @property
    def size(self) -> int:
        return self.points.shape[1]

    def __getitem__(self, part: slice) -> "Group":
        tours = None if self.tours is None else self.tours[part]
        return Group(self.problem, self.rows[part], self.points[part], tours)


class Row(NamedTuple):
    """One instance of a set."""

    points: Floats
    tour: Ints | None = None


def by_size(problem: Problem, rows: Sequence[Row]) -> list[Group]:
    """One group for each size, the smallest first."""
    sizes = np.array([len(row.points) for row in rows])
    groups = []
    for size in np.unique(sizes):
        numbers = np.flatnonzero(sizes == size)
        points, tours = zip(*(rows[number] for number in numbers.tolist()), strict=True)
        labels = None if tours[0] is None else np.stack(tours)
        groups.append(Group(problem, numbers, np.stack(points), labels))
    return groups


def as_rows(groups: Sequence[Group]) -> list[Row]:
    rows = {
        number: Row(group.points[k], None if group.tours is None else group.tours[k])
        for group in groups
        for k, number in enumerate(group.rows.tolist())
    }
    return [rows[number] for number in sorted(rows)]


def sizes_in_row_order(groups: Sequence[Group]) -> Ints:
    """The cities of each instance."""
    return in_row_order(groups, [np.full(len(group.rows), group.size) for group in groups])


def tours_in_row_order(groups: Sequence[Group], tours: Sequence[Ints]) -> Ints:
    """Each group's `tours` as one array. A permutation is padded with -1, any other with 0."""
    problem = groups[0].problem
    return problem.trimmed(in_row_order(groups, tours, -1 if problem.visits_each_once else 0))


def in_row_order(
    groups: Sequence[Group], values: Sequence[np.ndarray], padding: int = -1
) -> np.ndarray:
    """Each group's `values` (count, ...) as one array, padded to the shape of the largest."""
    shape = np.max([some.shape[1:] for some in values], axis=0).astype(int)
    whole = np.full((sum(map(len, values)), *shape), padding, np.result_type(*values))
    rows = np.sort(np.concatenate([group.rows for group in groups]))
    for group, some in zip(groups, values, strict=True):
        corner = whole[(slice(None), *(slice(length) for length in some.shape[1:]))]
        corner[np.searchsorted(rows, group.rows)] = some
    return whole
