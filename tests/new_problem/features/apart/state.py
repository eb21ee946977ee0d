import numpy as np
from pointer_tsp.methods.multifragment.features.apart import ApartObservation

from pointer_tsp.methods.multifragment.features.points.state import PointsAreas, PointsState
from pointer_tsp.methods.multifragment.state import FragmentState
from pointer_tsp.problem.kinds import PROBLEMS


class ApartState(FragmentState):
    problem = PROBLEMS["apart"]

    def observe(self):
        plain = PointsState(self.points[:, :2], self.partial)
        graph, marks = plain.observe(), self.points[plain.ends, 2]
        self.ends = plain.ends
        allowed = ~marks[graph.ends].all(1)
        allowed |= not allowed.any()  # the tour will be crowded
        nodes = np.column_stack([graph.nodes, marks]).astype(np.float32)
        return ApartObservation(
            graph.ends[allowed], graph.mates, nodes, graph.edges[allowed], graph.directions[allowed]
        )

    @classmethod
    def areas(cls, points):
        return ApartAreas(points)

    @classmethod
    def lessons(cls, points, tour, rng):
        return [(cls.of(points), tour)]


class ApartAreas(PointsAreas):
    def __init__(self, points):
        super().__init__(points[:, :2])
        self.marked = points

    def state(self, ends, partial, rng):
        return ApartState(self.marked[ends], partial), ends

    def allows(self, cycle):
        return bool(ApartState.problem.feasible(self.marked, cycle))


STATE = ApartState
