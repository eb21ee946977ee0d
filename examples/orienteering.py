"""The orienteering problem: collect as much prize as a round trip of limited length can.

This file is main.py with one more problem. It has no labeller, so the network learns from its own
tours:

    python examples/orienteering.py --is_train --model=orienteering --max_minutes=5
"""

import numpy as np
from scipy.spatial.distance import cdist

import pointer_tsp.main
from pointer_tsp import Labeller, Observation, Problem, State, register_problem

DEPOT = 0
CANDIDATES = 8  # the nearest cities in reach, for each end of the path


def nearest_per_prize(points: np.ndarray) -> np.ndarray:
    """The baseline: always go to the city in reach with the most prize for its distance."""
    distances = cdist(points[:, :2], points[:, :2])
    prizes = points[:, 2].copy()
    budget = prizes[DEPOT]
    tour = [DEPOT]
    while True:
        prizes[tour] = 0
        legs = distances[tour[-1]]
        worth = np.where(legs + distances[DEPOT] <= budget, prizes / (legs + 1e-9), 0)
        if not worth.any():
            return np.array(tour)
        tour.append(int(worth.argmax()))
        budget -= legs[tour[-1]]


class Orienteering(Problem):
    """The depot's row has the length that a tour may have, in place of a prize."""

    name = "orienteering"
    columns = ("x", "y", "prize")
    labeller = Labeller(baselines={"most prize for the distance": nearest_per_prize})
    test_size = 50

    def draw(self, rng: np.random.Generator, size: int) -> np.ndarray:
        points = rng.random((size, 3))
        points[DEPOT, 2] = 0.42 * size**0.5  # enough for about half of the cities
        return points

    def cost(self, points: np.ndarray, tour: np.ndarray) -> float:
        return -points[tour[1:], 2].sum()

    def allows(self, points: np.ndarray, tour: np.ndarray) -> bool:
        places = points[tour, :2]
        length = np.linalg.norm(places - np.roll(places, 1, axis=0), axis=1).sum()
        return len(set(tour)) == len(tour) and length <= points[DEPOT, 2] + 1e-9


class Path(State):
    """A path through the depot, which grows at both ends until they are joined."""

    def __init__(self, points: np.ndarray) -> None:
        super().__init__(points)
        self.distances = cdist(points[:, :2], points[:, :2])
        self.prizes = points[:, 2].copy()  # of the cities that are still to be had
        self.prizes[DEPOT] = 0
        self.budget = points[DEPOT, 2]  # the length that is left
        self.path = [DEPOT]

    def spare(self, end: int, other_end: int) -> np.ndarray:
        """For each city, the length to spare if the tour goes there from `end`, and then closes."""
        return self.budget - self.distances[end] - self.distances[other_end]

    def add(self, a: int, b: int) -> bool:
        if a not in (self.path[0], self.path[-1]):
            a, b = b, a
        if a == self.path[0]:
            self.path.reverse()
        if a != self.path[-1]:
            return False
        if b == self.path[0]:
            self.finished = True
            return True
        if b in self.path or self.spare(a, self.path[0])[b] < 0:
            return False
        self.path.append(b)
        self.prizes[b] = 0
        self.budget -= self.distances[a, b]
        return True

    def observe(self) -> Observation:
        head, tail = self.path[0], self.path[-1]
        spare = self.spare(head, tail)
        prizes = np.where(spare >= 0, self.prizes, 0)
        in_reach = np.flatnonzero(prizes)
        edges = []
        for end in sorted({head, tail}):
            nearest = in_reach[np.argsort(self.distances[end, in_reach])[:CANDIDATES]]
            edges += [(end, city) for city in nearest]
        ends, cities = np.array(edges or [(head, tail)]).T

        spacing = len(self.points) ** -0.5
        near = np.exp(-self.distances / spacing)
        farther = np.exp(-self.distances / (3 * spacing))
        lengths = self.distances[ends, cities]
        return self.graph(
            np.column_stack([ends, cities]),
            node_features={
                "prize": 2 * prizes,
                "prize_near": near @ prizes,
                "prize_farther": farther @ prizes / 4,
                "spare": np.log1p(np.maximum(spare, 0) / spacing),
                "is_end": 2 * np.isin(np.arange(len(prizes)), (head, tail)),
            },
            edge_features={
                "length": lengths / spacing,
                "detour": (spare[head] - spare[cities]) / spacing,
                "worth": np.log((prizes[cities] + 0.05) / (lengths / spacing + 0.05)),
            },
        )

    def tour(self) -> np.ndarray:
        return np.roll(self.path, -self.path.index(DEPOT))


register_problem(
    Orienteering(),
    Path,
    objective="reinforce",
    min_data_length=30,
    max_data_length=50,
    num_layers=3,
    entropy_weight=0.005,
    log_step=200,
)

if __name__ == "__main__":
    pointer_tsp.main.run()
