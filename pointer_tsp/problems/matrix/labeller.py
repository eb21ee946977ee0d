"""Labels and baselines for matrices of costs."""

import numpy as np

from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.construction.constructions import nearest_neighbour_tour
from pointer_tsp.classical.labeller import Labeller
from pointer_tsp.classical.labels import directed_label
from pointer_tsp.classical.search.assignment import patched_assignment
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.tours import as_nodes

# The population of the search begins at so many tours, and grows with the instance.
LABEL_TOURS = 16
COMPLETION_TOURS = 4  # fewer, as the old label is known
CITIES_PER_TOUR = 6


def label(costs: Floats, effort: int = 1) -> Ints:
    return directed_label(costs, effort * (LABEL_TOURS + len(costs) // CITIES_PER_TOUR))


def complete(costs: Floats, mate: Ints, ends: Ints) -> Ints:
    """One wrong edge can turn much of the best tour round, so this takes a population."""
    arriving = np.sort(ends[ends % 2 == 0])
    nodes = np.ravel([arriving, mate[arriving]], "F")
    if len(arriving) == 2:
        return nodes
    among = costs[nodes[1::2, None] // 2, arriving // 2]
    known = np.searchsorted(arriving, ends[ends % 2 == 0])
    tours = COMPLETION_TOURS + len(arriving) // CITIES_PER_TOUR
    return nodes[as_nodes(directed_label(among, tours, known))]


LABELLER = Labeller(
    label,
    {"nearest neighbour": nearest_neighbour_tour, "patched assignment": patched_assignment},
    "edge assembly and Lin-Kernighan",
    Circuit.one_way,
)
