"""`--model=cvrp`: the same network as a learned savings method, for vehicles with a capacity.

Each customer begins as a route of its own, and the network joins routes whose loads fit one
vehicle, as Clarke and Wright (1964) do by a fixed rule. The depot is no node of the graph. An open
end's edge to the depot is a loop on that end.
"""

from dataclasses import dataclass
from enum import IntEnum

from pointer_tsp.methods.multifragment.observation import Observation
from pointer_tsp.methods.multifragment.registration import register_problem
from pointer_tsp.methods.multifragment.settings import MultiFragmentConfig
from pointer_tsp.problems.cvrp.problem import CVRP
from pointer_tsp.support.options import setting


class Node(IntEnum):
    """What follows the features of points. Loads are shares of the capacity."""

    is_tied = 0  # whether the other end of its fragment is joined to the depot
    load = 1  # of its fragment
    log_load = 2
    log_room = 3  # what the vehicle could still take
    depot_distance = 4  # in units of the local spacing
    global_depot_distance = 5  # in units of the instance's spacing
    relative_depot_distance = 6  # against the mean of all ends
    depot_rank = 7  # how many ends are nearer the depot, against the depot edges still needed
    fitting = 8  # the share of the ends near it that it could join
    vehicles_left = 9  # that the open fragments fill; large when they are few
    last_vehicle = 10  # how full the last of those would be
    mean_load = 11  # for each open end
    depot_edges_left = 12  # as a share of all missing edges


class Edge(IntEnum):
    """What follows the features of points, which are 0 for a loop."""

    is_loop = 0
    depot_distance = 1  # of a loop
    saving = 2  # Clarke and Wright's: both ends' distances to the depot, less the edge
    radial_detour = 3  # what it adds to the farther end's way to the depot
    load = 4  # of the joined fragment
    log_room = 5
    tied_ends = 6  # of the joined fragment. With two, it is a whole route
    waste = 7  # the room left in a whole route
    span = 8  # between the two ends of the joined fragment


class RoutesObservation(Observation):
    """Its directions are measured away from the depot, and across that."""

    node_features = (*Observation.node_features, *Node.__members__)
    edge_features = (*Observation.edge_features, *(f"joined_{name}" for name in Edge.__members__))


@dataclass(frozen=True)
class CVRPConfig(MultiFragmentConfig):
    observation = RoutesObservation

    num_layers: int = 12
    fix_share: float = setting(0.03, adjustable=True)


register_problem(
    CVRP,
    "problems.cvrp.state:RoutesState",
    CVRPConfig,
    reconstruction="problems.cvrp.reconstruction:RoutesReconstruction",
    step_seconds=(2.5e-4, 0.0),
    distribution="cvrp_varied",
    batch_size=16,
    max_step=5000,
)
