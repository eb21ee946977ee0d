"""Telling a set's own tours from placeholders, which some files hold in their place."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pointer_tsp.classical.labeller import can_label, label_function
from pointer_tsp.problem.groups import Group, as_rows
from pointer_tsp.problem.tours import gaps

SAMPLE_CITIES = 1_000  # about so many are solved to find out
# In percent above our own tours. The published labels of Pointer Networks reach about 7.
POOR = 10.0
USELESS = 25.0

log = logging.getLogger(__name__)


def without_placeholders(groups: Sequence[Group], source: object, training: bool) -> list[Group]:
    """The set, less its tours if they only list the cities, or are no use as references.

    In `training`, poor tours are kept: a user may want to learn how a driver goes.
    """
    rows = as_rows(groups)
    problem = groups[0].problem
    if any(row.tour is None for row in rows) or not can_label(problem):
        return list(groups)
    count = max(1, SAMPLE_CITIES // groups[-1].size)
    sample = rows[:: math.ceil(len(rows) / count)]
    label = label_function(problem)
    theirs = np.array([problem.lengths(points, np.asarray(tour)) for points, tour in sample])
    ours = np.array([problem.lengths(points, label(points)) for points, _ in sample])
    excess = float(gaps(theirs, ours).mean())
    listed = all(np.all(group.tours == np.arange(problem.steps(group.size))) for group in groups)
    found = f"the tours in {source} are far from optimal, {excess:.0f}% longer than ours"
    if (listed and excess > POOR / 5) or (excess > USELESS and not training):
        reason = ": they are just 1 to n" if listed else ""
        log.warning("%s%s. Ours take their place", found, reason)
        return [replace(group, tours=None) for group in groups]
    if excess > POOR:
        log.warning("%s. They are used all the same", found)
    return list(groups)
