from dataclasses import dataclass

from pointer_tsp.methods.multifragment.observation import Observation
from pointer_tsp.methods.multifragment.settings import MultiFragmentConfig, fragment_model
from pointer_tsp.problem.kinds import PROBLEMS


class ApartObservation(Observation):
    node_features = (*Observation.node_features, "is_marked")


@dataclass(frozen=True)
class ApartConfig(MultiFragmentConfig):
    problem = PROBLEMS["apart"]
    observation = ApartObservation


MODELS = {"apart": fragment_model(ApartConfig, sizes=(6, 7), defaults={"distribution": "marked"})}
