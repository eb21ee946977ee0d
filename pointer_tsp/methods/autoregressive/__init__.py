"""The networks that point at one city at a time, and the settings that each is built from.

They are decoded by `decoding/rollouts/`, and trained by `training/trajectories/`.
"""

from dataclasses import dataclass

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
