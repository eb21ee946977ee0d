"""Every setting. The code is in pointer_tsp/config.py."""

from pointer_tsp.config import Config

__all__ = ["Config"]
