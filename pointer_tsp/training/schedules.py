"""The learning rate, as a pure function of how far the run has come."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class ScheduleConfig:
    """The flags of these names."""

    lr_start: float
    lr_schedule: str = "linear"
    lr_warmup_step: int = 0
    lr_decay_rate: float = 0.96
    lr_decay_step: int = 5000
    lr_boundaries: tuple[int, ...] = ()


def learning_rate(config: ScheduleConfig, step: int, progress: float) -> float:
    """The rate of the update that follows `step` updates. `progress` runs from 0 to 1."""
    factors = {
        "constant": 1.0,
        "linear": 1 - progress,
        "cosine": (1 + math.cos(math.pi * progress)) / 2,
        "exponential": config.lr_decay_rate ** (step // config.lr_decay_step),
        "piecewise": config.lr_decay_rate ** sum(step >= edge for edge in config.lr_boundaries),
    }
    warm_up = min(1.0, (step + 1) / (config.lr_warmup_step + 1))
    return config.lr_start * warm_up * factors[config.lr_schedule]
