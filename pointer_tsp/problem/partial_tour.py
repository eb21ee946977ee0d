"""A tour in the making: free cities, and fragments that each have two open ends.

An open path, a fixed edge and a tour with some edges cut are all cases of it.
"""

from typing import NamedTuple

import numpy as np

from pointer_tsp.problem.arrays import Ints
from pointer_tsp.support.kernels import kernel

NONE = -1


class PartialTour(NamedTuple):
    """`fix` changes it in place. A free city counts as one open end, which takes two edges."""

    mate: Ints  # (n,) the other end of a fragment; itself for a free city; NONE inside a fragment
    links: Ints  # (n, 2) the cities that each is joined to, then NONE

    @classmethod
    def of(cls, size: int, edges: Ints | None = None) -> "PartialTour":
        """So many cities, with these `edges` (k, 2) fixed."""
        partial = cls(np.arange(size), np.full((size, 2), NONE))
        if edges is not None:
            if ((edges < 0) | (edges >= size)).any():  # compiled code would not notice
                raise IndexError(f"an edge leaves the {size} cities")
            partial.fix(edges)
        return partial

    @classmethod
    def directed(cls, size: int, edges: Ints | None = None) -> "PartialTour":
        """City i as a fragment from node 2i to node 2i + 1, with these `edges` between cities."""
        within = np.arange(2 * size).reshape(-1, 2)
        between = within[:0] if edges is None else 2 * edges + np.array([1, 0])
        return cls.of(2 * size, np.concatenate([within, between]))

    def copy(self) -> "PartialTour":
        return PartialTour(self.mate.copy(), self.links.copy())

    def fix(self, edges: Ints) -> np.ndarray:
        """Add each edge in turn, unless it overfills a city or closes a loop. Returns which."""
        added = np.zeros(len(edges), np.bool_)
        fix_in_turn(self.mate, self.links, np.ascontiguousarray(edges, np.int64), added)
        return added

    def tour(self) -> Ints:
        """Close the one fragment that is left: from city 0, towards its lower neighbour."""
        order = np.zeros(len(self.mate), np.int64)
        _follow(np.sort(np.where(self.links == NONE, self.mate[:, None], self.links)), order)
        return order


@kernel
def fix_in_turn(mate: Ints, links: Ints, edges: Ints, added: np.ndarray) -> int:
    """`PartialTour.fix`, for kernels. It marks the edges that it has `added`, and counts them."""
    count = 0
    for k in range(len(edges)):
        a, b = edges[k, 0], edges[k, 1]
        far_a, far_b = mate[a], mate[b]
        if far_a != NONE and far_b != NONE and far_a != b and a != b:
            # A free city takes its first link, and the end of a fragment its second.
            links[a, int(far_a != a)] = b
            links[b, int(far_b != b)] = a
            mate[a] = mate[b] = NONE
            mate[far_a] = far_b
            mate[far_b] = far_a
            added[k] = True
            count += 1
    return count


@kernel
def _follow(links: Ints, order: Ints) -> None:
    before = NONE
    for position in range(1, len(order)):
        city = order[position - 1]
        order[position] = links[city, int(links[city, 0] == before)]
        before = city


def cut(tour: Ints, positions: Ints) -> tuple[Ints, PartialTour]:
    """What is left of a tour without the edges that leave its ascending `positions`.

    Returns the open ends in tour order, and their partial tour, in which each fragment is one edge.
    """
    firsts = (positions + 1) % len(tour)
    lasts = np.roll(positions, -1)
    long = firsts != lasts
    # A piece of one city gives one open end, and a longer piece gives two.
    places = np.column_stack([firsts, lasts])[np.column_stack([long, np.ones_like(long)])]
    closing = np.cumsum(np.where(long, 2, 1))[long] - 1  # where each long piece's last end is
    return tour[places], PartialTour.of(len(places), np.column_stack([closing - 1, closing]))
