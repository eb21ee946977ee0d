"""`--model=matrix`: the same network on costs alone, which may differ by direction."""

from dataclasses import dataclass
from enum import IntEnum

from pointer_tsp.methods.multifragment.observation import Observation
from pointer_tsp.methods.multifragment.registration import register_problem
from pointer_tsp.methods.multifragment.settings import MultiFragmentConfig
from pointer_tsp.problems.matrix.problem import MATRIX
from pointer_tsp.support.options import setting


class Node(IntEnum):
    """Costs are reduced ones, in units of the local spacing, unless their names say otherwise."""

    is_fragment_end = 0  # always, as a city has two ends
    is_leaving = 1
    has_span = 2  # whether its fragment has a way from its last city to its first
    cheapest = 3  # its three cheapest edges
    second_cheapest = 4
    third_cheapest = 5
    span = 6  # the plain cost of that way
    fragments_left = 7  # large when they are few
    spread = 8  # of its own cheapest edges, against its partners'
    spacing = 9  # that spread nearby, against the instance's


class Edge(IntEnum):
    reduced_cost = 0
    global_reduced_cost = 1  # in units of the instance's spacing
    plain_cost = 2
    leaving_rank = 3  # among the edges of each of its ends
    arriving_rank = 4
    way_back = 5
    detour = 6  # what the cheapest way through a third fragment adds
    loop = 7  # the cheapest way back through a third fragment
    asymmetry = 8  # what the way back costs more


class MatrixObservation(Observation):
    node_features = tuple(Node.__members__)
    edge_features = tuple(Edge.__members__)


@dataclass(frozen=True)
class MatrixConfig(MultiFragmentConfig):
    """The settings of the matrix network."""

    observation = MatrixObservation

    num_layers: int = 14
    fix_share: float = setting(0.03, adjustable=True)


register_problem(
    MATRIX,
    "problems.matrix.state:MatrixState",
    MatrixConfig,
    reconstruction="problems.matrix.reconstruction:MatrixReconstruction",
    sizes=(16, 150),
    step_seconds=(8e-4, 4e-7),
    distribution="matrices",
    batch_size=16,
    max_step=5000,
)
