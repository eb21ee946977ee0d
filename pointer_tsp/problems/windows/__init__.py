"""`--model=windows`: the same network, for one vehicle and a time window at each city."""

from dataclasses import dataclass
from enum import IntEnum

from pointer_tsp.methods.multifragment.observation import Observation
from pointer_tsp.methods.multifragment.registration import register_problem
from pointer_tsp.methods.multifragment.settings import MultiFragmentConfig
from pointer_tsp.problems.windows.problem import WINDOWS
from pointer_tsp.support.options import setting


class Node(IntEnum):
    """Lengths and times are in units of the spacing. Timings are of the fragment's better way."""

    is_fragment_end = 0
    is_depot = 1  # or an end of the fragment that holds it
    can_enter = 2  # whether the vehicle may arrive at this end
    can_leave = 3
    lean = 4  # how much more slack there is if it arrives here than if it leaves here
    nearest = 5  # of its candidates
    second_nearest = 6
    third_nearest = 7
    nearest_before = 8  # of those that may come just before it
    nearest_after = 9
    degree = 10
    mate_distance = 11
    ends_left = 12
    earliest = 13  # as shares of the day
    latest = 14
    width = 15  # of its window, below 0 if it has a wait inside
    duration = 16
    slack = 17  # the least time to spare against any other fragment
    must_precede = 18  # the share of the others that cannot come after it
    must_follow = 19
    unordered = 20  # how many may come on either side
    pace = 21  # the time that the day has for each leg
    mate_x = 22
    mate_y = 23


class Edge(IntEnum):
    """An edge runs from its first node to its second in the direction with more slack."""

    length = 0
    log_length = 1
    first_regret = 2  # what it is longer than that node's nearest
    second_regret = 3
    first_rank = 4
    second_rank = 5
    detour = 6  # what the shortest way through a candidate of both adds
    log_odds = 7  # by lengths alone, if each node is to get its edges
    slack = 8  # of the joined fragment
    slack_backwards = 9
    can_reverse = 10
    is_late = 11  # offered only because one of its nodes has nothing else
    width = 12
    wait = 13  # that the join forces
    opens_later = 14  # the second fragment, against the first
    closes_later = 15
    first_loses = 16  # the others whose order against it the join decides
    second_loses = 17
    unordered = 18
    local_length = 19  # against its nodes' third nearest


class WindowsObservation(Observation):
    node_features = tuple(Node.__members__)
    edge_features = tuple(Edge.__members__)


@dataclass(frozen=True)
class WindowsConfig(MultiFragmentConfig):
    observation = WindowsObservation

    fix_share: float = setting(0.04, adjustable=True)


register_problem(
    WINDOWS,
    "problems.windows.state:WindowsState",
    WindowsConfig,
    reconstruction="problems.windows.reconstruction:WindowsReconstruction",
    objectives=["imitation"],  # the others know no lateness
    step_seconds=(3e-4, 2e-6),
    distribution="windows",
    batch_size=32,
    max_step=5000,
    valid_num=256,
)
