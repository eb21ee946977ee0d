"""The built-in problems, a folder each. Importing this registers them, as a user registers theirs.

Each folder has the same files:

__init__.py        the names of its features, and its call of `register_problem`
problem.py         its `Problem`: what an instance is, and what a tour costs
generators.py      its random instances
labeller.py        its labels and baselines, by classical search
state.py           its `State`: the mask
graph.py           its candidate edges and their features
reconstruction.py  how an area is cut and judged, unless that is as for points

The first three must be quick to import, as `--help` waits for them.
"""

from pointer_tsp.problems.cvrp import CVRP
from pointer_tsp.problems.matrix import MATRIX
from pointer_tsp.problems.points import POINTS
from pointer_tsp.problems.windows import WINDOWS

__all__ = ["CVRP", "MATRIX", "POINTS", "WINDOWS"]
