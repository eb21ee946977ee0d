"""Aids for looking at a model. The code is in pointer_tsp/utils.py."""

from pointer_tsp.utils import show_all_variables, tile_images

__all__ = ["show_all_variables", "tile_images"]
