"""Training and validation instances. The code is in pointer_tsp/data_loader.py."""

from pointer_tsp.data_loader import TSPDataLoader

__all__ = ["TSPDataLoader"]
