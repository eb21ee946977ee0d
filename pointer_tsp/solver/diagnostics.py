"""Notes on a result that is right for the input, but surely not what its author wanted."""

from dataclasses import replace

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import Instance
from pointer_tsp.solver.reading.revisit import revisit_note
from pointer_tsp.support.messages import listed, plural, quoted

ROUNDING_SHARE = 0.2  # of the true length, that rounding may move before it gets a note
LONG_LEG = 50  # times the longest of the other legs
MAX_LONG_LEGS = 6

# Each of TSPLIB's metrics as the one that it rounds, and the factor on that.
_UNROUNDED = {
    Metric.EUC_2D: (Metric.EUCLIDEAN, 1.0),
    Metric.EUC_3D: (Metric.EUCLIDEAN, 1.0),
    Metric.CEIL_2D: (Metric.EUCLIDEAN, 1.0),
    Metric.ATT: (Metric.EUCLIDEAN, 10**-0.5),
    Metric.MAN_2D: (Metric.MANHATTAN, 1.0),
    Metric.MAN_3D: (Metric.MANHATTAN, 1.0),
    Metric.MAX_2D: (Metric.CHEBYSHEV, 1.0),
    Metric.MAX_3D: (Metric.CHEBYSHEV, 1.0),
    Metric.GEO: (Metric.GREAT_CIRCLE, 1.0),
    Metric.GEOM: (Metric.GREAT_CIRCLE, 1000.0),
}


def diagnostics(instance: Instance, order: Ints, closed: bool) -> list[str]:
    legs = instance.legs(order, closed)
    notes = (
        _rounding(instance, order, closed, legs),
        _zeros(instance, legs),
        _long_legs(instance, order, legs),
        revisit_note(instance, order, closed),
    )
    return [note for note in notes if note]


def _rounding(instance: Instance, order: Ints, closed: bool, legs: Floats) -> str:
    if instance.metric not in _UNROUNDED:
        return ""
    metric, factor = _UNROUNDED[instance.metric]
    data = instance.data if instance.places is None else instance.places
    true = factor * replace(instance, metric=metric, data=data).legs(order, closed)
    if not np.abs(legs - true).sum() > ROUNDING_SHARE * true.sum() > 0:
        return ""
    return (
        f"Rounding has erased the distances: {instance.metric.name} rounds each to a whole number, "
        f"and without that this tour measures {true.sum():.6g}. Give the coordinates as a table, "
        "which is not rounded."
    )


def _zeros(instance: Instance, legs: Floats) -> str:
    if instance.metric != Metric.MATRIX or instance.size < 3 or (legs == 0).mean() < 0.5:
        return ""
    below = any(row[:city].any() for city, row in enumerate(instance.data))
    above = any(row[city + 1 :].any() for city, row in enumerate(instance.data))
    if below and above:
        return ""
    return (
        "The tour runs along a triangle of zeros in the matrix. "
        "If they stand for distances that were left out, fill those in."
    )


def _long_legs(instance: Instance, order: Ints, legs: Floats) -> str:
    most = min(MAX_LONG_LEGS, int(np.count_nonzero(legs) - 1) // 2)  # the rest are the majority
    if most < 1:
        return ""
    longest = np.argpartition(-legs, most)[: most + 1]
    longest = longest[np.argsort(-legs[longest])]
    # Where, among the legs from the longest down, the next is far shorter.
    steps = np.flatnonzero(legs[longest[:-1]] > LONG_LEG * legs[longest[1:]])
    if not len(steps):
        return ""
    long = np.sort(longest[: steps[-1] + 1])
    usual = legs[longest[steps[-1] + 1]]
    origins = [instance.id_of(city) for city in order[long].tolist()]
    targets = [instance.id_of(city) for city in order[(long + 1) % len(order)].tolist()]
    lone = [stop for stop in origins if stop in targets]  # with a long leg on both sides
    if 2 * len(lone) == len(long):
        which = f"to and from {plural('stop', len(lone))} {listed(lone)}"
    else:
        pairs = zip(origins, targets, strict=True)
        which = listed([f"from {quoted(a)} to {quoted(b)}" for a, b in pairs], str)
    return (
        f"The way {which} is far longer than all other legs: {legs[long].min():.10g} or more, "
        f"against {usual:.10g} at most. Check for a wrong value, or one that stands for no road."
    )
