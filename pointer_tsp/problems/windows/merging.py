"""Taking the better parts of a rebuilt area into a tour with time windows.

A rebuilt area often differs from the old one in several separate parts. Whether one of them makes
the tour late depends on the others, so every set of them is tried.
"""

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.partial_tour import NONE
from pointer_tsp.problem.windows import TOLERANCE, lateness
from pointer_tsp.support.kernels import inner_loop, kernel

PENALTY = 100.0  # for lateness, against driving for as long
MOST_PARTS = 8  # of which all sets are tried


@kernel
def lateness_and_length(distances: Floats, timings: Floats, order: Ints) -> tuple[float, float]:
    late = lateness(distances, timings, np.arange(len(order)), order)
    length = 0.0
    for k in range(len(order)):
        length += distances[order[k - 1], order[k]]
    return late if late > TOLERANCE else 0.0, length


@kernel
def merged(
    distances: Floats, timings: Floats, order: Ints, old: Ints, new: Ints, allowance: float
) -> Ints:
    """The order with the best set of the parts, if that is no later and within the allowance.

    `old` and `new` are two cycles of the area's open ends.
    """
    size = len(order)
    links = _links(order, size)
    old_links = _links(old, size)
    new_links = _links(new, size)
    part_of = _parts(old_links, new_links, old)
    changed_links, added = _changes(distances, links, old_links, new_links, part_of, old)

    # A set of parts is a number, with one bit for each of those that add the least.
    tried = np.argsort(added)[: min(MOST_PARTS, (added < np.inf).sum())]
    part_bits = np.zeros(len(added), np.int64)
    part_bits[tried] = 1 << np.arange(len(tried))
    city_bits = np.zeros(size, np.int64)
    for city in old:
        if part_of[city] != NONE:
            city_bits[city] = part_bits[part_of[city]]

    late, length = lateness_and_length(distances, timings, order)
    least = length + PENALTY * late + allowance
    best = order
    trial = np.zeros(size, np.int64)
    for chosen in range(1, 1 << len(tried)):
        if length + added[tried[(chosen & part_bits[tried]) > 0]].sum() >= least:
            continue
        if not _follow(links, changed_links, city_bits, chosen, trial):
            continue
        for _direction in range(2):
            new_late, new_length = lateness_and_length(distances, timings, trial)
            if new_length + PENALTY * new_late < least and new_late <= late:
                least = new_length + PENALTY * new_late
                best = trial.copy()
            trial[1:] = trial[:0:-1].copy()
    return best


@kernel
def _links(cycle: Ints, size: int) -> Ints:
    """(size, 2): each city's neighbours in the cycle, or NONE if it is not in it."""
    links = np.full((size, 2), NONE)
    for k in range(len(cycle)):
        links[cycle[k], 0] = cycle[k - 1]
        links[cycle[k - 1], 1] = cycle[k]
    return links


@kernel(inline="always")
def _linked(links: Ints, city: int, other: int) -> bool:
    return other in (links[city, 0], links[city, 1])


@kernel
def _parts(old_links: Ints, new_links: Ints, cities: Ints) -> Ints:
    """For each city, the number of its connected part of the difference, or NONE."""
    part_of = np.full(len(old_links), NONE)
    count = 0
    for first in cities:
        if part_of[first] != NONE:
            continue
        waiting = [first]
        while waiting:
            city = waiting.pop()
            for one, other in ((old_links, new_links), (new_links, old_links)):
                for beside in one[city]:
                    if not _linked(other, city, beside) and part_of[beside] == NONE:
                        part_of[beside] = count
                        waiting.append(beside)
        if part_of[first] != NONE:
            count += 1
    return part_of


@kernel
def _changes(
    distances: Floats, links: Ints, old_links: Ints, new_links: Ints, part_of: Ints, cities: Ints
) -> tuple[Ints, Floats]:
    """The tour's `links` if all parts were taken, and the length that each part adds."""
    changed_links = links.copy()
    added = np.zeros(part_of.max() + 1)
    for city in cities:
        for side in range(2):
            lost = old_links[city, side]
            if _linked(new_links, city, lost):
                continue
            gained = new_links[city, side]
            if _linked(old_links, city, gained):
                gained = new_links[city, 1 - side]
            if not _linked(links, city, lost):  # another thread has been here
                added[part_of[city]] = np.inf
            changed_links[city, 1 if links[city, 1] == lost else 0] = gained
            # Each edge is counted at both of its cities.
            added[part_of[city]] += (distances[city, gained] - distances[city, lost]) / 2
    return changed_links, added


@inner_loop
def _follow(links: Ints, changed_links: Ints, city_bits: Ints, chosen: int, order: Ints) -> bool:
    """Fill `order` from the depot, with the `chosen` parts. Returns whether that is one tour."""
    previous = NONE
    for position in range(1, len(order)):
        city = order[position - 1]
        used = changed_links if chosen & city_bits[city] else links
        order[position] = used[city, 1] if used[city, 0] == previous else used[city, 0]
        if order[position] == 0:
            return False
        previous = city
    return True
