"""The multi-fragment network: every open end of a partial tour points at its partner.

Read `observation.py` for what it sees, `graph_network.py` for what it computes, and `rollout.py`
for how that makes a tour. Those import TensorFlow. This file does not: the CPU engine shares it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pointer_tsp.support.options import setting

# Stored weights depend on all of these.
GRID = 2**24  # coordinates are whole numbers up to this, so that equal distances compare equal
CURVES = 3  # Z-order curves, each shifted by a third of the grid against the one before
WINDOW = 32  # an end's neighbours are sought among so many on either side of it, on each curve
NEAREST, QUADRANTS = 6, 4
POINTERS = NEAREST + QUADRANTS + 1  # the last is the next end on the first curve
NODE_FEATURES, EDGE_FEATURES = 10, 9
EDGE_WIDTH = 32

FAST_SHARE = 0.4  # the faster setting of `fix_share`

# Shifts and masks that spread a number's bits apart, so that those of x and y can alternate.
SPREAD = [(bits, 2**64 // (2**bits + 1)) for bits in (16, 8, 4, 2, 1)]


@dataclass(frozen=True)
class MultiFragmentConfig:
    hidden_dim: int = 48  # of a node
    num_layers: int = 12
    fix_share: float = setting(
        0.08,
        "The share of a tour's missing edges that each step of a multifragment or matrix model "
        f"fixes. More is faster, and gives longer tours: try {FAST_SHARE}.",
        adjustable=True,
        least=0,
        most=1,
    )


@dataclass(frozen=True)
class MatrixConfig(MultiFragmentConfig):
    """The same network, on what `matrix_observation.py` makes of a matrix of costs."""

    num_layers: int = 14
    fix_share: float = setting(0.03, adjustable=True)


class Observation(NamedTuple):
    """A graph of M open ends and E candidate edges, as arrays or as tensors."""

    ends: Any  # (E, 2) int32: the two nodes of each edge
    mates: Any  # (M,) int32
    nodes: Any  # (M, NODE_FEATURES); the first is 1 for a fragment's end and -1 for a free city
    edges: Any  # (E, EDGE_FEATURES)
    directions: Any  # (E, 2): from the first node towards the second, shorter than 2

    @classmethod
    def side_by_side(cls, graphs: Sequence["Observation"]) -> "Observation":
        """Several graphs of arrays as one, in which nothing joins them."""
        firsts = np.cumsum([0, *(len(graph.mates) for graph in graphs[:-1])], dtype=np.int32)
        shifted = (
            graph._replace(ends=graph.ends + first, mates=graph.mates + first)
            for graph, first in zip(graphs, firsts, strict=True)
        )
        return cls(*map(np.concatenate, zip(*shifted, strict=True)))


class StepRule(NamedTuple):
    """Which edges a step tries to fix."""

    share: Any  # the surest this share of those still needed, and at least one
    certain: Any  # and any whose logit is above this
    temperature: Any = 0.0  # of the Gumbel noise on the logits, which makes the step a sample

    @classmethod
    def of(cls, share: float, temperature: float = 0.0) -> "StepRule":
        """The more a step is to fix, the less it takes for an edge to count as certain."""
        doubt = share / 4 + 1e-9
        return cls(share, math.log((1 - doubt) / doubt), temperature)
