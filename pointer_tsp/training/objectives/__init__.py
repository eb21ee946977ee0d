"""What a network learns from. An objective makes batches, and says what their loss is."""

from pointer_tsp.config import Config
from pointer_tsp.models.interface import Network
from pointer_tsp.training.objectives.base import Objective
from pointer_tsp.training.objectives.imitation import Imitation, SelfImprovement
from pointer_tsp.training.objectives.own_states import OwnStates
from pointer_tsp.training.objectives.reinforce import BASELINES, ActorCritic


def objective_class(config: Config, network: Network) -> type[Objective]:
    if config.objective == "imitation":
        return OwnStates if config.states == "own" and not network.recurrent else Imitation
    if config.objective == "reinforce":
        return BASELINES[config.baseline]
    return {"actor_critic": ActorCritic, "self_improve": SelfImprovement}[config.objective]
