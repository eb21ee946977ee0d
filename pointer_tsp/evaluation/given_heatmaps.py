"""Scoring `--heatmaps_in`: the tours that heatmaps lead to, and how they rate the best edges."""

from pathlib import Path

import numpy as np
from scipy.sparse import csr_array, triu

from pointer_tsp.classical.construction.constructions import greedy_edge_tour
from pointer_tsp.config import Config
from pointer_tsp.evaluation.given_lengths import check_count
from pointer_tsp.evaluation.result import Coverage
from pointer_tsp.formats.heatmaps import likeliest, read_heatmaps
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.groups import Group, as_rows
from pointer_tsp.problem.tours import from_city_zero
from pointer_tsp.problems import MATRIX, POINTS
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import about


def heatmaps_for(config: Config, groups: list[Group]) -> list[csr_array]:
    """In the order of the set. For points, an edge has the sum of its two directions' scores."""
    path = Path(config.heatmaps_in)
    problem = groups[0].problem
    if problem not in (POINTS, MATRIX):
        raise InputError(f"--heatmaps_in takes points and matrices, and not {problem.plural}")
    heatmaps = read_heatmaps(path)
    with about(path):
        check_count(len(heatmaps), "heatmaps", groups, config)
        for row, (points, _) in enumerate(as_rows(groups)):
            size = heatmaps[row].shape[0]
            if size != len(points):
                raise InputError(f"heatmap {row} (from 0) has {size} cities, not {len(points)}")
    return heatmaps if problem.directed else [heat + heat.T for heat in heatmaps]


def greedy_tours(group: Group, heatmaps: list[csr_array]) -> Ints:
    """Take each edge that a tour can still have, the likeliest first. Of equals, the shortest."""
    join = _directed_tour if group.problem.directed else _planar_tour
    tours = [
        join(points, heatmaps[row]) for points, row in zip(group.points, group.rows, strict=True)
    ]
    return from_city_zero(np.array(tours, np.int32))


def _planar_tour(points: Floats, heat: csr_array) -> Ints:
    if len(points) <= 3:  # there is only one tour
        return np.arange(len(points))
    entries = triu(heat, format="coo")
    edges = np.column_stack([entries.row, entries.col])
    lengths = np.linalg.norm(points[entries.row] - points[entries.col], axis=1)
    return greedy_edge_tour(points, fixed=edges[np.lexsort((lengths, -entries.data))])


def _directed_tour(costs: Floats, heat: csr_array) -> Ints:
    size = len(costs)
    by_first = {city: [city] for city in range(size)}  # the paths so far, by their first city
    by_last = dict(by_first)
    for edge in np.lexsort((costs.ravel(), -heat.toarray().ravel())):
        leaving, arriving = divmod(int(edge), size)
        before, after = by_last.get(leaving), by_first.get(arriving)
        if before and after and before is not after:
            del by_last[leaving], by_first[arriving]
            by_first[before[0]] = by_last[after[-1]] = before + after
        if len(by_first) == 1:
            break
    (tour,) = by_first.values()
    return np.array(tour)


def coverage(heatmaps: list[csr_array], groups: list[Group], references: list[Ints]) -> Coverage:
    """Each edge counts at the city that it leaves; if it has no direction, at both its cities."""
    among_five = []
    at_zero = []
    for group, tours in zip(groups, references, strict=True):
        for row, tour in zip(group.rows, tours, strict=True):
            for shift in (-1,) if group.problem.directed else (-1, 1):
                for city, partner in zip(tour, np.roll(tour, shift), strict=True):
                    partners = likeliest(heatmaps[row], city, group.size).tolist()
                    among_five.append(partner in partners[:5])
                    at_zero.append(partner not in partners)
    return Coverage(100 * float(np.mean(among_five)), 100 * float(np.mean(at_zero)))
