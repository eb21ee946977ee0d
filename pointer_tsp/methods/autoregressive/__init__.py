"""The networks that point at one city at a time, and the settings that each is built from.

`interface.py` says what such a network is. `rollouts/` decodes it, and `objectives/` trains it.
"""

from dataclasses import dataclass
from typing import Any

from pointer_tsp.methods.protocols import EngineSpec, ModelSpec
from pointer_tsp.problem.base import Problem
from pointer_tsp.support.options import setting

SURE = 0.998  # the default of --sure, and what checkpoints that do not store it were made with


@dataclass(frozen=True)
class StepwiseConfig:
    hidden_dim: int = 64
    num_layers: int = 6
    window: int = 14


@dataclass(frozen=True)
class CascadeConfig(StepwiseConfig):
    window: int = 38
    sure: float = setting(SURE, adjustable=True)  # the confidence threshold


@dataclass(frozen=True)
class LSTMConfig:
    hidden_dim: int = 128
    num_layers: int = 1
    num_glimpse: int = 1


@dataclass(frozen=True)
class AttentionConfig:
    hidden_dim: int = 128
    num_layers: int = 3
    num_heads: int = setting(8, "Attention heads.", least=1, most=64)


_HERE = "methods.autoregressive"
_TRAINING_FLAGS = ("states", "regret_weight", "entropy_weight", "baseline")


def _model(problem: Problem, network: str, settings: Any, turns: bool, **more: Any) -> ModelSpec:
    """One that `turns` can go on from either end of its path."""
    return ModelSpec(
        f"{_HERE}.{network}",
        settings,
        problem,
        "autoregressive",
        {"tensorflow": EngineSpec(f"{_HERE}.rollouts.rollout_engine:open_rollout_engine")},
        {
            "imitation": f"{_HERE}.objectives.dagger:imitation",
            "reinforce": f"{_HERE}.objectives.reinforce:reinforce",
            "actor_critic": f"{_HERE}.objectives.reinforce:ActorCritic",
            "self_improve": f"{_HERE}.objectives.imitation:SelfImprovement",
        },
        (*_TRAINING_FLAGS, "both_ends") if turns else _TRAINING_FLAGS,
        **more,
    )


def models(points: Problem) -> dict[str, ModelSpec]:
    """They all take points in a plane."""
    return {
        "stepwise": _model(points, "stepwise:Stepwise", StepwiseConfig, turns=True),
        "cascade": _model(points, "cascade:Cascade", CascadeConfig, turns=True),
        "lstm": _model(points, "lstm:ClassicPointer", LSTMConfig, turns=False, sizes=(5, 10)),
        "attention": _model(
            points,
            "attention:AttentionModel",
            AttentionConfig,
            turns=False,
            sizes=(20, 20),
            defaults={"objective": "reinforce", "entropy_weight": 0.0, "batch_size": 256},
        ),
    }
