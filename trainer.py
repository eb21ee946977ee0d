"""The training loop. The code is in pointer_tsp/trainer.py."""

from pointer_tsp.trainer import Trainer

__all__ = ["Trainer"]
