"""Places on the globe, for a network that has learned in the plane.

No map keeps all distances. But a stereographic map keeps angles, so each neighbourhood has its true
shape. And one scale for each place turns any distance on that map into the straight line through
the globe: |a - b| * scale(a) * scale(b). Such points have the scale as a third column.
"""

import numpy as np

from pointer_tsp.problem.arrays import Floats

FARTHEST = 3.12  # radians from the centre. The place opposite it would be infinitely far away


def stereographic(azimuthal: Floats) -> Floats:
    """(..., 3), from the (..., 2) that `problem.projection.plane_of` gives of the globe."""
    arcs = np.linalg.norm(azimuthal, axis=-1, keepdims=True)
    bearings = azimuthal / np.where(arcs > 0, arcs, 1)
    halves = np.minimum(arcs, FARTHEST) / 2
    return np.concatenate([2 * np.tan(halves) * bearings, np.cos(halves)], axis=-1)
