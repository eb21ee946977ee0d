from itertools import permutations

import numpy as np

from pointer_tsp.classical.labellers import Labeller
from pointer_tsp.problem.kinds import PROBLEMS


def complete(points, mate, ends):
    cycles = np.array([(ends[0], *rest) for rest in permutations(ends[1:])])
    mates, marks = mate[cycles], points[cycles, 2]
    inside = mates == np.roll(cycles, 1, 1)
    whole = (inside | (mates == cycles) | (mates == np.roll(cycles, -1, 1))).all(1)
    costs = PROBLEMS["apart"].lengths(points[None], cycles)
    costs += 9 * (marks * np.roll(marks, 1, 1) * ~inside).sum(1)
    return cycles[np.where(whole, costs, np.inf).argmin()]


def label(points, effort):
    return complete(points, np.arange(len(points)), np.arange(len(points)))


LABELLER = Labeller(
    label, complete, {"as listed": lambda x: np.arange(len(x))}, None, "every order"
)
