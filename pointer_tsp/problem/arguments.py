"""Checking the instances and partial tours that a program passes. Compiled code checks nothing."""

from typing import Any

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.base import Problem
from pointer_tsp.problem.groups import Group, Row, by_size
from pointer_tsp.problem.partial_tour import NONE, PartialTour
from pointer_tsp.support.errors import InputError


def as_groups(problem: Problem, instances: Any) -> list[Group]:
    """One group for each size, from a batch or from a list of instances of any sizes."""
    listed = isinstance(instances, list | tuple) and all(hasattr(x, "__len__") for x in instances)
    if listed and len({len(instance) for instance in instances}) > 1:
        return by_size(problem, [Row(_checked(problem, x, (2,))) for x in instances])
    return [Group.of(problem, _checked(problem, instances, (3,)))]


def as_batch(problem: Problem, instances: Any) -> tuple[Floats, bool]:
    """A batch, from one instance or a batch; and whether only one instance was given."""
    points = _checked(problem, instances, (2, 3))
    return (points[None], True) if points.ndim == 2 else (points, False)


def paths_of(batch: Floats, visited: Any) -> list[Ints]:
    """For each instance, distinct cities in the order of a path."""
    paths = _cities(batch, visited, "visited", "(k,)", ())
    if any(len(np.unique(path)) < len(path) for path in paths):
        raise InputError("visited lists a city twice")
    return paths


def fixed_edges_of(
    problem: Problem, batch: Floats, single: bool, visited: Any, fixed_edges: Any
) -> list[Ints]:
    """For each instance, the edges (k, 2) of its partial tour, which some tour can complete."""
    size = batch.shape[1]
    partials: list[Ints] = [np.empty((0, 2), np.int64)] * len(batch)
    if fixed_edges is not None:
        each = [fixed_edges] if single else fixed_edges
        partials = _cities(batch, each, "fixed_edges", "(k, 2)", (2,))
    if visited is not None:
        paths = paths_of(batch, [visited] if single else visited)
        partials = [
            np.concatenate([edges, np.column_stack([path[:-1], path[1:]])])
            for edges, path in zip(partials, paths, strict=True)
        ]
    if not problem.visits_each_once and any(map(len, partials)):
        raise InputError(f"visited and fixed_edges do not work on {problem.plural}")
    for edges in partials:
        if problem.directed:
            partial = PartialTour.directed(size, edges)
            wanted = len(edges) + size  # an edge also joins the two nodes of each city
        else:
            partial = PartialTour.of(size, edges)
            wanted = len(edges)
        if np.count_nonzero(partial.links != NONE) < 2 * wanted:
            raise InputError("the partial tour repeats an edge, overfills a city or closes a loop")
    return partials


def _checked(problem: Problem, instances: Any, ranks: tuple[int, ...]) -> Floats:
    shapes = {2: f"(n, {problem.row})", 3: f"(count, n, {problem.row})"}
    wanted = " or ".join(shapes[rank] for rank in ranks)
    try:
        points = np.asarray(instances, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"the {problem.plural} must be an array {wanted} of numbers") from error
    if points.ndim not in ranks or not problem.fits(points.shape):
        raise InputError(
            f"found shape {points.shape}; this model takes {problem.plural} {wanted}, not empty, "
            f"with n of {problem.fewest_cities} or more. Other problems need another model"
        )
    if not np.isfinite(points).all():
        raise InputError(f"the {problem.plural} must be finite")
    if not problem.visits_each_once:  # such an instance may have no feasible tour at all
        batch = points.reshape(-1, *points.shape[-2:])
        problem.check(batch.copy(), np.arange(len(batch)))
    return points


def _cities(batch: Floats, each: Any, name: str, wanted: str, tail: tuple[int, ...]) -> list[Ints]:
    """One array of cities' numbers for each instance."""
    size = batch.shape[1]
    try:
        arrays = [np.asarray(x) if len(x) else np.empty((0, *tail), np.int64) for x in each]
    except (TypeError, ValueError):
        arrays = []
    if len(arrays) != len(batch) or any(
        x.shape[1:] != tail or x.dtype.kind not in "iu" for x in arrays
    ):
        raise InputError(f"{name} must be whole numbers {wanted}, for each instance")
    if any(((x < 0) | (x >= size)).any() for x in arrays):
        raise InputError(f"{name} must name cities from 0 to {size - 1}")
    return [x.astype(np.int64) for x in arrays]
