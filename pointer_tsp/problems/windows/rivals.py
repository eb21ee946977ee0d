"""The mask's test on a small set: a fragment, its closest rivals, and the depot.

Fragments can fit in pairs and still not fit together, like three visits that are all due within the
time that two of them take. Most edges that doom a tour leave such a set, of two to five fragments.

A fragment's rivals are the few others against which it has the least time to spare. Leaving stops
out never makes a tour later. So if no order of this set alone is in time, no whole tour is either.
The test answers yes or no, and the order that it finds is not kept.
"""

from typing import NamedTuple

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.partial_tour import NONE
from pointer_tsp.problem.windows import TOLERANCE
from pointer_tsp.problems.windows.table import NEVER, OPENS, Timing, timing_at
from pointer_tsp.support.kernels import inner_loop, kernel

RIVALS = 4  # the orders to try grow with the factorial of this

_RIVAL = np.dtype([("end", np.int64), ("slack", np.float64)])
# A way to drive a member of the set. Each member has its own bit, which its two ways share.
_WAY = np.dtype(
    [
        ("bit", np.int64),
        ("head", np.int64),
        ("tail", np.int64),
        ("opens", np.float64),
        ("closes", np.float64),
        ("lasts", np.float64),
    ]
)
# The vehicle leaves an end at a time, with the bits of the members that it has served.
_DEPARTURE = np.dtype(
    [("end", np.int64), ("time", np.float64), ("served", np.int64), ("ways_tried", np.int64)]
)


class Workspace(NamedTuple):
    """A step makes hundreds of tests. They share these arrays, so that none has to allocate."""

    rivals: np.ndarray  # the closest first, and then NONE
    ways: np.ndarray
    departures: np.ndarray  # along the order that is being tried


@kernel
def new_workspace() -> Workspace:
    return Workspace(
        np.empty(RIVALS, _RIVAL), np.empty(1 + 2 * RIVALS, _WAY), np.empty(1 + RIVALS, _DEPARTURE)
    )


@kernel(inline="always")
def forget_rivals(rivals: np.ndarray) -> None:
    for place in range(RIVALS):
        rivals[place]["end"] = NONE
        rivals[place]["slack"] = np.inf


@kernel(inline="always")
def note_rival(rivals: np.ndarray, end: int, slack: float) -> None:
    """Keep the fragment with this `end`, if it is among those with the least slack so far."""
    place = RIVALS - 1
    if slack < rivals[place]["slack"]:
        while place and slack < rivals[place - 1]["slack"]:
            rivals[place] = rivals[place - 1]
            place -= 1
        rivals[place]["end"] = end
        rivals[place]["slack"] = slack


@inner_loop
def fits_with_rivals(
    table: Floats,
    mate: Ints,
    distances: Floats,
    timing: Timing,
    head: int,
    tail: int,
    depot: int,
    workspace: Workspace,
) -> bool:
    """Whether a round trip in time serves the fragment from `head` to `tail`, and its rivals.

    `depot` is an end of the fragment that holds the depot, or NONE if this fragment does.
    """
    rivals, ways, departures = workspace
    count = 0
    for place in range(RIVALS):
        end = rivals[place]["end"]
        if end == NONE:
            break
        for side in range(1 + (mate[end] != end)):
            enter = mate[end] if side else end
            if table[enter, OPENS] < NEVER:
                _fill(ways[count], place, enter, mate[enter], timing_at(table, enter))
                count += 1
    if depot == NONE:
        return _has_round_trip(distances, ways[:count], timing, head, tail, departures)

    _fill(ways[count], RIVALS, head, tail, timing)
    count += 1
    for side in range(1 + (mate[depot] != depot)):
        home = mate[depot] if side else depot
        day = timing_at(table, home)
        if _has_round_trip(distances, ways[:count], day, home, mate[home], departures):
            return True
    return False


@kernel(inline="always")
def _fill(way: np.void, member: int, head: int, tail: int, timing: Timing) -> None:
    way["bit"] = 1 << member
    way["head"], way["tail"] = head, tail
    way["opens"], way["closes"], way["lasts"] = timing


@inner_loop
def _has_round_trip(
    distances: Floats, ways: np.ndarray, day: Timing, home: int, start: int, departures: np.ndarray
) -> bool:
    """Whether some order of the members is in time, from the end `start` to the end `home`.

    `day` is the timing of the depot's fragment. The orders are tried depth first. One is dropped as
    soon as a member that it has yet to serve is out of reach.
    """
    dawn, dusk, _ = day
    everyone = 0
    for k in range(len(ways)):
        everyone |= ways[k]["bit"]
    depth = 0
    _depart(departures[depth], start, dawn, 0)
    while depth >= 0:
        last = departures[depth]
        if last["ways_tried"] == len(ways):
            depth -= 1
            continue
        way = ways[last["ways_tried"]]
        last["ways_tried"] += 1
        if last["served"] & way["bit"]:
            continue
        arrives = last["time"] + distances[last["end"], way["head"]]
        leaves = max(arrives, way["opens"]) + way["lasts"]
        returns = leaves + distances[way["tail"], home]
        if arrives > way["closes"] + TOLERANCE or returns > dusk + TOLERANCE:
            continue
        served = last["served"] | way["bit"]
        if served == everyone:
            return True
        if served | _within_reach(distances, ways, way["tail"], leaves) == everyone:
            depth += 1
            _depart(departures[depth], way["tail"], leaves, served)
    return False


@kernel(inline="always")
def _depart(departure: np.void, end: int, time: float, served: int) -> None:
    departure["end"] = end
    departure["time"] = time
    departure["served"] = served
    departure["ways_tried"] = 0


@kernel(inline="always")
def _within_reach(distances: Floats, ways: np.ndarray, end: int, time: float) -> int:
    """The bits of the members that could come next, on leaving this end at this time."""
    bits = 0
    for k in range(len(ways)):
        arrives = time + distances[end, ways[k]["head"]]
        bits |= ways[k]["bit"] if arrives <= ways[k]["closes"] + TOLERANCE else 0
    return bits
