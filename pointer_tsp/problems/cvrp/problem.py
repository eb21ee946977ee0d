"""Capacitated vehicle routing: (n + 1, 3), a depot and then n customers, as x, y and demand.

The depot's row has the vehicles' capacity in place of a demand. There are as many vehicles as are
wanted. A tour is their routes one after another, each begun by the depot: 0 3 1 0 2 0 0 0.
"""

from collections.abc import Mapping

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.base import Problem, View
from pointer_tsp.problem.tours import in_order, tour_lengths
from pointer_tsp.problems.cvrp.generators import GENERATORS, as_instances, standard_test_set
from pointer_tsp.support.errors import InputError

DEPOT = 0
DEMAND = 2  # the column
ROUNDING = 1e-9  # of the capacity, as demands that are no whole numbers may be summed in any order
MASK_ROUNDING = 1e-13  # less than any check of a plan allows, so that every rollout passes
VIEW_NOISE = 0.05  # of the mean spacing


def room_of(points: Floats) -> float:
    """The capacity for a mask. It is a hair more, so that three demands of 0.1 fit into 0.3."""
    return float(points[DEPOT, DEMAND]) * (1 + MASK_ROUNDING)


class VehicleRouting(Problem):
    name = "cvrp"
    plural = "customers with demands"
    columns = ("x", "y", "demand")
    arrays = ("depot", "locs", "demand", "capacity")
    distributions = GENERATORS
    fewest_cities = 2
    most_cities = 5_001
    cost_name = "length"
    labeller = "problems.cvrp.labeller:LABELLER"
    test_count = 128
    test_size = 100

    def lengths(self, points: Floats, tours: Ints) -> Floats:
        return tour_lengths(points[..., :2], tours)

    def feasible(self, points: Floats, tours: Ints) -> np.ndarray:
        """Whether it serves each customer once, and overloads no vehicle."""
        size = points.shape[-2]
        expected = np.concatenate([np.zeros(tours.shape[-1] - size), np.arange(size)])
        serves_all = (np.sort(tours, axis=-1) == expected).all(axis=-1)
        at_depot = tours == DEPOT
        demands = np.where(at_depot, 0.0, in_order(points, tours)[..., DEMAND])
        delivered = demands.cumsum(axis=-1, dtype=np.float64)
        by_earlier_routes = np.maximum.accumulate(delivered * at_depot, axis=-1)
        heaviest = (delivered - by_earlier_routes).max(axis=-1)
        capacity = points[..., DEPOT, DEMAND].astype(np.float64)
        return np.asarray(serves_all & (heaviest <= capacity * (1 + ROUNDING)))

    def view(self, points: Floats, number: int, count: int) -> View:
        """Odd views are mirrored. All but the first two see the places slightly moved.

        A rotation would change nothing, as the network measures directions from the depot.
        """
        seen = points * [(-1.0) ** number, 1.0, 1.0]
        if number > 1:
            size = points.shape[1]
            spacing = np.ptp(points[..., :2], axis=1).max(axis=1)[:, None, None] / size**0.5
            noise = np.random.default_rng(number).normal(size=(size, 2))
            seen[..., :2] += VIEW_NOISE * spacing * noise
        return View(seen)

    def test_set(self) -> Floats:
        return standard_test_set(self.test_count, self.test_size)

    def joined(self, arrays: list[np.ndarray]) -> np.ndarray:
        depot, customers, demands, capacity = arrays
        each = demands.shape[:-1]
        capacity = capacity.reshape(each) if capacity.size > 1 else np.full(each, capacity.item())
        joined = as_instances(depot.reshape(*each, 2), customers, demands, capacity)
        return joined.astype(np.result_type(np.float32, *arrays))

    def split(self, points: Floats) -> Mapping[str, Floats]:
        return {
            "depot": points[:, DEPOT, :2],
            "locs": points[:, 1:, :2],
            "demand": points[:, 1:, DEMAND],
            "capacity": points[:, DEPOT, DEMAND],
        }

    def check(self, points: Floats, rows: Ints) -> None:
        demands = points[..., DEMAND]
        capacities = demands[:, :1]
        wrong = (demands < 0) | (demands > capacities) | (capacities == 0)
        if wrong.any():
            row, city = np.argwhere(wrong)[0]
            if city == DEPOT:
                raise InputError(f"row {rows[row]}: the capacity must be above 0")
            raise InputError(
                f"row {rows[row]}, customer {city} (from 1): found the demand "
                f"{demands[row, city]:g}; wanted 0 to the capacity, {capacities[row, 0]:g}"
            )


CVRP = VehicleRouting()
